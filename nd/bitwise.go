package nd

import (
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// And returns a & b, of integers or bools.
func And(a, b Operand) *Array { return apply("nd.And", kernel.And, a, b) }

// Or returns a | b.
func Or(a, b Operand) *Array { return apply("nd.Or", kernel.Or, a, b) }

// Xor returns a ^ b.
func Xor(a, b Operand) *Array { return apply("nd.Xor", kernel.Xor, a, b) }

// Invert returns NumPy's ~a: the complement of integers, or "not" of bools.
func Invert(a *Array) *Array { return apply("nd.Invert", kernel.Invert, a) }

// LeftShift returns a << b. A count that is negative or too large shifts every bit out.
func LeftShift(a, b Operand) *Array { return apply("nd.LeftShift", kernel.LeftShift, a, b) }

// RightShift returns a >> b, like [LeftShift]. It keeps the sign.
func RightShift(a, b Operand) *Array { return apply("nd.RightShift", kernel.RightShift, a, b) }

// BitwiseCount returns the number of ones in each integer's magnitude, as uint8.
func BitwiseCount(a *Array) *Array { return apply("nd.BitwiseCount", kernel.BitwiseCount, a) }

// LogicalAnd returns whether a and b are both other than zero.
func LogicalAnd(a, b Operand) *Array { return logical("nd.LogicalAnd", kernel.And, a, b) }

// LogicalOr returns whether a or b is other than zero.
func LogicalOr(a, b Operand) *Array { return logical("nd.LogicalOr", kernel.Or, a, b) }

// LogicalXor returns whether just one of a and b is other than zero.
func LogicalXor(a, b Operand) *Array { return logical("nd.LogicalXor", kernel.Xor, a, b) }

// LogicalNot returns whether a is zero.
func LogicalNot(a *Array) *Array { return apply("nd.LogicalNot", kernel.Equal, a, false) }

func logical(op string, fn kernel.Func, a, b Operand) *Array {
	return compute(op, func(f *formula) term { return f.call(fn, f.as(a, dtype.Bool), f.as(b, dtype.Bool)) })
}

// AndInPlace does a &= b, like [Array.AddInPlace].
func (a *Array) AndInPlace(b Operand) *Array {
	return a.update("nd.Array.AndInPlace", kernel.And, b)
}

// OrInPlace does a |= b, like [Array.AddInPlace].
func (a *Array) OrInPlace(b Operand) *Array {
	return a.update("nd.Array.OrInPlace", kernel.Or, b)
}

// XorInPlace does a ^= b, like [Array.AddInPlace].
func (a *Array) XorInPlace(b Operand) *Array {
	return a.update("nd.Array.XorInPlace", kernel.Xor, b)
}

// LeftShiftInPlace does a <<= b, like [Array.AddInPlace].
func (a *Array) LeftShiftInPlace(b Operand) *Array {
	return a.update("nd.Array.LeftShiftInPlace", kernel.LeftShift, b)
}

// RightShiftInPlace does a >>= b, like [Array.AddInPlace].
func (a *Array) RightShiftInPlace(b Operand) *Array {
	return a.update("nd.Array.RightShiftInPlace", kernel.RightShift, b)
}
