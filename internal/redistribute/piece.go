package redistribute

import (
	"math/bits"
	"slices"

	"github.com/strewn-go/strewn/layout"
)

// A piece is a range of a box's elements, counted in the plan's order.
type piece struct{ lo, hi int }

// cut returns the piece of a box that moves in one of so many rounds. It ends
// on whole rows where that leaves the pieces nearly equal, so that it makes few boxes.
func (p *plan) cut(box layout.Box, round, rounds int) piece {
	size, unit := box.Size(), 1
	for _, axis := range slices.Backward(p.order) {
		row := unit * (box.Hi[axis] - box.Lo[axis])
		if row == 0 || row > size/rounds/4 {
			break
		}
		unit = row
	}
	start := func(round int) int {
		hi, lo := bits.Mul64(uint64(size/unit), uint64(round))
		units, _ := bits.Div64(hi, lo, uint64(rounds))
		return int(units) * unit
	}
	return piece{start(round), start(round + 1)}
}

func (p *plan) boxes(box layout.Box, of piece) []layout.Box { return Boxes(box, p.order, of.lo, of.hi) }

// Boxes returns the fewest boxes that make up the elements of a box from lo up to hi, counted
// with its axes in the given order. They come in that order too, and are two for each axis at most.
func Boxes(box layout.Box, order []int, lo, hi int) (all []layout.Box) {
	if lo == 0 && hi == box.Size() && hi > 0 {
		return []layout.Box{box}
	}
	for at := lo; at < hi; {
		b := box.Intersect(box)
		// The box spans each fast axis whole while it can, then part of one, then one index of the rest.
		index, size, whole := at, 1, true
		for _, axis := range slices.Backward(order) {
			length := box.Hi[axis] - box.Lo[axis]
			first, n := index%length, 1
			if whole {
				n = min(length-first, (hi-at)/size)
			}
			b.Lo[axis] += first
			b.Hi[axis] = b.Lo[axis] + n
			index, size, whole = index/length, size*n, whole && n == length
		}
		all = append(all, b)
		at += size
	}
	return all
}
