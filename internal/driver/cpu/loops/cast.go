package loops

import (
	"math"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// defineNumberCasts enters the casts from T to bool and to the inexact dtypes.
func defineNumberCasts[T number](s *Set, t dtype.DType) {
	to := &s.casts[t]
	to[dtype.Bool] = nonzero[T]
	to[dtype.Float16] = each(func(x T) dtype.Half { return kernel.ToHalf(float64(x)) })
	to[dtype.Float32] = convert[float32, T]
	to[dtype.Float64] = convert[float64, T]
	to[dtype.Complex64] = toComplex[float32, T]
	to[dtype.Complex128] = toComplex[float64, T]
	if t.IsInexact() {
		s.casts[dtype.Float16][t] = each(func(x dtype.Half) T { return T(x.Float32()) })
		s.casts[dtype.Complex64][t] = each(func(x pair[float32]) T { return T(x.re) })
		s.casts[dtype.Complex128][t] = each(func(x pair[float64]) T { return T(x.re) })
	}
}

// defineIntegerCasts enters the casts from T to the signed integers, and from
// the inexact dtypes to T.
func defineIntegerCasts[T integer](s *Set, t dtype.DType) {
	to := &s.casts[t]
	to[dtype.Int8] = convert[int8, T]
	to[dtype.Int16] = convert[int16, T]
	to[dtype.Int32] = convert[int32, T]
	to[dtype.Int64] = convert[int64, T]
	s.casts[dtype.Float16][t] = each(func(x dtype.Half) T { return truncate[T](float64(x.Float32())) })
	s.casts[dtype.Float32][t] = toInteger[T, float32]
	s.casts[dtype.Float64][t] = toInteger[T, float64]
	s.casts[dtype.Complex64][t] = each(func(x pair[float32]) T { return truncate[T](float64(x.re)) })
	s.casts[dtype.Complex128][t] = each(func(x pair[float64]) T { return truncate[T](x.re) })
}

// each makes a loop of f, at the cost of a call for each element.
func each[D, T any](f func(T) D) Loop {
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		d, x := unary[D, T](dst, a, n)
		for i := range d {
			d[i] = f(x[i])
		}
	}
}

func convert[D, T number](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[D, T](dst, a, n)
	for i := range d {
		d[i] = D(x[i])
	}
}

func nonzero[T number](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[bool, T](dst, a, n)
	for i := range d {
		d[i] = x[i] != 0
	}
}

func toComplex[D float, T number](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[pair[D], T](dst, a, n)
	for i := range d {
		d[i] = pair[D]{re: D(x[i])}
	}
}

func toInteger[D integer, T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[D, T](dst, a, n)
	for i := range d {
		d[i] = truncate[D](float64(x[i]))
	}
}

// truncate rounds v toward zero. Go and C leave the result open if it does not
// fit. Here, on every processor, it is what x86-64 gives: v goes to int32 (to
// int64 if D is wider, or uint32), where NaN and whatever is out of range
// become the least value, and then wraps around.
func truncate[D integer](v float64) D {
	size, unsigned := unsafe.Sizeof(D(0)), ^D(0) > 0
	wide := int64(math.MinInt64)
	switch {
	case size < 4 || size == 4 && !unsigned:
		wide = math.MinInt32
		if math.Abs(v) < 1<<31 {
			wide = int64(v)
		}
	case math.Abs(v) < 1<<63:
		wide = int64(v)
	case size == 8 && unsigned && v >= 1<<64:
		wide = 0
	case size == 8 && unsigned && v > 0:
		return D(v)
	}
	return D(wide)
}
