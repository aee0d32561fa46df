package cpu

import (
	"fmt"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

// combineBytes is how much of each operand one task of a combination takes.
const combineBytes = taskBytes / 2

// Combine sets dst[i] = r(a[i], b[i]) for each element of dst, which may be a or b.
func (e *Engine) Combine(r kernel.Reduction, t dtype.DType, dst, a, b []byte) {
	loop, size := e.combiner(r, t), t.Size()
	checkOperands(t, dst, a, b)
	if len(dst) <= combineBytes {
		combine(loop, size, dst, a, b)
		return
	}
	e.For(ceilDiv(len(dst), combineBytes), func(task int) {
		lo := task * combineBytes
		combine(loop, size, dst[lo:min(lo+combineBytes, len(dst))], a[lo:], b[lo:])
	})
}

func combine(loop loops.Loop, size int, dst, a, b []byte) {
	if len(dst) > 0 {
		// Sound because checkOperands has seen that a and b are as long as dst.
		loop(unsafe.Pointer(&dst[0]), unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0]), nil, len(dst)/size)
	}
}

func checkOperands(t dtype.DType, dst, a, b []byte) {
	if len(a) < len(dst) || len(b) < len(dst) || len(dst)&(t.Size()-1) != 0 {
		panic(fmt.Sprintf("cpu: cannot combine %d and %d bytes of %v into %d", len(a), len(b), t, len(dst)))
	}
}

// CombineLocations is Combine for Min or Max on values that carry an index,
// like MPI's MINLOC and MAXLOC. A NaN wins over any number, and of two equal
// values or two NaNs the one with the lower index wins.
func (e *Engine) CombineLocations(r kernel.Reduction, t dtype.DType, dstValues, aValues, bValues []byte, dstIndex, aIndex, bIndex []int64) {
	if r != kernel.Min && r != kernel.Max || !t.Valid() {
		panic(fmt.Sprintf("cpu: %v of %v has no location", r, t))
	}
	checkOperands(t, dstValues, aValues, bValues)
	size := t.Size()
	count, each := len(dstValues)/size, combineBytes/(size+8)
	if count == 0 {
		return
	}
	e.For(ceilDiv(count, each), func(task int) {
		lo, hi := task*each, min((task+1)*each, count)
		part := func(values []byte, index []int64) loops.Located {
			return loops.Located{Values: values[lo*size : hi*size], Index: index[lo:hi:len(index)]}
		}
		loops.Locate(r, t, part(dstValues, dstIndex), part(aValues, aIndex), part(bValues, bIndex))
	})
}
