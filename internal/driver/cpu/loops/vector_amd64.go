package loops

import (
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// defineVector lays a level's assembly over the loops of the level below.
func (s *Set) defineVector(level isa.Level) {
	switch level {
	case isa.AVX2:
		s.defineAVX2()
	case isa.AVX512:
		s.defineAVX512()
	}
}

// vectorize replaces a loop by one that gives whole vectors, of lanes elements,
// to body. The old loop takes the rest, so the assembly needs no masks.
func vectorize(loop *Loop, body Loop, lanes, dstSize, srcSize int) {
	rest := *loop
	*loop = func(dst, a, b, c unsafe.Pointer, n int) {
		whole := n &^ (lanes - 1)
		if whole > 0 {
			body(dst, a, b, c, whole)
			if whole == n {
				return
			}
			// These stay within the operands, which have more elements.
			dst, a = unsafe.Add(dst, whole*dstSize), unsafe.Add(a, whole*srcSize)
			if b != nil {
				b = unsafe.Add(b, whole*srcSize)
			}
		}
		rest(dst, a, b, c, n-whole)
	}
}

// vectorizeLogical enters body as r for every dtype of one size. It tells them
// apart by which bits make an element true, and by how they spell 1.
func (s *Set) vectorizeLogical(r kernel.Reduction, body Loop, lanes, size int) {
	for t := dtype.Int8; t < dtypes; t++ {
		if t.Size() != size {
			continue
		}
		var patterns struct{ truth, one [16]byte }
		one := kernel.Int(t, 1)
		for i := range 16 {
			patterns.truth[i], patterns.one[i] = 0xff, one[i%size]
			if t.IsInexact() && (i+1)%t.Real().Size() == 0 {
				patterns.truth[i] = 0x7f // all but the sign
			}
		}
		vectorize(&s.combines[r][t], func(dst, a, b, _ unsafe.Pointer, n int) {
			body(dst, a, b, unsafe.Pointer(&patterns), n)
		}, lanes, size, size)
	}
}
