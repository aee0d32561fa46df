package nd

import (
	"cmp"
	"slices"
	"sort"
)

// An indexMap says, along one axis, which index of a source each index of a destination is copied from.
// Its stretches are in the order of their starts and of their ends, and may leave indices out.
type indexMap []stretch

// A stretch takes index to + t*pitch + i from index from + t*advance + i*step,
// for i below n and t below times. Neither is zero, and pitch is at least n.
type stretch struct {
	to, from              int
	n, step               int
	times, pitch, advance int
}

// with appends a stretch that is not repeated, unless it is empty.
func (m indexMap) with(to, from, n, step int) indexMap {
	if n == 0 {
		return m
	}
	return append(m, stretch{to: to, from: from, n: n, step: step, times: 1, pitch: n})
}

// identityMaps returns the maps that copy all of a shape to the same place.
func identityMaps(shape []int) []indexMap {
	maps := make([]indexMap, len(shape))
	for axis, n := range shape {
		maps[axis] = maps[axis].with(0, 0, n, 1)
	}
	return maps
}

// repeated returns the map that repeats m, which is one period that starts at index 0, so as to cover
// the indices below length. Index 0 of m falls on origin, and on every index a multiple of the period from it.
func (m indexMap) repeated(period, origin, length int) indexMap {
	start := origin%period - period
	for i := range m {
		m[i].to += start
		m[i].times, m[i].pitch = (length-start)/period+1, period
	}
	return m
}

// within returns the stretches of m cut down to the destination's indices from lo up to hi.
func (m indexMap) within(lo, hi int) (part []stretch) {
	first := sort.Search(len(m), func(i int) bool { return m[i].to+(m[i].times-1)*m[i].pitch+m[i].n > lo })
	for _, s := range m[first:] {
		if s.to >= hi || lo == hi {
			break
		}
		t := 0
		if lo >= s.to+s.n {
			t = (lo-s.to-s.n)/s.pitch + 1
		}
		for t < s.times && s.to+t*s.pitch < hi {
			cut, start := s, s.to+t*s.pitch
			skip := max(0, lo-start)
			cut.to, cut.from = start+skip, s.from+t*s.advance+skip*s.step
			if cut.n, cut.times = min(s.n, hi-start)-skip, 1; cut.n == s.n {
				cut.times = min(s.times-t, (hi-s.n-start)/s.pitch+1)
			}
			part = append(part, cut)
			t += cut.times
		}
	}
	return part
}

// An interval is the indices from lo up to hi.
type interval struct{ lo, hi int }

// sources returns the smallest interval that holds the indices that s reads.
func (s stretch) sources() interval {
	inner, outer := (s.n-1)*s.step, (s.times-1)*s.advance
	return interval{s.from + min(inner, 0) + min(outer, 0), s.from + max(inner, 0) + max(outer, 0) + 1}
}

// sourceIntervals returns an interval that holds all that some stretches read, and an empty one.
// If most of that would be one gap, as when they wrap around an end, it returns the two beside the gap.
func sourceIntervals(stretches []stretch) (both [2]interval) {
	if len(stretches) == 0 {
		return both
	}
	read := make([]interval, len(stretches))
	for i, s := range stretches {
		read[i] = s.sources()
	}
	slices.SortFunc(read, func(a, b interval) int { return cmp.Compare(a.lo, b.lo) })
	all, gap := read[0], interval{}
	for _, next := range read[1:] {
		if next.lo-all.hi > gap.hi-gap.lo {
			gap = interval{all.hi, next.lo}
		}
		all.hi = max(all.hi, next.hi)
	}
	if 2*(gap.hi-gap.lo) > all.hi-all.lo {
		return [2]interval{{all.lo, gap.lo}, {gap.hi, all.hi}}
	}
	return [2]interval{all}
}
