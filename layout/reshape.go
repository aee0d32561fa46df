package layout

import "slices"

// Reshape returns the layout of another shape of the same size in which every
// element, counted in C order, stays on its ranks. It reports false if there is
// none, because some rank's elements would not be a cell of a grid over that shape.
func (l *Layout) Reshape(shape []int) (*Layout, bool) {
	if checkShape(shape, l.ranks) != nil || Whole(shape).Size() != l.Size() {
		return nil, false
	}
	if l.replicated {
		return build(slices.Clone(shape), l.ranks, func(int, Box) {}), true
	}
	ok := len(shape) > 0 // a box of no axes cannot be empty
	reshaped := build(slices.Clone(shape), l.ranks, func(rank int, to Box) {
		from := l.box(rank)
		if from.Empty() {
			clear(to.Hi)
			return
		}
		// The only box that could do runs from the same first element to the same last.
		first, last := 0, 0
		for axis, n := range l.shape {
			first, last = first*n+from.Lo[axis], last*n+from.Hi[axis]-1
		}
		for axis, n := range slices.Backward(shape) {
			to.Lo[axis], to.Hi[axis] = first%n, last%n+1
			first, last = first/n, last/n
		}
		ok = ok && slices.Equal(from.progressions(l.shape), to.progressions(shape))
	})
	if !ok || reshaped.checkGrid() != nil {
		return nil, false
	}
	return reshaped, true
}

// A progression is n elements that lie a stride apart in C order.
type progression struct{ n, stride int }

// progressions describes where a box's elements lie from its first, as the
// fewest nested progressions. That is the same for the same elements in any shape.
func (b Box) progressions(shape []int) (all []progression) {
	stride := 1
	for axis, length := range slices.Backward(shape) {
		switch n, inner := b.Hi[axis]-b.Lo[axis], len(all)-1; {
		case n == 1:
		case inner >= 0 && all[inner].n*all[inner].stride == stride:
			all[inner].n *= n
		default:
			all = append(all, progression{n, stride})
		}
		stride *= length
	}
	return all
}

// Largest returns the most elements that any rank holds.
func (l *Layout) Largest() (size int) {
	for rank := range l.ranks {
		size = max(size, l.box(rank).Size())
	}
	return size
}
