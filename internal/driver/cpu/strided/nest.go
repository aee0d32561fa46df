package strided

import (
	"slices"
	"unsafe"
)

// A nest is a loop over the tiles of strips that have the same outer axes and rows.
type nest struct {
	outer    []axis // only the extents are common to the parts
	rows     int
	tileRows int
	leadRows int // how far prefetching leads
	rowBytes int // of all the parts
	staged   bool
	parts    []part
}

// A part is one strip of a nest.
type part struct {
	dst, src   place // a staged part's dst is its offset in the stage
	outer      []axis
	row        axis
	full, last block // for a whole tile, and for the last of the rows
	staged     bool
	sink       *sink // what to flush once this part is in the stage
}

// tiles returns the number of tiles.
func (n *nest) tiles() int { return count(n.outer) * ceilDiv(n.rows, n.tileRows) }

// A bundle is strips that stay in one nest: all that fill a sink, or one that is copied directly.
type bundle struct {
	strips []*strip
	staged bool
}

// room returns the stage that a tile of b takes. Direct tiles are counted too, to bound a nest's.
func (b bundle) room(rows int) int {
	s := b.strips[0]
	if b.staged {
		return count(s.lanes) * lanePitch(rows*s.row.dst)
	}
	return rows * s.rowBytes()
}

// A planner turns groups of strips into nests.
type planner struct {
	*tuning
	vector bool // the vector routines may be used
	stream bool // the copy bypasses the cache
}

// nests appends the nests that copy a group: one, unless its tile is too large.
func (p planner) nests(nests []nest, group []*strip) []nest {
	bundles := p.bundles(group)
	rows := p.tileRows(group, bundles)
	for len(bundles) > 0 {
		n, room := 1, bundles[0].room(rows)
		for ; n < len(bundles) && room+bundles[n].room(rows) <= stageBytes; n++ {
			room += bundles[n].room(rows)
		}
		nests, bundles = append(nests, p.nest(bundles[:n], rows)), bundles[n:]
	}
	return nests
}

func (p planner) bundles(group []*strip) []bundle {
	var bundles []bundle
	for len(group) > 0 {
		b := bundle{strips: group[:1]}
		if s := group[0]; p.stream && s.run < p.longRun && s.row.n*s.row.dst >= p.stretch {
			if n := filling(group); n > 0 {
				if b = (bundle{group[:n], true}); b.room(1) > stageBytes {
					for i := range n - 1 {
						bundles = append(bundles, bundle{strips: group[i : i+1]})
					}
					group = group[n-1:]
					b = bundle{strips: group[:1]}
				}
			}
		}
		bundles, group = append(bundles, b), group[len(b.strips):]
	}
	return bundles
}

func (p planner) tileRows(group []*strip, bundles []bundle) int {
	rows, rowBytes := 1, 0
	for _, s := range group {
		rows, rowBytes = max(rows, p.wantRows(s)), rowBytes+s.rowBytes()
	}
	tile := p.tile
	if !p.stream && len(group) == 1 && len(group[0].lanes) == 0 {
		tile = p.crossTile // nothing is gained by coming back soon
	}
	rows = max(rows, tile/rowBytes)
	if rows > maxBlock {
		rows -= rows % maxBlock
	}
	if all := group[0].row.n; all < rows+rows/2 {
		rows = all
	}
	for _, b := range bundles {
		for rows > 1 && b.room(rows) > stageBytes {
			rows /= 2
		}
	}
	return rows
}

func (p planner) nest(bundles []bundle, rows int) nest {
	first := bundles[0].strips[0]
	n := nest{outer: first.outer, rows: first.row.n, tileRows: rows}
	used := 0 // of the stage
	for _, b := range bundles {
		var k *sink
		if b.staged {
			k = newSink(b.strips[0], rows, used)
			n.staged, used = true, used+b.room(rows)
		}
		for _, s := range b.strips {
			n.parts = append(n.parts, p.part(s, rows, k))
			n.rowBytes += s.rowBytes()
		}
		n.parts[len(n.parts)-1].sink = k
	}
	if first.run < p.longRun {
		n.leadRows = min(max(rows, p.ahead/n.rowBytes), n.rows)
	}
	return n
}

// part returns the part that copies s to k's stage, or directly if k is nil.
func (p planner) part(s *strip, rows int, k *sink) part {
	t := part{dst: s.dst, src: s.src, outer: s.outer, row: s.row, staged: k != nil}
	lanes := s.lanes
	if k != nil {
		t.dst = place{off: k.stage + s.dst.off - k.dst.off}
		lanes = k.stageAxes(lanes)
	}
	tile := func(rows int) block {
		run, axes := simplify(s.run, slices.Concat(lanes, []axis{{rows, s.row.dst, s.row.src}}, s.cell))
		return newBlock(run, axes, p.vector, p.stream && k == nil && run >= p.stretch)
	}
	t.full = tile(rows)
	if t.last = t.full; s.row.n%rows != 0 {
		t.last = tile(s.row.n % rows)
	}
	return t
}

// run copies the tiles from lo up to hi. The plan has checked that they lie within mems.
func (n *nest) run(mems [][]byte, lo, hi int) {
	var stage unsafe.Pointer
	if n.staged {
		buf := stages.Get().(*[stageBytes]byte)
		defer stages.Put(buf)
		stage = unsafe.Pointer(buf)
	}
	var indices [maxAxes]int
	index := indices[:len(n.outer)]
	across := ceilDiv(n.rows, n.tileRows)
	row := lo % across * n.tileRows
	for i, rest := len(index)-1, lo/across; i >= 0; i-- {
		index[i], rest = rest%n.outer[i].n, rest/n.outer[i].n
	}

	inner := len(index) - 1
	done, sheetDone := 0, 0 // rows copied since row, and the innermost outer index too, were last 0
	for tile := lo; tile < hi; tile++ {
		rows := min(n.tileRows, n.rows-row)
		rowsEnd := row+rows == n.rows
		sheetEnd := rowsEnd && (inner < 0 || index[inner] == n.outer[inner].n-1)
		for i := range n.parts {
			t := &n.parts[i]
			dst, src := row*t.row.dst, row*t.row.src
			for j, a := range t.outer {
				dst, src = dst+index[j]*a.dst, src+index[j]*a.src
			}
			ahead := n.leadRows * t.row.src
			if inner >= 0 && row+n.leadRows >= n.rows {
				ahead += t.outer[inner].src - n.rows*t.row.src
			}
			b := &t.full
			if rowsEnd {
				b = &t.last
			}
			if !t.staged {
				b.copy(address(mems, t.dst, dst), address(mems, t.src, src), ahead)
				continue
			}
			b.copy(unsafe.Add(stage, t.dst.off), address(mems, t.src, src), ahead)
			if k := t.sink; k != nil {
				behind, end := done, rowsEnd
				if k.seamless {
					behind, end = sheetDone, sheetEnd
				}
				k.flush(address(mems, k.dst, dst), stage, rows, behind, end || tile == hi-1)
			}
		}
		row, done, sheetDone = row+rows, done+rows, sheetDone+rows
		if sheetEnd {
			sheetDone = 0
		}
		if rowsEnd {
			row, done = 0, 0
			for j := inner; j >= 0; j-- {
				if index[j]++; index[j] < n.outer[j].n {
					break
				}
				index[j] = 0
			}
		}
	}
}

// address returns the byte off past p.
func address(mems [][]byte, p place, off int) unsafe.Pointer {
	return unsafe.Pointer(&mems[p.mem][p.off+off])
}
