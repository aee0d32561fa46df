package render

import (
	"fmt"

	"github.com/strewn-go/strewn/internal/kernel"
)

var functions = map[kernel.Func]function{
	kernel.Add:       {"a | b", "($U)a + ($U)b", "a + b", "$C(a.re + b.re, a.im + b.im)"},
	kernel.Subtract:  {"", "($U)a - ($U)b", "a - b", "$C(a.re - b.re, a.im - b.im)"},
	kernel.Multiply:  {"a & b", "($U)a * ($U)b", "a * b", "$C(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)"},
	kernel.Divide:    {"", "", "a / b", divideComplex},
	kernel.Negative:  {"", "0 - ($U)a", "-a", "$C(-a.re, -a.im)"},
	kernel.Conjugate: {"", "a", "a", "$C(a.re, -a.im)"},

	kernel.FloorDivide: {integer: floorDivideInteger, float: floorDivideFloat},
	kernel.Remainder:   {integer: remainderInteger, float: remainderFloat},
	kernel.Fmod:        {integer: "a % (" + traps + " ? 1 : b)", float: "fmod(a, b)"},
	kernel.Power:       {"", powerInteger, "pow(a, b)", powerComplex},
	kernel.Reciprocal:  {"", "a == 0 ? ($SIGNED && $BITS >= 32 ? ($U)1 << ($BITS - 1) : 0) : abs(a) == 1 ? a : 0", "1 / a", reciprocalComplex},
	kernel.Absolute:    {"a", "abs(a)", "fabs(a)", "hypot(a.re, a.im)"},
	kernel.Sign:        {"", "(a > 0) - (a < 0)", "a != a ? a : (a > 0) - (a < 0)", signComplex},
	kernel.Maximum:     extreme("a | b", ">", "!signbit(a)"),
	kernel.Minimum:     extreme("a & b", "<", "signbit(a)"),
	kernel.Gcd:         {integer: gcdInteger},

	kernel.And:          {boolean: "a & b", integer: "a & b"},
	kernel.Or:           {boolean: "a | b", integer: "a | b"},
	kernel.Xor:          {boolean: "a ^ b", integer: "a ^ b"},
	kernel.Invert:       {boolean: "!a", integer: "~a"},
	kernel.LeftShift:    {integer: "($U)b < $BITS ? ($U)a << b : 0"},
	kernel.RightShift:   {integer: "($U)b < $BITS ? a >> b : -(a < 0)"},
	kernel.BitwiseCount: {integer: "popcount(abs(a))"},

	kernel.Equal:        {"a == b", "a == b", "a == b", "a.re == b.re && a.im == b.im"},
	kernel.NotEqual:     {"a != b", "a != b", "a != b", "a.re != b.re || a.im != b.im"},
	kernel.Less:         ordering("<"),
	kernel.LessEqual:    ordering("<="),
	kernel.Greater:      ordering(">"),
	kernel.GreaterEqual: ordering(">="),
	kernel.Where:        {"a ? b : c", "a ? b : c", "a ? b : c", "a ? b : c"},
	kernel.IsInf:        {float: "isinf(a) != 0", complex: "isinf(a.re) || isinf(a.im)"},
	kernel.IsFinite:     {float: "isfinite(a) != 0", complex: "isfinite(a.re) && isfinite(a.im)"},
	kernel.Signbit:      {float: "signbit(a) != 0"},

	kernel.Floor:     {"a", "a", "floor(a)", ""},
	kernel.Ceil:      {"a", "a", "ceil(a)", ""},
	kernel.Trunc:     {"a", "a", "trunc(a)", ""},
	kernel.Rint:      {float: "rint(a)", complex: "$C(rint(a.re), rint(a.im))"},
	kernel.Copysign:  {float: "copysign(a, b)"},
	kernel.Nextafter: {float: "a == b ? b : nextafter(a, b)"},
	kernel.Ldexp:     {float: "ldexp(a, (int)fmax(($R)-4096, fmin(b, ($R)4096)))"},
	kernel.Mantissa:  {float: " int e; return isfinite(a) && a != 0 ? frexp(a, &e) : a; "},
	kernel.Exponent:  {float: " int e; frexp(a, &e); return isfinite(a) && a != 0 ? e : 0; "},

	kernel.Sqrt:       {float: "sqrt(a)", complex: sqrtComplex},
	kernel.Exp:        {float: "exp(a)", complex: expComplex},
	kernel.Exp2:       {float: "exp2(a)", complex: "$exp($C(a.re * $LN2, a.im * $LN2))"},
	kernel.Expm1:      {float: "expm1(a)", complex: expm1Complex},
	kernel.Log:        {float: "log(a)", complex: logComplex},
	kernel.Log2:       {float: "log2(a)", complex: " const $T w = $log(a); return $C(w.re / $LN2, w.im / $LN2); "},
	kernel.Log10:      {float: "log10(a)", complex: " const $T w = $log(a); return $C(w.re / $LN10, w.im / $LN10); "},
	kernel.Log1p:      {float: "log1p(a)", complex: "$log($C(1 + a.re, a.im))"},
	kernel.Sin:        {float: "sin(a)", complex: mirrored("$sinh")},
	kernel.Cos:        {float: "cos(a)", complex: "$cosh($C(-a.im, a.re))"},
	kernel.Tan:        {float: "tan(a)", complex: mirrored("$tanh")},
	kernel.Arcsin:     {float: "asin(a)", complex: arcsinComplex},
	kernel.Arccos:     {float: "acos(a)", complex: arccosComplex},
	kernel.Arctan:     {float: "atan(a)", complex: mirrored("$arctanh")},
	kernel.Sinh:       {float: "sinh(a)", complex: sinhComplex},
	kernel.Cosh:       {float: "cosh(a)", complex: coshComplex},
	kernel.Tanh:       {float: "tanh(a)", complex: tanhComplex},
	kernel.Arcsinh:    {float: "asinh(a)", complex: mirrored("$arcsin")},
	kernel.Arccosh:    {float: "acosh(a)", complex: " const $T w = $arccos(a); return $C(fabs(w.im), a.im != a.im ? a.im : copysign(w.re, a.im)); "},
	kernel.Arctanh:    {float: "atanh(a)", complex: arctanhComplex},
	kernel.Cbrt:       {float: "cbrt(a)"},
	kernel.Arctan2:    {float: "atan2(a, b)"},
	kernel.Hypot:      {float: "hypot(a, b)"},
	kernel.Logaddexp:  {float: "a == b ? a + $LN2 : fmax(a, b) + log1p(exp(-fabs(a - b)))"},
	kernel.Logaddexp2: {float: "a == b ? a + 1 : fmax(a, b) + log1p(exp2(-fabs(a - b))) / $LN2"},
}

// ordering compares complex numbers by their real parts first. A NaN in either part is unordered.
func ordering(op string) function {
	number := "a " + op + " b"
	return function{number, number, number, fmt.Sprintf("a.re == b.re ? a.im %s b.im : a.re %[1]s b.re && a.im == a.im && b.im == b.im", op)}
}

// traps is true of the divisors that may stop the process: zero, and -1 under the least integer.
const traps = "(b == 0 || ($SIGNED && b == ($T)-1))"

const floorDivideInteger = `
	const $T d = ` + traps + ` ? 1 : b, q = a / d, r = a % d;
	return b == 0 ? 0 : d != b ? 0 - ($U)a : ($U)q - (r != 0 && (r < 0) != (b < 0));
`

const remainderInteger = `
	const $T r = $fmod(a, b);
	return r != 0 && (r < 0) != (b < 0) ? r + b : r;
`

const powerInteger = `
	if (b < 0 && abs(a) != 1) return 0;
	$U product = 1, x = a;
	for ($U n = abs(b); n > 0; n >>= 1, x *= x)
		if (n & 1) product *= x;
	return product;
`

const gcdInteger = `
	$U x = abs(a), y = abs(b);
	while (y != 0) {
		const $U r = x % y;
		x = y;
		y = r;
	}
	return x;
`

const remainderFloat = `
	const $R r = fmod(a, b);
	return r == 0 ? copysign(($R)0, b) : (r < 0) != (b < 0) ? r + b : r;
`

const floorDivideFloat = `
	if (b == 0) return a / b;
	const $R r = fmod(a, b), q = (a - r) / b - (r != 0 && (r < 0) != (b < 0)), whole = floor(q);
	return q == 0 ? copysign(($R)0, a / b) : q - whole > 0.5f ? whole + 1 : whole;
`

// nextHalf is the one function that cannot be computed in float32.
const nextHalf = `
	const f32 x = from_half(a), y = from_half(b);
	if (x != x || y != y) return to_half(x + y);
	return x == y ? a : x == 0 ? (b & 0x8000) | 1 : (x < y) == (x > 0) ? a + 1 : a - 1;
`
