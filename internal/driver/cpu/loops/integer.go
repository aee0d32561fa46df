package loops

import (
	"math/bits"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

func defineIntegerFunctions[T integer](s *Set, t dtype.DType) {
	for f, loop := range map[kernel.Func]Loop{
		kernel.FloorDivide:  eachTwo(func(x, y T) T { q, _ := divmod(x, y); return q }),
		kernel.Remainder:    eachTwo(func(x, y T) T { _, r := divmod(x, y); return r }),
		kernel.Fmod:         eachTwo(func(x, y T) T { return x % (y | T(bit(y == 0))) }),
		kernel.Power:        eachTwo(powerInteger[T]),
		kernel.Reciprocal:   each(func(x T) T { return truncate[T](1 / float64(x)) }),
		kernel.Absolute:     absoluteInteger[T],
		kernel.Sign:         each(func(x T) T { return T(bit(x > 0)) - T(bit(x < 0)) }),
		kernel.Gcd:          eachTwo(gcd[T]),
		kernel.Invert:       invert[T],
		kernel.LeftShift:    leftShift[T],
		kernel.RightShift:   rightShift[T],
		kernel.BitwiseCount: each(func(x T) uint8 { return uint8(bits.OnesCount64(magnitude(x))) }),
	} {
		s.funcs[f][t] = loop
	}
}

// divmod rounds the quotient down. Like NumPy, it gives zeros for a divisor of zero.
func divmod[T integer](x, y T) (q, r T) {
	if y == 0 {
		return 0, 0
	}
	if q, r = x/y, x%y; r != 0 && r < 0 != (y < 0) {
		return q - 1, r + y
	}
	return q, r
}

func powerInteger[T integer](x, y T) T {
	if y < 0 && magnitude(x) != 1 {
		return 0
	}
	result := T(1)
	for n := magnitude(y); n > 0; n, x = n>>1, x*x {
		if n&1 != 0 {
			result *= x
		}
	}
	return result
}

func magnitude[T integer](x T) uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

func gcd[T integer](x, y T) T {
	a, b := magnitude(x), magnitude(y)
	for b != 0 {
		a, b = b, a%b
	}
	return T(a)
}

func absoluteInteger[T integer](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		sign := -T(bit(x[i] < 0))
		d[i] = x[i] ^ sign - sign
	}
}

func invert[T integer](dst, a, _, _ unsafe.Pointer, n int) {
	d, x := unary[T, T](dst, a, n)
	for i := range d {
		d[i] = ^x[i]
	}
}

// A negative count shifts every bit out, as one that is too large does.

func leftShift[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] << uint64(y[i])
	}
}

func rightShift[T integer](dst, a, b, _ unsafe.Pointer, n int) {
	d, x, y := binary[T](dst, a, b, n)
	for i := range d {
		d[i] = x[i] >> uint64(y[i])
	}
}
