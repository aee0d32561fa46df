package drivertest

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

// The naive evaluator visits one index at a time. Its arithmetic is that of the
// portable loops, which are checked against NumPy.

var portable = loops.At(isa.Portable)

// A value has the room and the alignment of any element.
type value [2]uint64

func load(mem []byte) (v value) {
	copy(kernel.Bytes(v[:]), mem)
	return v
}

func (v value) store(mem []byte) { copy(mem, kernel.Bytes(v[:])) }

func apply(loop loops.Loop, a, b, c value) value {
	v := &[4]value{1: a, b, c}
	// Sound because each value has room for the one element that the loop touches.
	loop(unsafe.Pointer(&v[0]), unsafe.Pointer(&v[1]), unsafe.Pointer(&v[2]), unsafe.Pointer(&v[3]), 1)
	return v[0]
}

func at(mem []byte, v kernel.View, size int, index []int) []byte {
	for axis, i := range index {
		v.Offset += i * v.Strides[axis]
	}
	return mem[v.Offset:][:size]
}

func indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(index); {
			more = false
			for axis := 0; axis < len(shape) && !more; axis++ {
				index[axis] = (index[axis] + 1) % shape[axis]
				more = index[axis] > 0
			}
		}
	}
}

func result(p kernel.Program) dtype.DType { return p[len(p)-1].Type }

func evaluate(c *kernel.Call, index []int) value {
	var values [kernel.MaxInstrs]value
	for i, instr := range c.Program {
		var loop loops.Loop
		switch first := instr.Args[0]; instr.Func {
		case kernel.Input:
			values[i] = load(at(c.In[first].Mem, c.In[first].View, instr.Type.Size(), index))
			continue
		case kernel.Constant:
			values[i] = load(c.Scalars[first][:])
			continue
		case kernel.Cast:
			loop = portable.Cast(c.Program[first].Type, instr.Type)
		default:
			loop = portable.Func(instr.Func, c.Program[instr.Args[instr.Func.Arity()-1]].Type)
		}
		values[i] = apply(loop, values[instr.Args[0]], values[instr.Args[1]], values[instr.Args[2]])
	}
	return values[len(c.Program)-1]
}

func naiveMap(c *kernel.Call) {
	for index := range indices(c.Shape) {
		evaluate(c, index).store(at(c.Out.Mem, c.Out.View, result(c.Program).Size(), index))
	}
}

func keptShape(shape []int, axes uint64) []int {
	kept := slices.Clone(shape)
	for axis := range kept {
		if axes>>axis&1 != 0 {
			kept[axis] = 1
		}
	}
	return kept
}

func naiveReduce(r kernel.Reduction, axes uint64, c *kernel.Call) {
	t := result(c.Program)
	identity, index := r.Identity(t), make([]int, len(c.Shape))
	for kept := range indices(keptShape(c.Shape, axes)) {
		sum := load(identity[:])
		for reduced := range indices(keptShape(c.Shape, ^axes)) {
			for axis := range index {
				index[axis] = kept[axis] + reduced[axis]
			}
			sum = apply(portable.Combine(r, t), sum, evaluate(c, index), value{})
		}
		sum.store(at(c.Out.Mem, c.Out.View, t.Size(), kept))
	}
}

// difference returns the first byte of a number in which two memories differ, or -1.
// All NaNs are alike, and so are both zeros unless signed is set.
func difference(t dtype.DType, got, want []byte, signed bool) int {
	part := t.Real()
	float := func(mem []byte) float64 {
		return math.Float64frombits(apply(portable.Cast(part, dtype.Float64), load(mem), value{}, value{})[0])
	}
	for i := 0; i < len(want); i += part.Size() {
		a, b := got[i:][:part.Size()], want[i:][:part.Size()]
		if bytes.Equal(a, b) {
			continue
		}
		if x, y := float(a), float(b); !(math.IsNaN(x) && math.IsNaN(y)) && (signed || x != 0 || y != 0) {
			return i
		}
	}
	return -1
}
