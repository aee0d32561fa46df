package layout

import (
	"fmt"
	"slices"

	"github.com/strewn-go/strewn/internal/text"
)

// Transpose returns the layout whose axis i is axis axes[i] of l. Every element stays on its ranks.
//
// It also adds and drops axes of length one: an entry of -1 makes a new one,
// and one that axes does not name is dropped. To drop the last axis of all, l
// must be replicated, for a box of no axes cannot be empty.
func (l *Layout) Transpose(axes ...int) *Layout {
	shape := slices.Repeat([]int{1}, len(axes))
	named := make([]bool, len(l.shape))
	for i, axis := range axes {
		if axis == -1 {
			continue
		}
		if named[axis] {
			panic(fmt.Sprintf("layout: axis %d is repeated in %s", axis, text.Tuple(axes)))
		}
		shape[i], named[axis] = l.shape[axis], true
	}
	for axis, n := range l.shape {
		if !named[axis] && (n != 1 || len(axes) == 0 && !l.replicated) {
			panic(fmt.Sprintf("layout: cannot drop axis %d of %v", axis, l))
		}
	}
	return l.derive(shape, func(from, to Box) {
		for i, axis := range axes {
			if axis != -1 {
				to.Lo[i], to.Hi[i] = from.Lo[axis], from.Hi[axis]
			}
		}
	})
}

// Slice returns the layout of n indices along an axis, from start on and step
// apart. The step may be negative. Every element stays on its ranks.
func (l *Layout) Slice(axis, start, step, n int) *Layout {
	length := l.shape[axis]
	if n == 1 && step != 0 {
		step = 1 // so that a huge one cannot overflow
	}
	if step == 0 || n < 0 || n > 0 && (start < 0 || start >= length ||
		step > 0 && n-1 > (length-1-start)/step || step < 0 && n-1 > -(start/step)) {
		panic(fmt.Sprintf("layout: %d indices from %d in steps of %d are not within %d", n, start, step, length))
	}
	// before counts the chosen indices that come before a cut between indices at-1 and at.
	before := func(at int) int {
		distance := at - start
		if step < 0 {
			distance = start - at + 1
		}
		if n == 0 || distance <= 0 {
			return 0
		}
		return min(n, (distance-1)/max(step, -step)+1)
	}
	shape := l.Shape()
	shape[axis] = n
	return l.derive(shape, func(from, to Box) {
		copy(to.Lo, from.Lo)
		copy(to.Hi, from.Hi)
		a, b := before(from.Lo[axis]), before(from.Hi[axis])
		to.Lo[axis], to.Hi[axis] = min(a, b), max(a, b)
	})
}

// Project returns the layout of shape that follows l as broadcasting does.
// The two shapes are aligned at their last axes. Along an axis where they
// agree, each rank holds what it holds in l. Along any other, a rank that
// holds anything holds it all.
//
// So projecting an operand's layout onto a result's shape says where the result
// can be computed, and projecting that back says what each rank needs.
func (l *Layout) Project(shape []int) (*Layout, error) {
	if slices.Equal(shape, l.shape) {
		return l, nil
	}
	if err := checkShape(shape, l.ranks); err != nil {
		return nil, err
	}
	if l.Size() == 0 || len(shape) == 0 {
		return Balanced(shape, l.ranks)
	}
	shift := len(l.shape) - len(shape)
	return l.derive(slices.Clone(shape), func(from, to Box) {
		for axis, n := range shape {
			if old := axis + shift; old >= 0 && l.shape[old] == n {
				to.Lo[axis], to.Hi[axis] = from.Lo[old], from.Hi[old]
			}
		}
	}), nil
}

// derive builds a layout of shape box by box. A rank that holds nothing in l holds nothing there.
func (l *Layout) derive(shape []int, fill func(from, to Box)) *Layout {
	return build(shape, l.ranks, func(rank int, to Box) {
		from := l.box(rank)
		fill(from, to)
		if from.Empty() && !to.Empty() {
			copy(to.Hi, to.Lo)
		}
	})
}
