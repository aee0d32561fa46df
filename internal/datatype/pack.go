package datatype

import (
	"slices"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

const (
	// manyRuns is the least number of runs, with no strides between them, that are copied by a plain loop.
	// A plan gains nothing on them, and its cost for each is many times a short copy's.
	manyRuns = 16
	// runTaskBytes is about how much of such a list one task copies.
	runTaskBytes = 128 << 10
)

// A plan copies between a type's memory and its packed elements, in one direction.
type plan struct {
	level   isa.Level
	unpacks bool
	strided *strided.Plan // from memory 1 to memory 0; nil for a list of runs
	tasks   []runList
}

// A span is the bytes from lo up to hi.
type span struct{ lo, hi int }

// A runList is runs of bytes that lie side by side once packed, from start on.
type runList struct {
	start int
	runs  []span
}

func (p *plan) run(e *cpu.Engine, dst, src []byte) {
	if p.strided != nil {
		e.Copy(p.strided, [][]byte{dst, src})
		return
	}
	e.For(len(p.tasks), func(task int) {
		at := p.tasks[task].start
		for _, r := range p.tasks[task].runs {
			if p.unpacks {
				at += copy(dst[r.lo:r.hi], src[at:])
			} else {
				at += copy(dst[at:], src[r.lo:r.hi])
			}
		}
	})
}

// Pack copies the type's elements of mem to packed, which they fill. The type must lie within mem.
func (t *Type) Pack(e *cpu.Engine, packed, mem []byte) {
	if lo, hi, ok := t.Run(); ok {
		e.CopyBytes(packed, mem[lo:hi])
		return
	}
	t.cached(&t.pack, e.Level).run(e, packed, mem)
}

// Unpack undoes Pack. If packed has fewer elements than the type, it fills the first of them.
func (t *Type) Unpack(e *cpu.Engine, mem, packed []byte) {
	switch lo, _, ok := t.Run(); {
	case ok:
		e.CopyBytes(mem[lo:lo+len(packed)], packed)
	case len(packed) == t.bytes:
		t.cached(&t.unpack, e.Level).run(e, mem, packed)
	default:
		size := t.dtype.Size()
		newPlan(e.Level, size, t.part(0, len(packed)/size), true).run(e, mem, packed)
	}
}

// cached returns the plan in slot, which is t.pack or t.unpack.
func (t *Type) cached(slot *atomic.Pointer[plan], level isa.Level) *plan {
	p := slot.Load()
	if p == nil || p.level != level {
		p = newPlan(level, t.dtype.Size(), t.blocks, slot == &t.unpack)
		slot.Store(p)
	}
	return p
}

func newPlan(level isa.Level, itemSize int, blocks []transport.Block, unpack bool) *plan {
	p := &plan{level: level, unpacks: unpack}
	needsPlan := func(b transport.Block) bool { n := runOf(b, itemSize); return n == 0 || n*itemSize > runTaskBytes }
	if len(blocks) >= manyRuns && !slices.ContainsFunc(blocks, needsPlan) {
		p.tasks = listRuns(blocks, itemSize)
	} else {
		p.strided = strided.NewPlan(level, itemSize, movesOf(blocks, itemSize, unpack))
	}
	return p
}

func listRuns(blocks []transport.Block, itemSize int) (tasks []runList) {
	at := 0
	for _, b := range blocks {
		if len(tasks) == 0 || at-tasks[len(tasks)-1].start >= runTaskBytes {
			tasks = append(tasks, runList{start: at})
		}
		last, n := &tasks[len(tasks)-1], runOf(b, itemSize)*itemSize
		last.runs = append(last.runs, span{b.Offset, b.Offset + n})
		at += n
	}
	return tasks
}

func movesOf(blocks []transport.Block, itemSize int, unpack bool) []kernel.Move {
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
	return moves
}

func elements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
