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

// boxes returns the fewest boxes that make up a piece of a box, in order: two for each axis at most.
func (p *plan) boxes(box layout.Box, of piece) (all []layout.Box) {
	if of.lo == 0 && of.hi == box.Size() && of.hi > 0 {
		return []layout.Box{box}
	}
	for at := of.lo; at < of.hi; {
		b := box.Intersect(box)
		// The box spans each fast axis whole while it can, then part of one, then one index of the rest.
		index, size, whole := at, 1, true
		for _, axis := range slices.Backward(p.order) {
			length := box.Hi[axis] - box.Lo[axis]
			first, n := index%length, 1
			if whole {
				n = min(length-first, (of.hi-at)/size)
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
