package loops

import (
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// defineComplexFunctions enters the functions of complex numbers beyond
// arithmetic. The transcendental ones are computed in complex128. They take the
// side of a branch cut from the sign of zero, and treat infinities as C does.
func defineComplexFunctions[T float](s *Set, t dtype.DType) {
	for f, scalar := range map[kernel.Func]func(complex128) complex128{
		kernel.Sign:    csign,
		kernel.Sqrt:    csqrt,
		kernel.Exp:     cexp,
		kernel.Expm1:   cexpm1,
		kernel.Log:     clog,
		kernel.Log2:    func(z complex128) complex128 { return cscale(clog(z), math.Log2E) },
		kernel.Log10:   func(z complex128) complex128 { return cscale(clog(z), math.Log10E) },
		kernel.Sin:     mirrored(csinh),
		kernel.Cos:     func(z complex128) complex128 { return ccosh(complex(-imag(z), real(z))) },
		kernel.Tan:     mirrored(ctanh),
		kernel.Arcsin:  casin,
		kernel.Arccos:  cacos,
		kernel.Arctan:  mirrored(catanh),
		kernel.Sinh:    csinh,
		kernel.Cosh:    ccosh,
		kernel.Tanh:    ctanh,
		kernel.Arcsinh: mirrored(casin),
		kernel.Arccosh: cacosh,
		kernel.Arctanh: catanh,
	} {
		s.funcs[f][t] = each(func(z pair[T]) pair[T] { return toPair[T](scalar(z.wide())) })
	}
	// These two round their first step to T, as NumPy does.
	s.funcs[kernel.Log1p][t] = each(func(z pair[T]) pair[T] { return toPair[T](clog(pair[T]{1 + z.re, z.im}.wide())) })
	s.funcs[kernel.Exp2][t] = each(func(z pair[T]) pair[T] { return toPair[T](cexp(pair[T]{z.re * math.Ln2, z.im * math.Ln2}.wide())) })

	s.funcs[kernel.Power][t] = eachTwo(powerComplex[T])
	s.funcs[kernel.Reciprocal][t] = each(reciprocalComplex[T])
	s.funcs[kernel.Absolute][t] = each(func(z pair[T]) T { return T(hypot(parts(z.wide()))) })
	s.funcs[kernel.IsInf][t] = each(func(z pair[T]) bool { return cmplx.IsInf(z.wide()) })
	s.funcs[kernel.IsFinite][t] = each(func(z pair[T]) bool { return !z.isNaN() && !cmplx.IsInf(z.wide()) })
}

func (x pair[T]) wide() complex128 { return complex(float64(x.re), float64(x.im)) }

func toPair[T float](z complex128) pair[T] { return pair[T]{T(real(z)), T(imag(z))} }

func parts(z complex128) (x, y float64) { return real(z), imag(z) }

func cscale(z complex128, k float64) complex128 { return complex(real(z)*k, imag(z)*k) }

func infinite(x float64) bool { return math.IsInf(x, 0) }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// mirrored returns -i f(iz) for an odd f, which is f with the parts exchanged before and after.
func mirrored(f func(complex128) complex128) func(complex128) complex128 {
	return func(z complex128) complex128 {
		w := f(complex(imag(z), real(z)))
		return complex(imag(w), real(w))
	}
}

func reciprocalComplex[T float](z pair[T]) pair[T] {
	if math.Abs(float64(z.im)) <= math.Abs(float64(z.re)) {
		ratio := z.im / z.re
		d := z.re + T(z.im*ratio)
		return pair[T]{1 / d, -ratio / d}
	}
	ratio := z.re / z.im
	d := T(z.re*ratio) + z.im
	return pair[T]{ratio / d, -1 / d}
}

// powerComplex multiplies out small whole powers, as NumPy does.
func powerComplex[T float](z, w pair[T]) pair[T] {
	one, n := pair[T]{re: 1}, math.Abs(float64(w.re))
	switch {
	case w == pair[T]{}:
		return one
	case z == pair[T]{} && w.re > 0:
		return pair[T]{}
	case z == pair[T]{}:
		return toPair[T](cmplx.NaN())
	case w.im != 0 || n >= 100 || n != math.Trunc(n):
		return toPair[T](cexp(w.wide() * clog(z.wide())))
	case w.re == 1:
		return z
	case w.re == 2:
		return z.times(z)
	case w.re == 3:
		return z.times(z.times(z))
	}
	result := one
	for k := int(n); k > 0; k, z = k>>1, z.times(z) {
		if k&1 != 0 {
			result = result.times(z)
		}
	}
	if w.re < 0 {
		divideComplex[T](unsafe.Pointer(&result), unsafe.Pointer(&one), unsafe.Pointer(&result), nil, 1)
	}
	return result
}

func csign(z complex128) complex128 {
	x, y := parts(z)
	switch size := hypot(x, y); {
	case size == 0:
		return 0
	case infinite(x) && !infinite(y):
		return complex(math.Copysign(1, x), 0)
	case infinite(y) && !infinite(x):
		return complex(0, math.Copysign(1, y))
	default:
		return complex(x/size, y/size)
	}
}

func csqrt(z complex128) complex128 {
	x, y := parts(z)
	switch size := max(math.Abs(x), math.Abs(y)); {
	case infinite(y):
		return complex(math.Inf(1), y)
	case size == 0:
		return complex(0, y)
	case size > 0x1p1020 && finite(size):
		return cscale(csqrt(cscale(z, 0x1p-4)), 0x1p2)
	case size < 0x1p-1000:
		return cscale(csqrt(cscale(z, 0x1p100)), 0x1p-50)
	}
	t := math.Sqrt((math.Abs(x) + hypot(x, y)) / 2)
	if x >= 0 {
		return complex(t, y/(2*t))
	}
	return complex(math.Abs(y)/(2*t), math.Copysign(t, y))
}

// sincos keeps the digits of a result that is near zero, which math.Sincos loses.
func sincos(x float64) (sin, cos float64) {
	switch sin, cos = math.Sincos(x); {
	case math.Abs(sin) < 0x1p-10:
		sin = cos * tanFloat64(x)
	case math.Abs(cos) < 0x1p-10:
		cos = sin / tanFloat64(x)
	}
	return sin, cos
}

func cexp(z complex128) complex128 {
	x, y := parts(z)
	switch {
	case y == 0:
		return complex(scaledExp(1, x), y)
	case infinite(x) && !finite(y) && x < 0:
		return 0
	case infinite(x) && !finite(y):
		return complex(x, math.NaN())
	}
	sin, cos := sincos(y)
	return complex(scaledExp(cos, x), scaledExp(sin, x))
}

func cexpm1(z complex128) complex128 {
	x, y := parts(z)
	sin, cos := sincos(y)
	half, _ := sincos(y / 2)
	return complex(math.Expm1(x)*cos-2*half*half, scaledExp(sin, x))
}

func clog(z complex128) complex128 { return complex(logAbs(parts(z)), arctan2(imag(z), real(z))) }

func logAbs(x, y float64) float64 {
	large, small := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	switch {
	case 0.5 < large && large < 2:
		return math.Log1p(math.FMA(small, small, math.FMA(large, large, -1))) / 2
	case large > 0x1p1020:
		return naturalLog(hypot(x/2, y/2)) + math.Ln2
	}
	return naturalLog(hypot(x, y))
}

func csinh(z complex128) complex128 {
	x, y := parts(z)
	sin, cos := sincos(y)
	switch {
	case y == 0:
		return complex(sinh(x), y)
	case !finite(y) && (x == 0 || infinite(x)):
		return complex(x, math.NaN())
	case math.Abs(x) > farOut:
		return complex(scaledExp(math.Copysign(0.5, x)*cos, math.Abs(x)), scaledExp(sin/2, math.Abs(x)))
	}
	return complex(sinh(x)*cos, cosh(x)*sin)
}

func ccosh(z complex128) complex128 {
	x, y := parts(z)
	sin, cos := sincos(y)
	switch {
	case y == 0:
		return complex(cosh(x), math.Copysign(1, x)*y)
	case !finite(y) && x == 0:
		return complex(math.NaN(), 0)
	case !finite(y) && infinite(x):
		return complex(math.Inf(1), math.NaN())
	case math.Abs(x) > farOut:
		return complex(scaledExp(cos/2, math.Abs(x)), scaledExp(math.Copysign(0.5, x)*sin, math.Abs(x)))
	}
	return complex(cosh(x)*cos, sinh(x)*sin)
}

// The rest follow Kahan, "Branch Cuts for Complex Elementary Functions", and so do not cancel.

func ctanh(z complex128) complex128 {
	x, y := parts(z)
	switch {
	case y == 0:
		return complex(math.Tanh(x), y)
	case infinite(x) && !finite(y):
		return complex(math.Copysign(1, x), 0)
	case x == 0:
		return complex(x, tanFloat64(y))
	case math.Abs(x) > farOut && finite(y):
		sin, cos := sincos(y)
		return complex(math.Copysign(1, x), 4*sin*cos*math.Exp(-2*math.Abs(x)))
	}
	t, s := tanFloat64(y), sinh(x)
	beta := 1 + t*t
	d := 1 + beta*s*s
	return complex(beta*cosh(x)*s/d, t/d)
}

// isHuge reports whether 1 is nothing beside z squared.
func isHuge(x, y float64) bool { return math.Abs(x) > 0x1p30 || math.Abs(y) > 0x1p30 }

// asinParts returns the square roots of 1-z and 1+z, and the imaginary part of asin(z).
func asinParts(x, y float64) (below, above complex128, im float64) {
	below, above = csqrt(complex(1-x, -y)), csqrt(complex(1+x, y))
	return below, above, math.Asinh(real(below)*imag(above) - imag(below)*real(above))
}

func casin(z complex128) complex128 {
	x, y := parts(z)
	switch {
	case x == 0:
		return complex(x, math.Asinh(y))
	case isHuge(x, y):
		return complex(arctan2(x, math.Abs(y)), math.Copysign(logAbs(x, y)+math.Ln2, y))
	}
	below, above, im := asinParts(x, y)
	return complex(arctan2(x, real(below*above)), im)
}

func cacos(z complex128) complex128 {
	x, y := parts(z)
	switch {
	case x == 0:
		return complex(math.Pi/2, -math.Asinh(y))
	case isHuge(x, y):
		return complex(arctan2(math.Abs(y), x), -math.Copysign(logAbs(x, y)+math.Ln2, y))
	}
	below, above, im := asinParts(x, y)
	return complex(2*arctan2(real(below), real(above)), -im)
}

func cacosh(z complex128) complex128 {
	w := cacos(z)
	if isNaN(imag(z)) {
		return complex(math.Abs(imag(w)), imag(z))
	}
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

func catanh(z complex128) complex128 {
	x, y := parts(z)
	a, quarterTurn := math.Abs(x), math.Copysign(math.Pi/2, y)
	switch size := hypot(x, y); {
	case x == 0:
		return complex(x, math.Atan(y))
	case infinite(size) && isNaN(y):
		return complex(math.Copysign(0, x), y)
	case infinite(size):
		return complex(math.Copysign(0, x), quarterTurn)
	case size > 0x1p60:
		return complex(x/size/size, quarterTurn)
	case a == 1 && math.Abs(y) < 0x1p-60:
		return complex(x*(math.Ln2-naturalLog(math.Abs(y)))/2, arctan2(y, 0)/2)
	}
	return complex(math.Copysign(math.Log1p(4*a/((1-a)*(1-a)+y*y))/4, x), arctan2(2*y, (1-a)*(1+a)-y*y)/2)
}
