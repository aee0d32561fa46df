package loops

import (
	"math"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// defineFloatFunctions enters the functions of floats whose results IEEE 754 and NumPy fix to the bit.
func defineFloatFunctions[T float](s *Set, t dtype.DType) {
	for f, loop := range map[kernel.Func]Loop{
		kernel.FloorDivide: eachTwo(floorDivideFloat[T]),
		kernel.Remainder:   eachTwo(remainderFloat[T]),
		kernel.Fmod:        twoInFloat64[T](fmod),
		kernel.Reciprocal:  reciprocal[T],
		kernel.Absolute:    absoluteFloat[T],
		kernel.Sign:        each(signFloat[T]),
		kernel.IsInf:       isInfinite[T],
		kernel.IsFinite:    isFinite[T],
		kernel.Signbit:     each(func(x T) bool { return math.Signbit(float64(x)) }),
		kernel.Floor:       roundDown[T],
		kernel.Ceil:        roundUp[T],
		kernel.Trunc:       roundToZero[T],
		kernel.Rint:        roundToEven[T],
		kernel.Copysign:    twoInFloat64[T](math.Copysign),
		kernel.Nextafter:   eachTwo(nextafter[T]),
		kernel.Ldexp:       twoInFloat64[T](ldexp),
		kernel.Mantissa:    each(func(x T) T { m, _ := math.Frexp(float64(x)); return T(m) }),
		kernel.Exponent:    each(func(x T) int32 { _, e := math.Frexp(float64(x)); return int32(e) }),
		kernel.Sqrt:        squareRoot[T],
	} {
		s.funcs[f][t] = loop
	}
}

// inFloat64 computes in float64, and rounds to T.
func inFloat64[T float](f func(float64) float64) Loop {
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		d, x := unary[T, T](dst, a, n)
		for i := range d {
			d[i] = T(f(float64(x[i])))
		}
	}
}

func twoInFloat64[T float](f func(x, y float64) float64) Loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		d, x, y := binary[T](dst, a, b, n)
		for i := range d {
			d[i] = T(f(float64(x[i]), float64(y[i])))
		}
	}
}

// fmod is math.Mod, which takes a step for each bit of the quotient, with a short cut.
func fmod(x, y float64) float64 {
	size, unit := math.Abs(x), math.Abs(y)
	q := math.Floor(size / unit)
	if !(q < 1<<52 && unit <= math.MaxFloat64) {
		return math.Mod(x, y)
	}
	r := math.FMA(-q, unit, size)
	if r < 0 { // the quotient was rounded up to a whole number
		r = math.FMA(1-q, unit, size)
	}
	return math.Copysign(r, x)
}

func remainderFloat[T float](x, y T) T {
	r := T(fmod(float64(x), float64(y)))
	switch {
	case r == 0:
		return T(math.Copysign(0, float64(y)))
	case r < 0 != (y < 0):
		return r + y
	}
	return r
}

// floorDivideFloat is Python's, which agrees with the remainder where floor(x/y) would not.
func floorDivideFloat[T float](x, y T) T {
	if y == 0 {
		return x / y
	}
	r := T(fmod(float64(x), float64(y)))
	q := (x - r) / y
	if r != 0 && r < 0 != (y < 0) {
		q--
	}
	if q == 0 {
		return T(math.Copysign(0, float64(x/y)))
	}
	whole := T(math.Floor(float64(q)))
	if q-whole > 0.5 {
		whole++
	}
	return whole
}

func signFloat[T float](x T) T {
	if isNaN(x) {
		return x
	}
	return T(int(bit(x > 0)) - int(bit(x < 0)))
}

func nextafter[T float](x, y T) T {
	switch {
	case x == y:
		return y
	case unsafe.Sizeof(x) == 4:
		return T(math.Nextafter32(float32(x), float32(y)))
	}
	return T(math.Nextafter(float64(x), float64(y)))
}

func ldexp(x, exponent float64) float64 {
	const enough = 4096 // to take any float64 out of range
	return math.Ldexp(x, int(max(-enough, min(exponent, enough))))
}

func reciprocal[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = 1 / x[i]
	}
}

func absoluteFloat[T float](dst, a, _, _ unsafe.Pointer, n int) {
	if unsafe.Sizeof(T(0)) == 4 {
		clearSign[uint32](dst, a, n)
	} else {
		clearSign[uint64](dst, a, n)
	}
}

func clearSign[Bits uint32 | uint64](dst, a unsafe.Pointer, n int) {
	d, x := unary[Bits, Bits](dst, a, n)
	for i := range d {
		d[i] = x[i] << 1 >> 1
	}
}

func isInfinite[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[bool, T](dst, a, n)
	for i := range d {
		d[i] = math.Abs(float64(x[i])) > math.MaxFloat64
	}
}

func isFinite[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[bool, T](dst, a, n)
	for i := range d {
		d[i] = math.Abs(float64(x[i])) <= math.MaxFloat64
	}
}

// These five are written out because the compiler makes one instruction of each call.

func roundDown[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = T(math.Floor(float64(x[i])))
	}
}

func roundUp[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = T(math.Ceil(float64(x[i])))
	}
}

func roundToZero[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = T(math.Trunc(float64(x[i])))
	}
}

func roundToEven[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = T(math.RoundToEven(float64(x[i])))
	}
}

func squareRoot[T float](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = T(math.Sqrt(float64(x[i])))
	}
}
