package strided

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
)

// An axis has n indices, dst and src bytes apart on the two sides.
type axis struct{ n, dst, src int }

// A place is a byte of one of the memories.
type place struct{ mem, off int }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.mem, q.mem), cmp.Compare(p.off, q.off))
}

// A box copies run contiguous bytes at every index of its axes. These go
// forwards through the destination, and the slowest there comes first.
type box struct {
	dst, src place
	run      int
	axes     []axis
}

// newBox returns the box of a move that is not empty.
func newBox(m *kernel.Move, itemSize int) box {
	b := box{dst: place{m.Dst.Mem, m.Dst.Offset}, src: place{m.Src.Mem, m.Src.Offset}}
	axes := make([]axis, len(m.Shape))
	for i, n := range m.Shape {
		axes[i] = axis{n, m.Dst.Strides[i], m.Src.Strides[i]}
		if axes[i].dst < 0 {
			axes[i] = axes[i].reverse(&b.dst.off, &b.src.off)
		}
	}
	b.run, b.axes = simplify(itemSize, axes)
	return b
}

// reverse returns a as seen from its other end, and moves the offsets there.
func (a axis) reverse(dst, src *int) axis {
	*dst += (a.n - 1) * a.dst
	*src += (a.n - 1) * a.src
	return axis{a.n, -a.dst, -a.src}
}

// simplify sorts axes in place, and merges those that continue the run or each other.
func simplify(run int, axes []axis) (int, []axis) {
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(b.dst, a.dst) })
	merged := axes[:0]
	for _, a := range axes {
		switch i := len(merged) - 1; {
		case a.n == 1:
		case i >= 0 && merged[i].dst == a.n*a.dst && merged[i].src == a.n*a.src:
			merged[i] = axis{merged[i].n * a.n, a.dst, a.src}
		default:
			merged = append(merged, a)
		}
	}
	if i := len(merged) - 1; i >= 0 && merged[i].dst == run && merged[i].src == run {
		return run * merged[i].n, merged[:i]
	}
	return run, merged
}

// count returns the number of indices of axes.
func count(axes []axis) int {
	n := 1
	for _, a := range axes {
		n *= a.n
	}
	return n
}

// sourceOrder returns the positions of the axes that move through the source, the fastest there first.
func sourceOrder(axes []axis) []int {
	var order []int
	for i, a := range axes {
		if a.src != 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(abs(axes[i].src), abs(axes[j].src)) })
	return order
}

// widestSource returns the longest step that one of axes takes through the source.
func widestSource(axes []axis) int {
	step := 0
	for _, a := range axes {
		step = max(step, abs(a.src))
	}
	return step
}

func abs(x int) int { return max(x, -x) }

func ceilDiv(x, y int) int { return (x + y - 1) / y }
