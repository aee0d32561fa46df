package datatype

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/internal/transport"
)

// exactRuns is the most runs, beyond one for each block, that are compared one by one.
const exactRuns = 1 << 16

// Overlaps reports whether the type is known to hold some element twice. It
// misses only overlaps among more than 65,536 regular runs that have room to be apart.
func (t *Type) Overlaps() bool {
	if t.Bytes() == 0 {
		return false
	}
	t.overlapOnce.Do(func() { t.overlaps = t.bytes > t.hi-t.lo || blocksOverlap(t.blocks, t.dtype.Size()) })
	return t.overlaps
}

func blocksOverlap(blocks []transport.Block, itemSize int) bool {
	sorted, count := make([]sortedBlock, len(blocks)), 0
	for i, b := range blocks {
		sorted[i] = sortAxes(b, itemSize)
		crowded, nested := sorted[i].judge()
		if crowded || nested && len(blocks) == 1 {
			return crowded
		}
		count += sorted[i].runs
	}
	if count > len(blocks)+exactRuns {
		return false
	}
	runs := make([]span, 0, count)
	for _, b := range sorted {
		eachOffset(b.offset, b.shape, b.strides, func(offset int) { runs = append(runs, span{offset, offset + b.run}) })
	}
	slices.SortFunc(runs, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	for i := 1; i < len(runs); i++ {
		if runs[i].lo < runs[i-1].hi {
			return true
		}
	}
	return false
}

// A sortedBlock is the bytes of a block, without their order: a run, repeated along axes whose strides ascend from zero.
type sortedBlock struct {
	offset, run, runs int
	shape, strides    []int
}

func sortAxes(b transport.Block, itemSize int) sortedBlock {
	s := sortedBlock{run: itemSize, runs: 1}
	s.offset, _ = b.Span(b.Shape, itemSize)
	axes := make([][2]int, 0, 8)
	for axis, stride := range b.Strides {
		axes = append(axes, [2]int{b.Shape[axis], max(stride, -stride)})
	}
	slices.SortFunc(axes, func(a, b [2]int) int { return cmp.Compare(a[1], b[1]) })
	for _, axis := range axes {
		if n, stride := axis[0], axis[1]; s.runs == 1 && stride == s.run {
			s.run *= n
		} else {
			s.shape, s.strides, s.runs = append(s.shape, n), append(s.strides, stride), s.runs*n
		}
	}
	return s
}

// judge reports whether some axes hold more bytes than they span, which proves
// an overlap, and whether each steps over all those before it, which rules one out.
func (s sortedBlock) judge() (crowded, nested bool) {
	bytes, reach, nested := s.run, s.run, true
	for axis, n := range s.shape {
		nested = nested && s.strides[axis] >= reach
		bytes, reach = bytes*n, reach+(n-1)*s.strides[axis]
		crowded = crowded || bytes > reach
	}
	return crowded, nested
}
