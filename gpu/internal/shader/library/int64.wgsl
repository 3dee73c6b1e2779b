// WGSL has no 64-bit integers, which indices and counts need. An i64 is its low and high halves.

fn low_i64(a: i64) -> u32 { return a.x; }
fn idx_from_i64(a: i64) -> idx { return a.x; }
fn i64_from_idx(a: idx) -> i64 { return i64(a, 0u); }
fn i64_from_u32(a: u32) -> i64 { return i64(a, 0u); }
fn i64_from_i32(a: i32) -> i64 { return i64(u32(a), u32(a >> 31u)); }
fn halve_i64(a: i64) -> i64 { return i64((a.x >> 1u) | (a.y << 31u), a.y >> 1u); }

fn add_i64(a: i64, b: i64) -> i64 { return i64(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
fn sub_i64(a: i64, b: i64) -> i64 { return i64(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn equal_i64(a: i64, b: i64) -> u32 { return u32(all(a == b)); }
fn less_i64(a: i64, b: i64) -> u32 { return u32(select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y)); }

fn wide_product(a: u32, b: u32) -> i64 {
	let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
	let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
	return i64(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

fn mul_i64(a: i64, b: i64) -> i64 { return wide_product(a.x, b.x) + i64(0u, a.x * b.y + a.y * b.x); }

fn div_i64(a: i64, b: i64) -> i64 {
	let divisor = abs_i64(b);
	var quotient = abs_i64(a);
	if ((quotient.y | divisor.y) == 0u) {
		quotient.x /= max(divisor.x, 1u);
	} else {
		var rest = i64(0);
		for (var k = 0; k < 64; k++) {
			rest = add_i64(rest, rest) + i64(quotient.y >> 31u, 0u);
			quotient = add_i64(quotient, quotient);
			if (select(rest.y > divisor.y, rest.x >= divisor.x, rest.y == divisor.y)) {
				rest = sub_i64(rest, divisor);
				quotient.x += 1u;
			}
		}
	}
	return select(quotient, neg_i64(quotient), negative_i64(a) != negative_i64(b));
}

// The 31 leading bits, with the lowest set if any below them is, round as the whole number does.
fn f32_from_i64(a: i64) -> f32 {
	let m = select(a, sub_i64(i64(0), a), i32(a.y) < 0);
	let high = select(m.y, m.x, m.y == 0u);
	let low = select(m.x, 0u, m.y == 0u);
	let shift = countLeadingZeros(high | 1u);
	let top = (high << shift) | ((low >> 1u) >> (31u - shift));
	let y = f32(i32((top >> 1u) | u32(((top & 1u) | (low << shift)) != 0u))) * power_of_two(select(33, 1, m.y == 0u) - i32(shift));
	return select(y, -y, i32(a.y) < 0);
}

fn i64_from_f32(a: f32) -> i64 {
	if (nan_f32(a)) { return i64(0); }
	if (magnitude(a) >= 0x5f000000u) { return select(i64(0xffffffffu, 0x7fffffffu), i64(0u, 0x80000000u), negative_f32(a)); }
	let high = trunc(abs(a) / 4294967296.0);
	let m = i64(u32(abs(a) - high * 4294967296.0), u32(high));
	return select(m, neg_i64(m), negative_f32(a));
}
