package loops

import (
	"math"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

type (
	integer interface {
		int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

func defineInteger[T integer](s *Set) {
	t := defineNumber[T](s)
	s.combines[kernel.Min][t] = minInteger[T]
	s.combines[kernel.Max][t] = maxInteger[T]
	s.combines[kernel.BitwiseAnd][t] = bitwiseAnd[T]
	s.combines[kernel.BitwiseOr][t] = bitwiseOr[T]
	s.combines[kernel.BitwiseXor][t] = bitwiseXor[T]
	defineIntegerCasts[T](s, t)
	defineIntegerFunctions[T](s, t)
}

func defineFloat[T float](s *Set) {
	t := defineNumber[T](s)
	s.funcs[kernel.Divide][t] = divide[T]
	s.combines[kernel.Min][t] = minFloat[T]
	s.combines[kernel.Max][t] = maxFloat[T]
	defineFloatFunctions[T](s, t)
	defineSpecial[T](s, t)
}

func defineNumber[T number](s *Set) dtype.DType {
	t := dtype.For[T]()
	s.funcs[kernel.Add][t] = add[T]
	s.funcs[kernel.Subtract][t] = subtract[T]
	s.funcs[kernel.Multiply][t] = multiply[T]
	s.funcs[kernel.Negative][t] = negative[T]
	defineLogical(s, t, T(1), func(v T) bool { return v != 0 })
	defineNumberCasts[T](s, t)
	defineComparisons[T](s, t)
	return t
}

func defineLogical[T any](s *Set, t dtype.DType, one T, truth func(T) bool) {
	// outcomes is indexed by how many of the operands are true.
	logical := func(outcomes [3]T) Loop {
		return func(dst, a, b, _ unsafe.Pointer, n int) {
			d, x, y := binary[T](dst, a, b, n)
			for i := range d {
				d[i] = outcomes[bit(truth(x[i]))+bit(truth(y[i]))]
			}
		}
	}
	s.combines[kernel.LogicalAnd][t] = logical([3]T{2: one})
	s.combines[kernel.LogicalOr][t] = logical([3]T{1: one, 2: one})
	s.combines[kernel.LogicalXor][t] = logical([3]T{1: one})
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func add[T number](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] + y[i]
	}
}

func subtract[T number](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] - y[i]
	}
}

func multiply[T number](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] * y[i]
	}
}

func divide[T float](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] / y[i]
	}
}

func negative[T number](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = -x[i]
	}
}

func minInteger[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = min(x[i], y[i])
	}
}

func maxInteger[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = max(x[i], y[i])
	}
}

func minFloat[T float](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = lesser(x[i], y[i])
	}
}

func maxFloat[T float](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = greater(x[i], y[i])
	}
}

// lesser and greater put -0 below +0, so that the order of a reduction does
// not matter. Unlike the built-in min and max, they keep a NaN's bits.

func lesser[T float](x, y T) T {
	if v := min(x, y); !isNaN(v) {
		return v
	}
	return x + y
}

func greater[T float](x, y T) T {
	if v := max(x, y); !isNaN(v) {
		return v
	}
	return x + y
}

func isNaN[T float](v T) bool { return math.IsNaN(float64(v)) }

func bitwiseAnd[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] & y[i]
	}
}

func bitwiseOr[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] | y[i]
	}
}

func bitwiseXor[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] ^ y[i]
	}
}
