// The error and gamma functions of an f32.

// erf_near is Taylor's series, good for |a| ≤ 1.
fn erf_near(a: f32) -> f32 {
	let z = a * a;
	let last = 1.0 / 685440.0 + z * (-1.0 / 6894720.0 + z * (1.0 / 76204800.0));
	let tail = 1.0 / 216.0 + z * (-1.0 / 1320.0 + z * (1.0 / 9360.0 + z * (-1.0 / 75600.0 + z * last)));
	return 1.12837917 * a * (1.0 + z * (-1.0 / 3.0 + z * (1.0 / 10.0 + z * (-1.0 / 42.0 + z * tail))));
}

// erfcx_far is erfc(a)·e^(a²) by Laplace's continued fraction, good for a ≥ 1.
fn erfcx_far(a: f32) -> f32 {
	var rest = 0.5 * (a + sqrt(a * a + 81.0));
	for (var k = 40; k > 0; k--) {
		rest = a + 0.5 * f32(k) / rest;
	}
	return 0.564189584 / rest;
}

// erfc_far takes a ≥ 1. The square of its first twelve bits is exact.
fn erfc_far(a: f32) -> f32 {
	let x = min(a, 11.0);
	let head = bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
	return select(exp_f32(-head * head) * (exp_f32(keep(head - x) * (head + x)) * erfcx_far(x)), a, nan_f32(a));
}

fn erf_f32(a: f32) -> f32 {
	if (magnitude(a) < 0x3f800000u) { return erf_near(a); }
	return copysign_f32(1.0 - erfc_far(abs_f32(a)), a);
}

fn erfc_f32(a: f32) -> f32 {
	if (magnitude(a) < 0x3f800000u) { return 1.0 - keep(erf_near(a)); }
	let y = erfc_far(abs_f32(a));
	return select(y, 2.0 - y, negative_f32(a));
}

// inverse_erf solves erf(x) = y ≥ 0, which is erfc(x) = rest, by Newton's method.
fn inverse_erf(y: f32, rest: f32) -> f32 {
	if (magnitude(rest) == 0u) { return infinity_f32(); }
	if (negative_f32(rest) || nan_f32(rest)) { return invalid_f32(); }
	if (rest > 0.157299207) {
		var x = 0.886226925 * y * (1.0 + 0.4 * y * y);
		for (var k = 0; k < 4; k++) {
			x -= keep(erf_near(x) - y) * 0.886226925 * exp_f32(x * x);
		}
		return x;
	}
	let goal = log_f32(rest);
	var x = sqrt(-goal - 0.8);
	for (var k = 0; k < 4; k++) {
		let ratio = erfcx_far(x);
		x += (log_f32(ratio) - keep(x * x + goal)) * 0.886226925 * ratio;
	}
	return x;
}

fn erfinv_f32(a: f32) -> f32 { return copysign_f32(inverse_erf(abs_f32(a), keep(1.0 - abs_f32(a))), a); }

fn erfcinv_f32(a: f32) -> f32 {
	let y = keep(1.0 - a);
	return copysign_f32(inverse_erf(abs_f32(y), select(a, keep(2.0 - a), negative_f32(y))), y);
}

// lgamma_near is Lgamma(2 + z) for |z| ≤ 1/2. The coefficients are ±(ζ(k) - 1)/k.
fn lgamma_near(z: f32) -> f32 {
	let last = -2.23154758e-4 + z * (9.94575128e-5 + z * (-4.49262367e-5 + z * 2.05072128e-5));
	let tail = -7.38555103e-3 + z * (2.89051033e-3 + z * (-1.19275391e-3 + z * (5.09669525e-4 + z * last)));
	return z * (0.422784335 + z * (0.322467033 + z * (-6.73523011e-2 + z * (2.05808084e-2 + z * tail))));
}

// gamma_f32 walks by whole steps from the argument that lies within 1/2 of 2.
fn gamma_f32(a: f32) -> f32 {
	if (magnitude(a) == 0u) { return copysign_f32(infinity_f32(), a); }
	if (nan_f32(a) || (negative_f32(a) && floor_f32(a) == a)) { return invalid_f32(); }
	if (a > 36.0) { return infinity_f32(); }
	if (a < -45.0) { return copysign_f32(0.0, gammasign_f32(a)); }
	let n = floor(a + 0.5);
	let z = keep(a - n);
	var y = exp_f32(lgamma_near(z));
	for (var k = 2.0; k < n; k += 1.0) { y *= z + k; }
	for (var k = 1.0; k >= n; k -= 1.0) { y /= z + k; }
	return y;
}

fn positive_lgamma(a: f32) -> f32 {
	if (a >= 8.0) {
		let r = 1.0 / a;
		let l = log_f32(a);
		return a * (l - 1.0) + keep(0.918938533 - 0.5 * l + r * (1.0 / 12.0 + r * r * (-1.0 / 360.0 + r * r / 1260.0)));
	}
	let n = floor(a + 0.5);
	let z = keep(a - n);
	var product = select(1.0, z, n == 0.0);
	for (var k = 2.0; k < n; k += 1.0) { product *= z + k; }
	let l = log_f32(product);
	return lgamma_near(z) + select(l, -log1p_f32(z) - l, n < 2.0);
}

fn lgamma_f32(a: f32) -> f32 {
	if (!finite(a)) { return a; }
	if (a <= 0.0 && floor_f32(a) == a) { return infinity_f32(); }
	let y = positive_lgamma(abs_f32(a));
	if (!negative_f32(a)) { return y; }
	let wave = abs(sin_f32(3.14159265 * keep(a - roundtoeven_f32(a))));
	return -log_f32(wave / 3.14159265) - log_f32(abs_f32(a)) - y;
}
