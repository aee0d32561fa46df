package datatype

import (
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// A plan copies from memory 1 to memory 0.
type plan struct {
	*strided.Plan
	level isa.Level
}

// Pack copies the type's elements of mem to packed, which they fill. The type must lie within mem.
func (t *Type) Pack(e *cpu.Engine, packed, mem []byte) {
	if lo, hi, ok := t.Run(); ok {
		e.CopyBytes(packed, mem[lo:hi])
		return
	}
	e.Copy(t.cached(&t.pack, e.Level), [][]byte{packed, mem})
}

// Unpack undoes Pack. If packed has fewer elements than the type, it fills the first of them.
func (t *Type) Unpack(e *cpu.Engine, mem, packed []byte) {
	switch lo, _, ok := t.Run(); {
	case ok:
		e.CopyBytes(mem[lo:lo+len(packed)], packed)
	case len(packed) == t.bytes:
		e.Copy(t.cached(&t.unpack, e.Level), [][]byte{mem, packed})
	default:
		size := t.dtype.Size()
		e.Copy(newPlan(e.Level, size, prefix(t.blocks, len(packed)/size), true), [][]byte{mem, packed})
	}
}

// cached returns the plan in slot, which is t.pack or t.unpack.
func (t *Type) cached(slot *atomic.Pointer[plan], level isa.Level) *strided.Plan {
	p := slot.Load()
	if p == nil || p.level != level {
		p = &plan{newPlan(level, t.dtype.Size(), t.blocks, slot == &t.unpack), level}
		slot.Store(p)
	}
	return p.Plan
}

func newPlan(level isa.Level, itemSize int, blocks []transport.Block, unpack bool) *strided.Plan {
	moves, offset := make([]kernel.Move, len(blocks)), 0
	for i, b := range blocks {
		to, from := kernel.Dense(b.Shape, nil, itemSize), b.View
		to.Offset = offset
		offset += elements(b.Shape) * itemSize
		if unpack {
			to, from = from, to
		}
		moves[i] = kernel.Move{Lo: make([]int, len(b.Shape)), Shape: b.Shape, Dst: kernel.Side{Mem: 0, View: to}, Src: kernel.Side{Mem: 1, View: from}}
	}
	return strided.NewPlan(level, itemSize, moves)
}

// prefix returns the blocks of the first n elements, which are fewer than all.
func prefix(blocks []transport.Block, n int) (first []transport.Block) {
	for ; n >= elements(blocks[0].Shape); blocks = blocks[1:] {
		first, n = append(first, blocks[0]), n-elements(blocks[0].Shape)
	}
	// Of the block that is cut, take whole rows, then whole rows of the next row, and so on.
	for b := blocks[0]; n > 0; b.Shape, b.Strides = b.Shape[1:], b.Strides[1:] {
		row := elements(b.Shape[1:])
		rows := n / row
		first = append(first, transport.Block{Shape: append([]int{rows}, b.Shape[1:]...), View: b.View})
		n, b.Offset = n-rows*row, b.Offset+rows*b.Strides[0]
	}
	return first
}

func elements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
