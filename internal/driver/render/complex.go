package render

// The functions of complex numbers, by the formulas of the CPU's loops. Here
// complex64 is computed in float32, as a device may have nothing wider.

// divideComplex is Smith's method, in the form that NumPy gives it.
const divideComplex = `
	const $R re = fabs(b.re), im = fabs(b.im);
	if (re == 0 && im == 0) return $C(a.re / re, a.im / re);
	if (re >= im) {
		const $R ratio = b.im / b.re, scale = 1 / (b.re + b.im * ratio);
		return $C((a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale);
	}
	const $R ratio = b.re / b.im, scale = 1 / (b.im + b.re * ratio);
	return $C((a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale);
`

const reciprocalComplex = `
	if (fabs(a.im) <= fabs(a.re)) {
		const $R ratio = a.im / a.re, d = a.re + a.im * ratio;
		return $C(1 / d, -ratio / d);
	}
	const $R ratio = a.re / a.im, d = a.re * ratio + a.im;
	return $C(ratio / d, -1 / d);
`

const powerComplex = `
	const $R n = fabs(b.re);
	if (b.re == 0 && b.im == 0) return $C(1, 0);
	if (a.re == 0 && a.im == 0) return b.re > 0 ? $C(0, 0) : $C(NAN, NAN);
	if (b.im != 0 || n >= 100 || n != trunc(n)) return $exp($multiply(b, $log(a)));
	if (b.re == 1) return a;
	if (b.re == 2) return $multiply(a, a);
	if (b.re == 3) return $multiply(a, $multiply(a, a));
	$T product = $C(1, 0);
	for (int k = n; k > 0; k >>= 1, a = $multiply(a, a))
		if (k & 1) product = $multiply(product, a);
	return b.re < 0 ? $divide($C(1, 0), product) : product;
`

// mirrored returns -i f(iz) for an odd f, which is f with the parts exchanged before and after.
func mirrored(f string) string {
	return " const $T w = " + f + "($C(a.im, a.re)); return $C(w.im, w.re); "
}

const parts = `
	const $R x = a.re, y = a.im, one = 1, zero = 0;`

const signComplex = parts + `
	const $R size = hypot(x, y);
	if (size == 0) return $C(0, 0);
	if (isinf(x) && !isinf(y)) return $C(copysign(one, x), 0);
	if (isinf(y) && !isinf(x)) return $C(0, copysign(one, y));
	return $C(x / size, y / size);
`

const sqrtComplex = parts + `
	if (isinf(y)) return $C(INFINITY, y);
	if (x == 0 && y == 0) return $C(0, y);
	const $R size = fmax(fabs(x), fabs(y)), root = size > 0x1p100f ? 0x1p-2f : size < 0x1p-100f ? 0x1p30f : 1;
	const $R t = sqrt((fabs(x * root * root) + hypot(x * root * root, y * root * root)) / 2) / root;
	return x >= 0 ? $C(t, y / (2 * t)) : $C(fabs(y) / (2 * t), copysign(t, y));
`

const expComplex = parts + `
	if (y == 0) return $C(exp(x), y);
	if (isinf(x) && !isfinite(y)) return x < 0 ? $C(0, 0) : $C(x, NAN);
	const $R first = exp(x < 80 ? x : x / 2), second = x < 80 ? 1 : first;
	return $C(cos(y) * first * second, sin(y) * first * second);
`

const expm1Complex = parts + `
	const $R s = sin(y / 2);
	return $C(expm1(x) * cos(y) - 2 * s * s, exp(x) * sin(y));
`

const logComplex = parts + `
	const $R large = fmax(fabs(x), fabs(y)), small = fabs(x) < fabs(y) ? x : y, angle = atan2(y, x);
	if (0.5f < large && large < 2 && x == x) return $C(log1p(fma(small, small, fma(large, large, -one))) / 2, angle);
	return $C(large > 0x1p100f ? log(hypot(x / 2, y / 2)) + $LN2 : log(hypot(x, y)), angle);
`

const sinhComplex = parts + `
	if (y == 0) return $C(sinh(x), y);
	if (!isfinite(y) && (x == 0 || isinf(x))) return $C(x, NAN);
	if (!(fabs(x) > 80)) return $C(sinh(x) * cos(y), cosh(x) * sin(y));
	const $R root = exp(fabs(x) / 2);
	return $C(copysign(one, x) * cos(y) / 2 * root * root, sin(y) / 2 * root * root);
`

const coshComplex = parts + `
	if (y == 0) return $C(cosh(x), copysign(one, x) * y);
	if (!isfinite(y) && x == 0) return $C(NAN, 0);
	if (!isfinite(y) && isinf(x)) return $C(INFINITY, NAN);
	if (!(fabs(x) > 80)) return $C(cosh(x) * cos(y), sinh(x) * sin(y));
	const $R root = exp(fabs(x) / 2);
	return $C(cos(y) / 2 * root * root, copysign(one, x) * sin(y) / 2 * root * root);
`

const tanhComplex = parts + `
	if (y == 0) return $C(tanh(x), y);
	if (isinf(x) && !isfinite(y)) return $C(copysign(one, x), 0);
	if (x == 0) return $C(x, tan(y));
	if (fabs(x) > 22 && isfinite(y)) return $C(copysign(one, x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x)));
	const $R t = tan(y), s = sinh(x), beta = 1 + t * t, d = 1 + beta * s * s;
	return $C(beta * cosh(x) * s / d, t / d);
`

const arcsinParts = parts + `
	const bool huge = fabs(x) > 0x1p30f || fabs(y) > 0x1p30f;
	const $T below = $sqrt($C(1 - x, -y)), above = $sqrt($C(1 + x, y));
	const $R im = huge ? copysign($log(a).re + $LN2, y) : asinh(x == 0 ? y : below.re * above.im - below.im * above.re);`

const arcsinComplex = arcsinParts + `
	return $C(x == 0 ? x : atan2(x, huge ? fabs(y) : below.re * above.re - below.im * above.im), im);
`

const arccosComplex = arcsinParts + `
	return $C(x == 0 ? $PI / 2 : huge ? atan2(fabs(y), x) : 2 * atan2(below.re, above.re), -im);
`

const arctanhComplex = parts + `
	const $R m = fabs(x), size = hypot(x, y), turn = copysign($PI / 2, y);
	if (x == 0) return $C(x, atan(y));
	if (isinf(size)) return $C(copysign(zero, x), y != y ? y : turn);
	if (size > 0x1p60f) return $C(x / size / size, turn);
	if (m == 1 && fabs(y) < 0x1p-60f) return $C(x * ($LN2 - log(fabs(y))) / 2, atan2(y, zero) / 2);
	return $C(copysign(log1p(4 * m / ((1 - m) * (1 - m) + y * y)) / 4, x), atan2(2 * y, (1 - m) * (1 + m) - y * y) / 2);
`
