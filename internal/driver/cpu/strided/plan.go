// Package strided copies boxes of elements between strided views.
package strided

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

const taskBytes = 512 << 10

type axis struct{ n, dst, src int }

type piece struct {
	dstMem, srcMem, dst, src, run int
	axes                          []axis
}

// A Plan is the geometry of a copy. It is immutable, and may be run many times at once.
type Plan struct {
	bytes int
	tasks []piece
}

// NewPlan plans the moves, whose elements have itemSize bytes.
func NewPlan(level isa.Level, itemSize int, moves []kernel.Move) *Plan {
	p := new(Plan)
	for _, m := range moves {
		if slices.Contains(m.Shape, 0) {
			continue
		}
		c := piece{m.Dst.Mem, m.Src.Mem, m.Dst.Offset, m.Src.Offset, itemSize, nil}
		for i, n := range m.Shape {
			if n > 1 {
				c.axes = append(c.axes, axis{n, m.Dst.Strides[i], m.Src.Strides[i]})
			}
		}
		slices.SortFunc(c.axes, func(a, b axis) int { return cmp.Compare(b.dst, a.dst) })
		p.add(c)
	}
	return p
}

func (p *Plan) add(c piece) {
	size := c.run
	for _, a := range c.axes {
		size *= a.n
	}
	if size > taskBytes {
		i := slices.IndexFunc(c.axes, func(a axis) bool { return a.n > 1 })
		a, d := c.axes[i], c
		d.axes = slices.Clone(c.axes)
		half := a.n / 2
		c.axes[i].n, d.axes[i].n = half, a.n-half
		d.dst, d.src = d.dst+half*a.dst, d.src+half*a.src
		p.add(c)
		p.add(d)
		return
	}
	for len(c.axes) > 0 {
		a := c.axes[len(c.axes)-1]
		if a.dst != c.run || a.src != c.run {
			break
		}
		c.run, c.axes = c.run*a.n, c.axes[:len(c.axes)-1]
	}
	p.bytes += size
	p.tasks = append(p.tasks, c)
}

// Bytes returns how many bytes the plan copies.
func (p *Plan) Bytes() int { return p.bytes }

// Tasks returns the number of independent pieces of the plan.
func (p *Plan) Tasks() int { return len(p.tasks) }

// Run copies one piece.
func (p *Plan) Run(mems [][]byte, task int) {
	c := &p.tasks[task]
	walk(mems[c.dstMem], mems[c.srcMem], c.dst, c.src, c.run, c.axes)
}

func walk(dst, src []byte, d, s, run int, axes []axis) {
	if len(axes) == 0 {
		copy(dst[d:d+run], src[s:s+run])
		return
	}
	for i := range axes[0].n {
		walk(dst, src, d+i*axes[0].dst, s+i*axes[0].src, run, axes[1:])
	}
}

// Copy copies src to dst, which must not overlap it.
func Copy(level isa.Level, dst, src []byte) { copy(dst, src) }
