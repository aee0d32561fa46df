package nd

import (
	"math"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
)

// Abs returns the magnitude of a, which is real.
func Abs(a *Array) *Array { return apply("nd.Abs", kernel.Absolute, a) }

// Sign returns -1, 0, 1 or NaN, and a / |a| for complex numbers.
func Sign(a *Array) *Array { return apply("nd.Sign", kernel.Sign, a) }

// Signbit returns whether a's sign bit is set, as it is in -0.
func Signbit(a *Array) *Array { return apply("nd.Signbit", kernel.Signbit, a) }

// Copysign returns the magnitude of a with the sign of b, as floats.
func Copysign(a, b Operand) *Array { return apply("nd.Copysign", kernel.Copysign, a, b) }

// Nextafter returns the float next to a in the direction of b.
func Nextafter(a, b Operand) *Array { return apply("nd.Nextafter", kernel.Nextafter, a, b) }

// IsNaN returns whether a is NaN, in either part if it is complex.
func IsNaN(a *Array) *Array {
	return compute("nd.IsNaN", func(f *formula) term { return f.isNaN(a) })
}

// IsInf returns whether a is infinite, in either part if it is complex.
func IsInf(a *Array) *Array { return apply("nd.IsInf", kernel.IsInf, a) }

// IsFinite returns whether a is neither infinite nor NaN.
func IsFinite(a *Array) *Array { return apply("nd.IsFinite", kernel.IsFinite, a) }

// IsPosInf returns whether a, which is real, is +Inf.
func IsPosInf(a *Array) *Array { return isInfinity("nd.IsPosInf", a, +1) }

// IsNegInf returns whether a, which is real, is -Inf.
func IsNegInf(a *Array) *Array { return isInfinity("nd.IsNegInf", a, -1) }

func isInfinity(op string, a *Array, sign int) *Array {
	return compute(op, func(f *formula) term { return f.call(kernel.Equal, f.float(a), math.Inf(sign)) })
}

// float returns x as the functions of real floats take it.
func (f *formula) float(x Operand) term {
	in, _ := resolve(f.op, kernel.Mantissa, []operand{f.operand(x)})
	return f.as(x, in)
}

// Floor returns a rounded down. Integers keep their dtype, here and in [Ceil] and [Trunc].
func Floor(a *Array) *Array { return apply("nd.Floor", kernel.Floor, a) }

// Ceil returns a rounded up.
func Ceil(a *Array) *Array { return apply("nd.Ceil", kernel.Ceil, a) }

// Trunc returns a rounded toward zero.
func Trunc(a *Array) *Array { return apply("nd.Trunc", kernel.Trunc, a) }

// Rint returns a rounded to the nearest whole number, and to the even one on a tie, as floats.
func Rint(a *Array) *Array { return apply("nd.Rint", kernel.Rint, a) }

// Round returns a rounded to so many decimals, or to tens, hundreds and so on if
// that is negative. Like NumPy it scales, calls [Rint] and scales back.
func Round(a *Array, decimals int) *Array {
	const op = "nd.Round"
	switch a.check(op); {
	case a.dtype.Kind() == dtype.Complex:
		return a.byParts(func(part *Array) *Array { return Round(part, decimals) })
	case a.dtype == dtype.Bool && decimals != 0:
		fault.Panicf(op, "bools cannot be rounded to %d decimals; cast to an integer first", decimals)
	}
	return compute(op, func(f *formula) term {
		there, back, scale := kernel.Multiply, kernel.Divide, math.Pow10(decimals)
		switch {
		case a.dtype.IsInteger() && decimals >= 0:
			return f.term(a)
		case decimals == 0:
			return f.call(kernel.Rint, a)
		case decimals < 0:
			there, back, scale = back, there, math.Pow10(-decimals)
		}
		return f.as(f.call(back, f.call(kernel.Rint, f.call(there, a, scale)), scale), a.dtype)
	})
}

// Modf returns the fractional and the whole part of a, as floats with its sign.
func Modf(a *Array) (fraction, whole *Array) {
	const op = "nd.Modf"
	fraction = compute(op, func(f *formula) term {
		x := f.float(a)
		return f.call(kernel.Copysign, f.where(f.call(kernel.IsInf, x), 0, f.call(kernel.Subtract, x, f.call(kernel.Trunc, x))), x)
	})
	return fraction, compute(op, func(f *formula) term { return f.call(kernel.Trunc, f.float(a)) })
}

// Frexp returns a mantissa of magnitude in [0.5, 1) and an int32 exponent, of which [Ldexp] makes a again.
func Frexp(a *Array) (mantissa, exponent *Array) {
	return apply("nd.Frexp", kernel.Mantissa, a), apply("nd.Frexp", kernel.Exponent, a)
}

// Ldexp returns a * 2**exponent, as floats. The exponent is an integer, and plays no part in the dtype.
func Ldexp(a, exponent Operand) *Array {
	return compute("nd.Ldexp", func(f *formula) term {
		if t := f.dtypeOf(exponent); !dtype.CanCast(t, dtype.Int64) {
			fault.Panicf(f.op, "the exponent must be an integer that fits int64, not %v", t)
		}
		x := f.float(a)
		return f.call(kernel.Ldexp, x, f.as(exponent, x.dtype)) // an exponent that rounds is out of range anyway
	})
}
