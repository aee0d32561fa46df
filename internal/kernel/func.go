package kernel

import "github.com/strewn-go/strewn/dtype"

// A Func is an element-wise function, with the meaning of NumPy's ufunc of that name.
type Func uint8

// The first three are the plumbing of a Program, and are not resolved.
const (
	Input Func = iota
	Constant
	Cast // NumPy's astype, from its operand's dtype to the instruction's

	Add
	Subtract
	Multiply
	Divide
	Negative
	Conjugate

	FloorDivide // an integer divided by zero gives zero, here and in the next two
	Remainder
	Fmod
	Power // an integer to a negative power gives the whole part of the result, and zero for zero
	Reciprocal
	Absolute
	Sign
	Maximum // as the reduction Max
	Minimum
	Gcd

	And
	Or
	Xor
	Invert
	LeftShift
	RightShift
	BitwiseCount

	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Where // its first operand is a bool, and only the others are promoted
	IsInf
	IsFinite
	Signbit

	Floor
	Ceil
	Trunc
	Rint
	Copysign
	Nextafter
	Ldexp    // its exponent is a whole number of the same dtype
	Mantissa // the first result of frexp
	Exponent // the second

	Sqrt
	Exp
	Exp2
	Expm1
	Log
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Arcsin
	Arccos
	Arctan
	Sinh
	Cosh
	Tanh
	Arcsinh
	Arccosh
	Arctanh
	Cbrt
	Arctan2
	Hypot
	Logaddexp
	Logaddexp2
)

var funcs = [...]struct {
	name   string
	arity  int
	typing typing
}{
	Input:    {name: "input"},
	Constant: {name: "constant"},
	Cast:     {name: "cast", arity: 1},

	Add:       {"add", 2, anyType},
	Subtract:  {"subtract", 2, notBool},
	Multiply:  {"multiply", 2, anyType},
	Divide:    {"divide", 2, integersAs(dtype.Float64)},
	Negative:  {"negative", 1, notBool},
	Conjugate: {"conjugate", 1, boolAs(dtype.Int8)},

	FloorDivide: {"floor_divide", 2, notComplex(boolAs(dtype.Int8))},
	Remainder:   {"remainder", 2, notComplex(boolAs(dtype.Int8))},
	Fmod:        {"fmod", 2, notComplex(boolAs(dtype.Int8))},
	Power:       {"power", 2, boolAs(dtype.Int8)},
	Reciprocal:  {"reciprocal", 1, boolAs(dtype.Int8)},
	Absolute:    {"absolute", 1, magnitude},
	Sign:        {"sign", 1, notBool},
	Maximum:     {"maximum", 2, anyType},
	Minimum:     {"minimum", 2, anyType},
	Gcd:         {"gcd", 2, notInexact(notBool)},

	And:          {"bitwise_and", 2, notInexact(anyType)},
	Or:           {"bitwise_or", 2, notInexact(anyType)},
	Xor:          {"bitwise_xor", 2, notInexact(anyType)},
	Invert:       {"invert", 1, notInexact(anyType)},
	LeftShift:    {"left_shift", 2, notInexact(boolAs(dtype.Int8))},
	RightShift:   {"right_shift", 2, notInexact(boolAs(dtype.Int8))},
	BitwiseCount: {"bitwise_count", 1, giving(dtype.Uint8, notInexact(boolAs(dtype.Int8)))},

	Equal:        {"equal", 2, giving(dtype.Bool, anyType)},
	NotEqual:     {"not_equal", 2, giving(dtype.Bool, anyType)},
	Less:         {"less", 2, giving(dtype.Bool, anyType)},
	LessEqual:    {"less_equal", 2, giving(dtype.Bool, anyType)},
	Greater:      {"greater", 2, giving(dtype.Bool, anyType)},
	GreaterEqual: {"greater_equal", 2, giving(dtype.Bool, anyType)},
	Where:        {"where", 3, anyType},
	IsInf:        {"isinf", 1, giving(dtype.Bool, inexact)},
	IsFinite:     {"isfinite", 1, giving(dtype.Bool, inexact)},
	Signbit:      {"signbit", 1, giving(dtype.Bool, floating)},

	Floor:     {"floor", 1, notComplex(anyType)},
	Ceil:      {"ceil", 1, notComplex(anyType)},
	Trunc:     {"trunc", 1, notComplex(anyType)},
	Rint:      {"rint", 1, inexact},
	Copysign:  {"copysign", 2, floating},
	Nextafter: {"nextafter", 2, floating},
	Ldexp:     {"ldexp", 2, floating},
	Mantissa:  {"mantissa", 1, floating},
	Exponent:  {"exponent", 1, giving(dtype.Int32, floating)},

	Sqrt:       {"sqrt", 1, inexact},
	Exp:        {"exp", 1, inexact},
	Exp2:       {"exp2", 1, inexact},
	Expm1:      {"expm1", 1, inexact},
	Log:        {"log", 1, inexact},
	Log2:       {"log2", 1, inexact},
	Log10:      {"log10", 1, inexact},
	Log1p:      {"log1p", 1, inexact},
	Sin:        {"sin", 1, inexact},
	Cos:        {"cos", 1, inexact},
	Tan:        {"tan", 1, inexact},
	Arcsin:     {"arcsin", 1, inexact},
	Arccos:     {"arccos", 1, inexact},
	Arctan:     {"arctan", 1, inexact},
	Sinh:       {"sinh", 1, inexact},
	Cosh:       {"cosh", 1, inexact},
	Tanh:       {"tanh", 1, inexact},
	Arcsinh:    {"arcsinh", 1, inexact},
	Arccosh:    {"arccosh", 1, inexact},
	Arctanh:    {"arctanh", 1, inexact},
	Cbrt:       {"cbrt", 1, floating},
	Arctan2:    {"arctan2", 2, floating},
	Hypot:      {"hypot", 2, floating},
	Logaddexp:  {"logaddexp", 2, floating},
	Logaddexp2: {"logaddexp2", 2, floating},
}

// Funcs returns the functions that are resolved: all but the plumbing.
func Funcs() []Func {
	var all []Func
	for f := Cast + 1; int(f) < len(funcs); f++ {
		all = append(all, f)
	}
	return all
}

// String returns NumPy's name for f.
func (f Func) String() string { return funcs[f].name }

// Arity returns how many earlier instructions f reads.
func (f Func) Arity() int { return funcs[f].arity }

// Resolve returns the dtype to which f's operands are cast, and that of its
// result, given the dtype to which the operands promote.
func (f Func) Resolve(promoted dtype.DType) (in, out dtype.DType, err error) {
	return funcs[f].typing(promoted)
}
