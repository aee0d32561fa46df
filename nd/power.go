package nd

import (
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
)

// Pow returns a ** b. Integers stay integers, and wrap around. A negative
// integer number is refused as the exponent of integers. An array of exponents
// is not searched for those: they give the whole part of the power, or zero for zero.
func Pow(a, b Operand) *Array {
	const op = "nd.Pow"
	fn, args := power(op, a, b)
	return apply(op, fn, args...)
}

// PowInPlace does a **= b, like [Array.AddInPlace].
func (a *Array) PowInPlace(b Operand) *Array {
	const op = "nd.Array.PowInPlace"
	fn, args := power(op, a, b)
	return a.replace(op, fn, args...)
}

// power returns how to compute a ** b. Like NumPy, it has short cuts for three weak exponents.
func power(op string, a, b Operand) (kernel.Func, []Operand) {
	x, y := newOperand(op, a), newOperand(op, b)
	switch inexact := x.dtype.IsInexact(); {
	case b == 2 && x.dtype != dtype.Bool, b == 2.0 && inexact:
		return kernel.Multiply, []Operand{a, a}
	case b == 0.5 && inexact:
		return kernel.Sqrt, []Operand{a}
	case b == -1 && inexact:
		return kernel.Reciprocal, []Operand{a}
	case y.dtype.Kind() == dtype.Signed && y.integer < 0 && promote([]operand{x, y}).IsInteger():
		fault.Panicf(op, "integers cannot be raised to the negative power %d; cast to a float first", y.integer)
	}
	return kernel.Power, []Operand{a, b}
}

// Square returns a * a. Bools are squared as int8.
func Square(a *Array) *Array {
	return compute("nd.Square", func(f *formula) term {
		x := f.as(a, max(f.dtypeOf(a), dtype.Int8))
		return f.call(kernel.Multiply, x, x)
	})
}

// Sqrt returns the square root of a. Like the other transcendental functions,
// it computes integers in the smallest float that holds them, and gives NaN
// outside the domain unless a is complex.
func Sqrt(a *Array) *Array { return apply("nd.Sqrt", kernel.Sqrt, a) }

// Cbrt returns the cube root of a, which is real.
func Cbrt(a *Array) *Array { return apply("nd.Cbrt", kernel.Cbrt, a) }

// Hypot returns the square root of a*a + b*b, without needless overflow.
func Hypot(a, b Operand) *Array { return apply("nd.Hypot", kernel.Hypot, a, b) }

// Exp returns e ** a.
func Exp(a *Array) *Array { return apply("nd.Exp", kernel.Exp, a) }

// Exp2 returns 2 ** a.
func Exp2(a *Array) *Array { return apply("nd.Exp2", kernel.Exp2, a) }

// Expm1 returns e ** a - 1, accurately near zero.
func Expm1(a *Array) *Array { return apply("nd.Expm1", kernel.Expm1, a) }

// Log returns the natural logarithm of a.
func Log(a *Array) *Array { return apply("nd.Log", kernel.Log, a) }

// Log2 returns the logarithm of a in base 2.
func Log2(a *Array) *Array { return apply("nd.Log2", kernel.Log2, a) }

// Log10 returns the logarithm of a in base 10.
func Log10(a *Array) *Array { return apply("nd.Log10", kernel.Log10, a) }

// Log1p returns the natural logarithm of 1 + a, accurately near zero if a is real.
func Log1p(a *Array) *Array { return apply("nd.Log1p", kernel.Log1p, a) }

// LogAddExp returns the natural logarithm of e**a + e**b, without overflow.
func LogAddExp(a, b Operand) *Array { return apply("nd.LogAddExp", kernel.Logaddexp, a, b) }

// LogAddExp2 returns [LogAddExp] in base 2.
func LogAddExp2(a, b Operand) *Array { return apply("nd.LogAddExp2", kernel.Logaddexp2, a, b) }
