package strided

import "slices"

const (
	window     = 16 // bytes that one shuffle instruction rearranges
	maxWindows = 4
)

// A shuffle builds up to 16 dense bytes of the destination from a few windows
// of the source. It serves short runs that are reversed, a few bytes apart, or
// interleaved from a few rows. The assembly reads these fields by name.
type shuffle struct {
	offsets [maxWindows]int          // of each window in the source
	masks   [maxWindows][window]byte // which byte of the window each byte of the result is; 0x80 for none
}

// shuffleBlock serves a dense destination whose cells, each one run or one
// short row of runs, lie close together in the source.
func shuffleBlock(run int, axes []axis) (block, bool) {
	const worthwhile = 128 // runs; fewer do not pay for the masks
	outer, step := pop(axes)
	cell := axis{n: 1}
	if n := len(outer); n > 0 && step.n*run <= window && outer[n-1].dst == step.n*run {
		cell = step
		outer, step = pop(outer)
	}
	cells := window / (cell.n * run) // for each shuffle
	if cells*cell.n < 2 || step.src == 0 || count(axes) < worthwhile {
		return block{}, false
	}
	var s *shuffle
	var windows int
	for ; cells > 0; cells-- {
		if s, windows = newShuffle(run, axis{cells, step.dst, step.src}, cell); s != nil {
			break
		}
	}
	if s == nil || windows >= cells*cell.n {
		return block{}, false
	}

	// A shuffle reads and writes whole windows. What it takes in excess belongs
	// to the cells that follow, so the last few must be left to a plain routine.
	spare := max(ceilDiv(window-cells*step.dst, step.dst), ceilDiv(s.excess(windows, run, cells, step, cell), abs(step.src)))
	turns := (step.n - spare) / cells
	if turns < 2 {
		return block{}, false
	}
	var rest *block
	if done := turns * cells; done < step.n {
		restRun, restAxes := simplify(run, append(slices.Clone(outer), axis{step.n - done, step.dst, step.src}, cell))
		b := runBlock(vectorRoutine(restRun), restRun, restAxes)
		b.dst, b.src = done*step.dst, done*step.src
		rest = &b
	}
	outer, a := pop(outer)
	p := newPlane(run, a, axis{turns, cells * step.dst, cells * step.src})
	p.shuffle = s
	return block{routine: shuffleRoutine(windows), plane: p, outer: outer, rest: rest}, true
}

// newShuffle returns the shuffle that gathers the runs along two axes, and its
// number of windows, or nil if it needs too many. Each window starts at a byte
// that it needs, and extends the way that step goes.
func newShuffle(run int, step, cell axis) (*shuffle, int) {
	from := make([]int, 0, window) // the source of each byte of the result
	for i := range step.n {
		for j := range cell.n {
			for k := range run {
				from = append(from, i*step.src+j*cell.src+k)
			}
		}
	}
	var s shuffle
	left := slices.Clone(from)
	windows := 0
	for ; len(left) > 0; windows++ {
		if windows == maxWindows {
			return nil, 0
		}
		lo := slices.Min(left)
		if step.src < 0 {
			lo = slices.Max(left) - (window - 1)
		}
		inside := func(off int) bool { return lo <= off && off < lo+window }
		s.offsets[windows] = lo
		for i := range window {
			s.masks[windows][i] = 0x80
			if i < len(from) && inside(from[i]) {
				s.masks[windows][i] = byte(from[i] - lo)
			}
		}
		left = slices.DeleteFunc(left, inside)
	}
	return &s, windows
}

// excess returns how far the windows go past the bytes that they need, the way that step goes.
func (s *shuffle) excess(windows, run, cells int, step, cell axis) int {
	last, reach := s.offsets[windows-1], (cell.n-1)*cell.src
	if step.src < 0 {
		return (cells-1)*step.src + min(reach, 0) - last
	}
	return last + window - ((cells-1)*step.src + max(reach, 0) + run)
}
