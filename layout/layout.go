package layout

import (
	"fmt"
	"slices"
	"sync"

	"github.com/strewn-go/strewn/internal/text"
)

// A Layout is a shape and the box of it that each rank holds.
type Layout struct {
	shape      []int
	ranks      int
	bounds     []int // the corners of each rank's box in turn
	replicated bool
	digest     uint64

	findPrimaries sync.Once
	primaries     []int
}

// build makes a layout of shape, which it keeps. Fill is given each rank's box, whole at first.
func build(shape []int, ranks int, fill func(rank int, b Box)) *Layout {
	l := &Layout{shape: shape, ranks: ranks, bounds: make([]int, 2*len(shape)*ranks), replicated: true}
	size := l.Size()
	l.digest = mix(uint64(ranks), shape)
	for rank := range ranks {
		b := l.box(rank)
		copy(b.Hi, shape)
		fill(rank, b)
		l.replicated = l.replicated && b.Size() == size
		if !b.Empty() {
			l.digest = mix(mix(l.digest+uint64(rank), b.Lo), b.Hi)
		}
	}
	return l
}

func mix(h uint64, values []int) uint64 {
	for _, v := range values {
		h = (h ^ uint64(v)) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return h
}

// box returns a rank's box without copying it.
func (l *Layout) box(rank int) Box {
	if rank < 0 || rank >= l.ranks {
		panic(fmt.Sprintf("layout: no rank %d among %d", rank, l.ranks))
	}
	n := 2 * len(l.shape)
	return boxOver(l.bounds[rank*n : (rank+1)*n])
}

// Box returns a copy of the box that a rank holds.
func (l *Layout) Box(rank int) Box {
	held, b := l.box(rank), newBox(len(l.shape))
	copy(b.Lo, held.Lo)
	copy(b.Hi, held.Hi)
	return b
}

// Shape returns a copy of the whole array's shape.
func (l *Layout) Shape() []int { return slices.Clone(l.shape) }

// NDim returns the number of axes.
func (l *Layout) NDim() int { return len(l.shape) }

// Size returns the number of elements in the whole array.
func (l *Layout) Size() int {
	size := 1
	for _, n := range l.shape {
		size *= n
	}
	return size
}

// Ranks returns the number of ranks, counting those whose box is empty.
func (l *Layout) Ranks() int { return l.ranks }

// IsReplicated reports whether every rank holds every element.
func (l *Layout) IsReplicated() bool { return l.replicated }

// SplitAxes returns the axes along which the boxes cut the array. There are
// none if the ranks that hold anything hold everything.
func (l *Layout) SplitAxes() []int {
	var axes []int
	for rank := range l.ranks {
		if b := l.box(rank); !b.Empty() { // in a grid, one cell tells
			for axis, n := range l.shape {
				if b.Hi[axis]-b.Lo[axis] < n {
					axes = append(axes, axis)
				}
			}
			break
		}
	}
	return axes
}

// Primary returns the lowest rank that holds the same box as the given one.
// Counting only the ranks that are their own primary counts each element once.
func (l *Layout) Primary(rank int) int {
	l.findPrimaries.Do(func() {
		l.primaries = make([]int, l.ranks)
		first := make(map[int]int) // by the flat index of a box's corner, which identifies a cell
		for r := range l.ranks {
			corner := -1
			if b := l.box(r); !b.Empty() {
				corner = 0
				for axis, n := range l.shape {
					corner = corner*n + b.Lo[axis]
				}
			}
			if _, seen := first[corner]; !seen {
				first[corner] = r
			}
			l.primaries[r] = first[corner]
		}
	})
	return l.primaries[rank]
}

// Covers reports whether each rank holds in l all that it holds in other, so
// that going from l to other moves nothing between ranks.
func (l *Layout) Covers(other *Layout) bool {
	if l == other {
		return true
	}
	if l.ranks != other.ranks || !slices.Equal(l.shape, other.shape) {
		return false
	}
	for rank := 0; rank < l.ranks && !l.replicated; rank++ {
		if !l.box(rank).Contains(other.box(rank)) {
			return false
		}
	}
	return true
}

// Equal reports whether two layouts give each rank the same elements.
func (l *Layout) Equal(other *Layout) bool {
	return l.digest == other.digest && l.Covers(other) && other.Covers(l)
}

// Digest returns a hash that equal layouts share, in every process that runs the same binary.
func (l *Layout) Digest() uint64 { return l.digest }

// String describes the layout in a few words, such as "(7, 5) split along axis 0 over 4 ranks".
func (l *Layout) String() string {
	shape, ranks := text.Tuple(l.shape), text.Count(l.ranks, "rank")
	switch axes := l.SplitAxes(); {
	case l.ranks == 1:
		return fmt.Sprintf("%s on %s", shape, ranks)
	case l.replicated:
		return fmt.Sprintf("%s replicated on %s", shape, ranks)
	case len(axes) == 0:
		return fmt.Sprintf("%s whole on some of %s", shape, ranks)
	case len(axes) == 1:
		return fmt.Sprintf("%s split along axis %d over %s", shape, axes[0], ranks)
	default:
		return fmt.Sprintf("%s split along axes %s over %s", shape, text.Tuple(axes), ranks)
	}
}
