// Arithmetic, comparison and rounding of an f32.
//
// A WGSL compiler may assume that there is no NaN or infinity, and may regroup
// sums. So those are told by their bits, and what must stay as it is written
// goes through keep, which the compiler cannot see through. A card may also take
// subnormal numbers for zero, so no function lets one arise on the way to a normal result.

fn word_of(low: u32, high: u32) -> word { return word(low, high); }
fn word_idx(w: word) -> idx { return w.x; }
fn word_f32(w: word) -> f32 { return bitcast<f32>(w.x); }
fn word_i32(w: word) -> i32 { return i32(w.x); }
fn word_u32(w: word) -> u32 { return w.x; }
fn word_i64(w: word) -> i64 { return w; }

// The upper half of word 0 is always zero.
fn with_bits(b: u32) -> f32 { return bitcast<f32>(b ^ words[0].y); }
fn keep(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(a) ^ words[0].y); }
// No compiler can know that this is keep(a), and so make 1 of keep(a) / keep_apart(a).
fn keep_apart(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(a) ^ (words[0].y >> 1u)); }
fn magnitude(a: f32) -> u32 { return bitcast<u32>(a) & 0x7fffffffu; }
fn finite(a: f32) -> bool { return magnitude(a) < 0x7f800000u; }
fn ordered(a: f32, b: f32) -> bool { return max(magnitude(a), magnitude(b)) <= 0x7f800000u; }
fn infinity_f32() -> f32 { return with_bits(0x7f800000u); }
fn invalid_f32() -> f32 { return with_bits(0x7fc00000u); }

fn isnan_f32(a: f32) -> u32 { return u32(magnitude(a) > 0x7f800000u); }
fn isinf_f32(a: f32) -> u32 { return u32(magnitude(a) == 0x7f800000u); }
fn signbit_f32(a: f32) -> u32 { return bitcast<u32>(a) >> 31u; }
fn abs_f32(a: f32) -> f32 { return bitcast<f32>(magnitude(a)); }
// A compiler that saw these as signs could take -0 for 0, and x + -x for 0.
fn neg_f32(a: f32) -> f32 { return with_bits(bitcast<u32>(a) ^ 0x80000000u); }
fn copysign_f32(a: f32, b: f32) -> f32 { return with_bits(magnitude(a) | (bitcast<u32>(b) & 0x80000000u)); }

// rank orders numbers as integers, subnormal ones too.
fn rank(a: f32) -> i32 { return select(i32(magnitude(a)), -i32(magnitude(a)), negative_f32(a)); }
fn less_f32(a: f32, b: f32) -> u32 { return u32(ordered(a, b) & (rank(a) < rank(b))); }
fn lessequal_f32(a: f32, b: f32) -> u32 { return u32(ordered(a, b) & (rank(a) <= rank(b))); }
fn equal_f32(a: f32, b: f32) -> u32 { return u32(ordered(a, b) & (rank(a) == rank(b))); }

// This keeps x - x from becoming 0.
fn sub_f32(a: f32, b: f32) -> f32 { return a - keep(b); }

// A GPU may multiply by 1/b, which underflows for the largest b.
fn div_f32(a: f32, b: f32) -> f32 {
	let scale = select(1.0, 0.25, magnitude(b) > 0x7e000000u);
	return keep(a * scale) / keep_apart(b * scale);
}

fn whole_already(a: f32) -> bool { return magnitude(a) >= 0x4b000000u; }
fn trunc_f32(a: f32) -> f32 { return select(copysign_f32(trunc(a), a), a, whole_already(a)); }
fn floor_f32(a: f32) -> f32 { return select(copysign_f32(floor(a), a), a, whole_already(a)); }
fn ceil_f32(a: f32) -> f32 { return select(copysign_f32(ceil(a), a), a, whole_already(a)); }

fn round_f32(a: f32) -> f32 {
	let whole = trunc(abs(a));
	return select(copysign_f32(whole + select(0.0, 1.0, abs(a) - keep(whole) >= 0.5), a), a, whole_already(a));
}

// Not every back end of wgpu rounds ties to even.
fn roundtoeven_f32(a: f32) -> f32 {
	return select(copysign_f32(keep(abs(a) + 8388608.0) - 8388608.0, a), a, whole_already(a));
}

// The exponent, and the 24 bits from the leading one on, of a finite a that is not 0.
fn subnormal_shift(a: f32) -> u32 { return max(countLeadingZeros(magnitude(a)), 8u) - 8u; }
fn exponent(a: f32) -> i32 { return max(i32(magnitude(a) >> 23u), 1) - 127 - i32(subnormal_shift(a)); }
fn significand(a: f32) -> u32 { return ((magnitude(a) << subnormal_shift(a)) & 0x7fffffu) | 0x800000u; }
fn fraction(a: f32) -> f32 { return bitcast<f32>(significand(a) + 0x3f000000u); }

fn power_of_two(n: i32) -> f32 { return bitcast<f32>(u32(n + 127) << 23u); }

// scaled is a·2^n for an a from about 1 to 2^24. The bits of a subnormal result count units of 2^-149.
fn scaled(a: f32, n: i32) -> f32 {
	let m = clamp(n, -250, 250);
	if (m < -100) {
		let units = abs(a) * power_of_two(m + 149);
		if (units < 8388608.0) { return copysign_f32(bitcast<f32>(u32(roundtoeven_f32(units))), a); }
	}
	return keep(a * power_of_two(m >> 1u)) * power_of_two(m - (m >> 1u));
}

fn ldexp_f32(a: f32, b: f32) -> f32 {
	if (!finite(a) || magnitude(a) == 0u) { return a; }
	return copysign_f32(scaled(fraction(a), exponent(a) + clamp(i32_from_f32(b), -1000, 1000)), a);
}

fn logb_f32(a: f32) -> f32 {
	if (!finite(a)) { return abs_f32(a); }
	if (magnitude(a) == 0u) { return neg_f32(infinity_f32()); }
	return f32(exponent(a));
}

// Long division, eight bits at a time, is exact where a % b is not.
fn mod_f32(a: f32, b: f32) -> f32 {
	if (!finite(a) || nan_f32(b) || magnitude(b) == 0u) { return invalid_f32(); }
	if (magnitude(a) < magnitude(b)) { return a; }
	let divisor = significand(b);
	var rest = significand(a) % divisor;
	for (var left = exponent(a) - exponent(b); left > 0; left -= 8) {
		rest = (rest << u32(min(left, 8))) % divisor;
	}
	return copysign_f32(scaled(f32(rest), exponent(b) - 23), a);
}

fn remainder_f32(a: f32, b: f32) -> f32 {
	if (!finite(a) || nan_f32(b) || magnitude(b) == 0u) { return invalid_f32(); }
	if (infinite_f32(b)) { return a; }
	// Beside a small b the differences would be subnormal, so all is scaled up meanwhile.
	let shift = select(0.0, 64.0, exponent(b) < -64);
	let y = ldexp_f32(abs_f32(b), shift);
	var x = ldexp_f32(mod_f32(abs_f32(a), ldexp_f32(abs_f32(b), 1.0)), shift);
	if (x > 0.5 * y) {
		x = keep(x - y);
		if (x >= 0.5 * y) { x -= y; }
	}
	x = ldexp_f32(x, -shift);
	return select(x, neg_f32(x), negative_f32(a));
}

fn sqrt_f32(a: f32) -> f32 {
	if (magnitude(a) == 0u) { return a; }
	if (negative_f32(a)) { return invalid_f32(); }
	return select(a, sqrt(a), finite(a));
}

fn hypot_f32(a: f32, b: f32) -> f32 {
	if (infinite_f32(a) || infinite_f32(b)) { return infinity_f32(); }
	if (!ordered(a, b)) { return invalid_f32(); }
	let n = clamp(i32(max(magnitude(a), magnitude(b)) >> 23u) - 127, -126, 126);
	let x = keep(a * power_of_two(-n));
	let y = keep(b * power_of_two(-n));
	return keep(sqrt(x * x + y * y)) * power_of_two(n);
}
