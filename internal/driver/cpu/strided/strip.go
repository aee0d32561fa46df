package strided

import (
	"math/bits"
	"slices"
)

// A strip is a box whose axes have roles. A tile is a range of the row axis at
// one index of the outer axes, with all of the lanes and the cell.
type strip struct {
	dst, src place
	run      int
	outer    []axis
	lanes    []axis // slow in the destination but fast in the source: each index is written as a stream of its own
	row      axis
	cell     []axis // faster than row in the destination
}

// cellBytes returns how much the strip copies for one row of one lane.
func (s *strip) cellBytes() int { return s.run * count(s.cell) }

// rowBytes returns how much the strip copies for one row.
func (s *strip) rowBytes() int { return s.cellBytes() * count(s.lanes) }

// cellEnd returns the offset in the destination that follows the first cell.
func (s *strip) cellEnd() int {
	end := s.dst.off + s.run
	for _, a := range s.cell {
		end += (a.n - 1) * a.dst
	}
	return end
}

// reach returns the longest step through the source within a tile.
func (s *strip) reach() int { return max(abs(s.row.src), widestSource(s.cell)) }

// crowded reports whether the lanes compete for a few sets of the first-level
// cache, as they do when their stride is near a multiple of a large power of two.
func (s *strip) crowded() bool {
	const sets, ways = 64, 4 // with half of the ways left to the source
	return slices.ContainsFunc(s.lanes, func(a axis) bool {
		var used uint64
		for i := range a.n {
			used |= 1 << (i * a.dst / lineBytes % sets)
		}
		return a.n > ways*bits.OnesCount64(used)
	})
}

// cut appends the strips that make up b.
func (t *tuning) cut(strips []strip, b box) []strip {
	if b.run > t.maxRun {
		whole := b.run / t.maxRun * t.maxRun
		if rest := b; whole < b.run {
			rest.dst.off, rest.src.off, rest.run = b.dst.off+whole, b.src.off+whole, b.run-whole
			strips = t.cut(strips, rest)
		}
		row := axis{whole / t.maxRun, t.maxRun, t.maxRun}
		return append(strips, strip{dst: b.dst, src: b.src, run: t.maxRun, outer: b.axes, row: row})
	}
	s := strip{dst: b.dst, src: b.src, run: b.run, row: axis{1, b.run, b.run}}
	if len(b.axes) == 0 {
		return append(strips, s)
	}
	order := sourceOrder(b.axes)
	crossed := len(order) > 0 && order[0] != len(b.axes)-1
	r := t.rowAxis(b, crossed)
	s.outer, s.row, s.cell = slices.Clone(b.axes[:r]), b.axes[r], b.axes[r+1:]
	if b.run >= t.longRun {
		return append(strips, s)
	}
	return t.cutLanes(strips, s, order)
}

// rowAxis chooses the axis of b to tile. It goes by the destination's strides
// where it can, so that boxes that interleave there choose alike.
func (t *tuning) rowAxis(b box, crossed bool) int {
	const (
		fewRuns  = 16  // too few for a tile, however far apart they lie
		manyRuns = 256 // too many places to read at once
	)
	r := len(b.axes) - 1
	for runs := 1; r > 0; r-- {
		runs *= b.axes[r].n
		limit := t.cell
		switch {
		case crossed && runs > manyRuns:
			limit /= 64
		case crossed:
			limit /= 16
		}
		if b.axes[r-1].dst > limit && (runs > fewRuns || runs*b.run > limit) {
			break
		}
	}
	return r
}

// cutLanes turns outer axes of s into lanes, in the source's order, until a
// tile reads long enough pieces. It appends s, and what the last lane axis leaves over.
func (t *tuning) cutLanes(strips []strip, s strip, order []int) []strip {
	const minLanes, maxLanes = 16, 256
	width := max(s.cellBytes(), min(s.row.dst, t.cell/16), t.crossWrite)
	room := min(t.crossTile/width, maxLanes)
	for _, i := range order {
		if i >= len(s.outer) {
			continue
		}
		a := s.outer[i]
		n := min(a.n, room, max(ceilDiv(t.crossRead, abs(a.src)), minLanes/count(s.lanes)))
		if n < 2 || abs(a.src) >= min(s.reach(), t.longRun) {
			break
		}
		if n < a.n && n > maxBlock {
			n -= n % maxBlock
		}
		if left := a.n % n; left > 0 {
			rest := s
			rest.dst.off += (a.n - left) * a.dst
			rest.src.off += (a.n - left) * a.src
			rest.outer = slices.Clone(s.outer)
			rest.outer[i].n = 1
			rest.lanes = append(slices.Clone(s.lanes), axis{left, a.dst, a.src})
			strips = append(strips, rest.trimmed())
		}
		s.outer[i] = axis{a.n / n, n * a.dst, n * a.src}
		s.lanes = append(s.lanes, axis{n, a.dst, a.src})
		if room /= n; n < a.n {
			break
		}
	}
	return append(strips, s.trimmed())
}

// trimmed drops the outer axes that have one index.
func (s strip) trimmed() strip {
	s.outer = slices.DeleteFunc(s.outer, func(a axis) bool { return a.n == 1 })
	return s
}

// wantRows returns the fewest rows with which a tile of s is copied efficiently.
func (t *tuning) wantRows(s *strip) int {
	least := t.block
	if s.run < lineBytes {
		least *= 3 // the call competes with the runs for the processor, not with waiting for memory
	}
	rows := ceilDiv(least, s.rowBytes())
	if len(s.lanes) > 0 {
		rows = max(rows, ceilDiv(t.crossWrite, s.cellBytes()))
	}
	if step := abs(s.row.src); step > 0 && step < widestSource(s.cell) {
		// The rows are what is contiguous in the source.
		rows = max(rows, min(t.crossRead/step, t.crossTile/s.rowBytes()))
	}
	return rows
}
