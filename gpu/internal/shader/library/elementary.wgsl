// The elementary functions of an f32, to a few units in the last place.
//
// WGSL's own promise far less: its sin is good to 2^-11, and only from -π to π.

// expm1_near is good for |r| ≤ ln(2)/2.
fn expm1_near(r: f32) -> f32 {
	let tail = 1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0 + r * (1.0 / 40320.0)));
	return r + r * r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * tail)));
}

// exp_scaled is e^a·2^n. The first part of ln(2) is short, so that its multiples are exact.
fn exp_scaled(a: f32, n: i32) -> f32 {
	let x = clamp(a, -150.0, 150.0);
	let k = floor(x * 1.44269504 + 0.5);
	let r = keep(x - k * 0.693359375) + k * 2.12194440e-4;
	return select(scaled(1.0 + keep(expm1_near(r)), i32(k) + n), a, nan_f32(a));
}

fn exp_f32(a: f32) -> f32 { return exp_scaled(a, 0); }

// exp2_of_sum is 2^(a + small).
fn exp2_of_sum(a: f32, small: f32) -> f32 {
	let k = floor(a + small + 0.5);
	return scaled(1.0 + keep(expm1_near((keep(a - k) + small) * 0.693147181)), i32(k));
}

fn exp2_f32(a: f32) -> f32 { return select(exp2_of_sum(clamp(a, -200.0, 200.0), 0.0), a, nan_f32(a)); }

fn expm1_f32(a: f32) -> f32 {
	if (magnitude(a) < 0x33000000u) { return a; }
	return select(keep(exp_f32(a)) - 1.0, expm1_near(a), magnitude(a) < 0x3eb17218u);
}

// log_parts is e and ln(m), for a finite |a| = m·2^e with m within a factor √2 of 1.
fn log_parts(a: f32) -> vec2<f32> {
	let high = fraction(a) > 1.41421356;
	let f = keep(fraction(a) * select(1.0, 0.5, high) - 1.0);
	let s = f / (2.0 + f);
	let z = s * s;
	let tail = z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
	return vec2(f32(exponent(a) + i32(high)), f - s * keep(f - tail));
}

// logarithm is y, or what every logarithm gives if a is not a positive number.
fn logarithm(a: f32, y: f32) -> f32 {
	if (magnitude(a) == 0u) { return neg_f32(infinity_f32()); }
	if (negative_f32(a)) { return invalid_f32(); }
	return select(a, y, finite(a));
}

fn log_f32(a: f32) -> f32 {
	let p = log_parts(a);
	return logarithm(a, p.x * 0.693359375 + keep(p.y - p.x * 2.12194440e-4));
}

fn log2_f32(a: f32) -> f32 {
	let p = log_parts(a);
	return logarithm(a, p.x + p.y * 1.44269504);
}

fn log10_f32(a: f32) -> f32 {
	let p = log_parts(a);
	return logarithm(a, p.x * 0.30078125 + keep(p.y * 0.434294482 + p.x * 2.48745664e-4));
}

// The last term makes up for the rounding of 1 + a.
fn log1p_f32(a: f32) -> f32 {
	if (magnitude(a) < 0x33000000u) { return a; }
	let u = keep(1.0 + a);
	let y = log_f32(u);
	return select(y, y + keep(a - keep(u - 1.0)) / u, finite(y) && a < 1e7);
}

fn cbrt_f32(a: f32) -> f32 {
	if (!finite(a) || magnitude(a) == 0u) { return a; }
	let third = (exponent(a) + 300) / 3 - 100;
	let m = scaled(fraction(a), exponent(a) - 3 * third);
	var y = 1.0 + (m - 1.0) / 6.0;
	for (var k = 0; k < 4; k++) {
		y -= keep(y - m / (y * y)) / 3.0;
	}
	return copysign_f32(scaled(y, third), a);
}

// positive_pow is a^b for a finite a > 0 and a finite b.
fn positive_pow(a: f32, b: f32) -> f32 {
	if (b == trunc(b) && abs(b) <= 16.0) {
		var y = 1.0;
		var square = fraction(a);
		for (var n = u32(abs(b)); n > 0u; n >>= 1u) {
			y = select(y, y * square, (n & 1u) != 0u);
			square *= square;
		}
		return scaled(select(y, 65536.0 / y, b < 0.0), exponent(a) * i32(b) - select(0, 16, b < 0.0));
	}
	// The first twelve bits of b times the exponent are exact.
	let p = log_parts(a);
	let power = clamp(b, -1e12, 1e12);
	let head = bitcast<f32>(bitcast<u32>(power) & 0xfffff000u);
	let large = keep(head * p.x);
	let small = keep(power - head) * p.x + power * (p.y * 1.44269504);
	if (abs(large + small) > 200.0) { return select(0.0, infinity_f32(), large + small > 0.0); }
	return exp2_of_sum(large, small);
}

fn pow_f32(a: f32, b: f32) -> f32 {
	if (magnitude(b) == 0u || bitcast<u32>(a) == 0x3f800000u) { return 1.0; }
	if (!ordered(a, b)) { return invalid_f32(); }
	let whole = trunc_f32(b) == b;
	var y = select(0.0, infinity_f32(), (magnitude(a) > 0x3f800000u) != negative_f32(b));
	if (infinite_f32(b)) { return select(y, 1.0, magnitude(a) == 0x3f800000u); }
	if (finite(a) && magnitude(a) != 0u) {
		if (negative_f32(a) && !whole) { return invalid_f32(); }
		y = positive_pow(abs_f32(a), b);
	}
	return select(y, neg_f32(y), negative_f32(a) && whole && odd_f32(b));
}

// The bits of 2/π, after one word of zeros.
fn two_over_pi(k: u32) -> u32 {
	let first = select(select(0u, 0xa2f9836eu, k == 1u), select(0x4e441529u, 0xfc2757d1u, k == 3u), k >= 2u);
	let second = select(select(0xf534ddc0u, 0xdb629599u, k == 5u), select(0x3c439041u, 0xfe5163abu, k == 7u), k >= 6u);
	return select(first, second, k >= 4u);
}

fn two_over_pi_from(bit: u32) -> u32 {
	return (two_over_pi(bit >> 5u) << (bit & 31u)) | ((two_over_pi((bit >> 5u) + 1u) >> 1u) >> (31u - (bit & 31u)));
}

// quarter_turns is r and q modulo 4, for |a| = q·π/2 + r. It is Payne and
// Hanek's reduction: of |a|·2/π, only the 2 bits before the point and the 62 after matter.
fn quarter_turns(a: f32) -> vec2<f32> {
	if (magnitude(a) < 0x3f490fdbu) { return vec2(abs_f32(a), 0.0); }
	if (!finite(a)) { return vec2(invalid_f32(), 0.0); }
	let bit = (magnitude(a) >> 23u) - 120u;
	let m = (magnitude(a) & 0x7fffffu) | 0x800000u;
	let below = wide_product(m, two_over_pi_from(bit + 64u)).y;
	let turns = add_i64(wide_product(m, two_over_pi_from(bit + 32u)), i64(below, m * two_over_pi_from(bit)));
	let q = (turns.y + 0x20000000u) >> 30u;
	let rest = i64(turns.x, turns.y - (q << 30u));
	return vec2(f32_from_i64(rest) * 3.40612158e-19, f32(q));
}

fn sin_near(r: f32) -> f32 {
	let z = r * r;
	return r + r * z * (-1.0 / 6.0 + z * (1.0 / 120.0 + z * (-1.0 / 5040.0 + z * (1.0 / 362880.0))));
}

fn cos_near(r: f32) -> f32 {
	let z = r * r;
	return 1.0 + z * (-0.5 + z * (1.0 / 24.0 + z * (-1.0 / 720.0 + z * (1.0 / 40320.0 + z * (-1.0 / 3628800.0)))));
}

// sine is sin(q·π/2 + r).
fn sine(r: f32, q: u32) -> f32 {
	let y = select(sin_near(r), cos_near(r), (q & 1u) != 0u);
	return select(y, neg_f32(y), (q & 2u) != 0u);
}

fn sin_f32(a: f32) -> f32 {
	let t = quarter_turns(a);
	return sine(t.x, u32(t.y) + 2u * signbit_f32(a));
}

fn cos_f32(a: f32) -> f32 {
	let t = quarter_turns(a);
	return sine(t.x, u32(t.y) + 1u);
}

fn tan_f32(a: f32) -> f32 {
	let t = quarter_turns(a);
	return sine(t.x, u32(t.y) + 2u * signbit_f32(a)) / sine(t.x, u32(t.y) + 1u);
}

// atan_unit is good from 0 to 1.
fn atan_unit(a: f32) -> f32 {
	let far = a > 0.41421356;
	let t = select(a, (a - 1.0) / (a + 1.0), far);
	let z = t * t;
	let tail = 1.0 / 9.0 + z * (-1.0 / 11.0 + z * (1.0 / 13.0 + z * (-1.0 / 15.0 + z * (1.0 / 17.0))));
	return select(0.0, 0.785398163, far) + keep(t + t * z * (-1.0 / 3.0 + z * (1.0 / 5.0 + z * (-1.0 / 7.0 + z * tail))));
}

fn atan2_f32(a: f32, b: f32) -> f32 {
	if (!ordered(a, b)) { return invalid_f32(); }
	let small = min(magnitude(a), magnitude(b));
	let large = max(magnitude(a), magnitude(b));
	var ratio = 0.0;
	if (small != 0u) { ratio = select(div_f32(bitcast<f32>(small), bitcast<f32>(large)), 1.0, small == large); }
	var angle = atan_unit(ratio);
	if (magnitude(a) > magnitude(b)) { angle = 1.57079633 - keep(angle); }
	if (negative_f32(b)) { angle = 3.14159265 - keep(angle); }
	return copysign_f32(angle, a);
}

fn oneminussquare_f32(a: f32) -> f32 { return keep(1.0 - a) * keep(1.0 + a); }
fn atan_f32(a: f32) -> f32 { return atan2_f32(a, 1.0); }
fn asin_f32(a: f32) -> f32 { return atan2_f32(a, sqrt_f32(oneminussquare_f32(a))); }
fn acos_f32(a: f32) -> f32 { return atan2_f32(sqrt_f32(oneminussquare_f32(a)), a); }

fn cosh_f32(a: f32) -> f32 {
	let h = exp_scaled(abs_f32(a), -1);
	return select(h, h + 0.25 / h, magnitude(a) < 0x41800000u);
}

fn sinh_f32(a: f32) -> f32 {
	if (magnitude(a) >= 0x41800000u) { return copysign_f32(exp_scaled(abs_f32(a), -1), a); }
	let e = expm1_f32(abs_f32(a));
	return copysign_f32(0.5 * (e + e / (e + 1.0)), a);
}

fn tanh_f32(a: f32) -> f32 {
	if (magnitude(a) >= 0x41200000u) { return select(copysign_f32(1.0, a), a, nan_f32(a)); }
	let e = expm1_f32(2.0 * abs_f32(a));
	return copysign_f32(e / (e + 2.0), a);
}

fn sech2_f32(a: f32) -> f32 {
	let four = exp_scaled(-2.0 * abs_f32(a), 2);
	let root = 1.0 + 0.25 * four;
	return four / (root * root);
}

fn asinh_f32(a: f32) -> f32 {
	let x = abs_f32(a);
	if (magnitude(a) >= 0x47000000u) { return copysign_f32(log_f32(x) + 0.693147181, a); }
	return copysign_f32(log1p_f32(x + x * x / (1.0 + sqrt(1.0 + x * x))), a);
}

fn acosh_f32(a: f32) -> f32 {
	if (rank(a) < 0x3f800000) { return invalid_f32(); }
	if (magnitude(a) >= 0x47000000u) { return log_f32(a) + 0.693147181; }
	let t = keep(a - 1.0);
	return log1p_f32(t + sqrt(t * (t + 2.0)));
}

fn atanh_f32(a: f32) -> f32 {
	if (magnitude(a) > 0x3f800000u) { return invalid_f32(); }
	if (magnitude(a) == 0x3f800000u) { return copysign_f32(infinity_f32(), a); }
	let x = abs_f32(a);
	return copysign_f32(0.5 * log1p_f32(2.0 * x / keep(1.0 - x)), a);
}
