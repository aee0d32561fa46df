package loops

import (
	"math"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A pair is a complex number. Go's own will not do: it multiplies complex64 in
// float64, divides by another formula than NumPy, and may fuse. Here each
// product is converted to T, which forbids fusing it with a sum.
type pair[T float] struct{ re, im T }

func defineComplex[T float](s *Set, t dtype.DType) {
	s.funcs[kernel.Multiply][t] = multiplyComplex[T]
	s.funcs[kernel.Divide][t] = divideComplex[T]
	s.funcs[kernel.Conjugate][t] = conjugate[T]
	s.combines[kernel.Min][t] = extremeComplex[T](-1)
	s.combines[kernel.Max][t] = extremeComplex[T](+1)
	defineComplexComparisons[T](s, t)
	defineComplexFunctions[T](s, t)
	truth := func(x pair[T]) bool { return x.re != 0 || x.im != 0 }
	defineLogical(s, t, pair[T]{re: 1}, truth)
	s.casts[t][dtype.Bool] = each(truth)
	s.casts[t][dtype.Float16] = each(func(x pair[T]) dtype.Half { return kernel.ToHalf(float64(x.re)) })
	s.casts[dtype.Float16][t] = each(func(x dtype.Half) pair[T] { return pair[T]{re: T(x.Float32())} })
}

func multiplyComplex[T float](dst, a, b, _ unsafe.Pointer, n int) {
	d, xs, ys := binary[pair[T]](dst, a, b, n)
	for i := range d {
		d[i] = xs[i].times(ys[i])
	}
}

func (x pair[T]) times(y pair[T]) pair[T] {
	return pair[T]{T(x.re*y.re) - T(x.im*y.im), T(x.re*y.im) + T(x.im*y.re)}
}

// divideComplex is Smith's method, in the form that NumPy gives it.
func divideComplex[T float](dst, a, b, _ unsafe.Pointer, n int) {
	d, xs, ys := binary[pair[T]](dst, a, b, n)
	for i := range d {
		x, y := xs[i], ys[i]
		re, im := math.Abs(float64(y.re)), math.Abs(float64(y.im))
		switch {
		case re == 0 && im == 0:
			d[i] = pair[T]{x.re / T(re), x.im / T(re)}
		case re >= im:
			ratio := y.im / y.re
			scale := 1 / (y.re + T(y.im*ratio))
			d[i] = pair[T]{(x.re + T(x.im*ratio)) * scale, (x.im - T(x.re*ratio)) * scale}
		default:
			ratio := y.re / y.im
			scale := 1 / (y.im + T(y.re*ratio))
			d[i] = pair[T]{(T(x.re*ratio) + x.im) * scale, (T(x.im*ratio) - x.re) * scale}
		}
	}
}

func conjugate[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[pair[T], pair[T]](dst, a, n)
	for i := range d {
		d[i] = pair[T]{x[i].re, -x[i].im}
	}
}

func (x pair[T]) isNaN() bool { return isNaN(x.re) || isNaN(x.im) }

func (x pair[T]) less(y pair[T]) bool { return x.re < y.re || x.re == y.re && x.im < y.im }

// extremeComplex returns the maximum if sign is positive, and else the minimum.
// A NaN in either part wins, and the first operand wins a tie.
func extremeComplex[T float](sign int) Loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		d, xs, ys := binary[pair[T]](dst, a, b, n)
		for i := range d {
			x, y := xs[i], ys[i]
			if !x.isNaN() && (y.isNaN() || sign > 0 && x.less(y) || sign < 0 && y.less(x)) {
				x = y
			}
			d[i] = x
		}
	}
}
