package nd

import (
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/layout"
)

// maxParts is the most arrays into which one is cut.
const maxParts = 1 << 20

// Split cuts a into views along axis 0, or the one that [Axis] names: into a
// number of equal parts, or before each of a list of indices. No element moves.
func Split[I Ints](a *Array, at I, opts ...Option) []*Array {
	const op = "nd.Split"
	return splitAlong(op, a, at, a.axisToCut(op, opts), true)
}

// ArraySplit is [Split] for a number of parts that need not divide the axis. The first parts are then one longer.
func ArraySplit[I Ints](a *Array, at I, opts ...Option) []*Array {
	const op = "nd.ArraySplit"
	return splitAlong(op, a, at, a.axisToCut(op, opts), false)
}

// VSplit is [Split] along axis 0 of an array that has two or more.
func VSplit[I Ints](a *Array, at I) []*Array {
	const op = "nd.VSplit"
	a.checkNDim(op, 2)
	return splitAlong(op, a, at, 0, true)
}

// HSplit is [Split] along axis 1, or along a vector.
func HSplit[I Ints](a *Array, at I) []*Array {
	const op = "nd.HSplit"
	a.checkNDim(op, 1)
	return splitAlong(op, a, at, min(1, len(a.shape)-1), true)
}

// DSplit is [Split] along axis 2.
func DSplit[I Ints](a *Array, at I) []*Array {
	const op = "nd.DSplit"
	a.checkNDim(op, 3)
	return splitAlong(op, a, at, 2, true)
}

func (a *Array) axisToCut(op string, opts []Option) int {
	a.checkNDim(op, 1)
	axis, _ := gather(op, axisTopic, opts).chosenAxis(op, len(a.shape))
	return axis
}

func splitAlong[I Ints](op string, a *Array, at I, axis int, equal bool) []*Array {
	length, cuts := a.shape[axis], listOf(at)
	if count, ok := any(at).(int); ok {
		if count < 1 || count > maxParts {
			fault.Panicf(op, "the number of parts must be from 1 to %d, not %d", maxParts, count)
		}
		if equal && length%count != 0 {
			fault.Panicf(op, "axis %d of shape %s does not divide into %d equal parts", axis, text.Tuple(a.shape), count)
		}
		cuts = make([]int, count-1)
		for i := range cuts {
			_, cuts[i] = layout.Share(length, count, i)
		}
	}
	parts, lo := make([]*Array, len(cuts)+1), 0
	for i := range parts {
		hi := length
		if i < len(cuts) {
			hi = cuts[i]
		}
		start, _, n := Range(lo, hi).resolve(op, length)
		parts[i], lo = a.slice(axis, start, 1, n), hi
	}
	return parts
}

// Unstack returns a view for each index along axis 0, or the one that [Axis] names.
// For a vector it gives copies of the elements instead, on every rank, as [Array.At] does.
func Unstack(a *Array, opts ...Option) []*Array {
	const op = "nd.Unstack"
	defer a.enter(op).leave()
	axis := a.axisToCut(op, opts)
	if a.shape[axis] > maxParts {
		fault.Panicf(op, "axis %d of shape %s is longer than the limit of %d parts", axis, text.Tuple(a.shape), maxParts)
	}
	if len(a.shape) == 1 {
		a = a.copyTo(replicated(a.shape, a.job.Size()), nil)
		defer a.storage.consume(op)
	}
	parts, others := make([]*Array, a.shape[axis]), a.otherAxes([]int{axis})
	for i := range parts {
		if parts[i] = a.slice(axis, i, 1, 1).rearrange(others); len(others) == 0 {
			parts[i] = parts[i].copyTo(parts[i].layout, nil)
		}
	}
	return parts
}
