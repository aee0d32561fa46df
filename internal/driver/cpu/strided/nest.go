package strided

import "unsafe"

// A nest is a loop over the tiles of strips that have the same outer axes and rows.
type nest struct {
	outer    []axis // only the extents are common to the parts
	rows     int
	tileRows int
	leadRows int  // how far prefetching leads
	rowBytes int  // of all the parts
	staged   bool // some part needs the stage
	parts    []part
}

// A route is how a part reaches the destination.
type route uint8

const (
	direct  route = iota
	staged        // it is copied to the stage, and its sink flushes that
	spliced       // its origin is put in the stage, and its sink reads from there
)

// A part is one strip of a nest.
type part struct {
	dst, src   place // unless the route is direct, dst is an offset in the stage
	outer      []axis
	row        axis
	full, last block // for a whole tile, and for the last of the rows
	route      route
	sink       *sink // what to flush once this part is in the stage
}

// tiles returns the number of tiles.
func (n *nest) tiles() int { return count(n.outer) * ceilDiv(n.rows, n.tileRows) }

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
	// A sheet is all the rows along the innermost outer axis. These count the
	// rows that this call has copied at the current index, and in the current sheet.
	done, sheetDone := 0, 0
	for tile := lo; tile < hi; tile++ {
		rows := min(n.tileRows, n.rows-row)
		rowsEnd := row+rows == n.rows
		sheetEnd := rowsEnd && (inner < 0 || index[inner] == n.outer[inner].n-1)
		for i := range n.parts {
			t := &n.parts[i]
			dst, src := t.offsets(index, row)
			ahead := n.leadRows * t.row.src
			if inner >= 0 && row+n.leadRows >= n.rows {
				ahead += t.outer[inner].src - n.rows*t.row.src
			}
			b := &t.full
			if rowsEnd {
				b = &t.last
			}
			// Sound because the planner gave each part its own room in the stage.
			switch from := address(mems, t.src, src); t.route {
			case direct:
				b.copy(address(mems, t.dst, dst), from, ahead)
			case staged:
				b.copy(unsafe.Add(stage, t.dst.off), from, ahead)
			case spliced:
				*(*origin)(unsafe.Add(stage, t.dst.off)) = origin{uintptr(from), ahead}
			}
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
			advance(index, n.outer)
		}
	}
}

// offsets returns how far a tile is from the part's first.
func (t *part) offsets(index []int, row int) (dst, src int) {
	dst, src = row*t.row.dst, row*t.row.src
	for i, a := range t.outer {
		dst, src = dst+index[i]*a.dst, src+index[i]*a.src
	}
	return dst, src
}

// advance steps to the next index of axes.
func advance(index []int, axes []axis) {
	for i := len(index) - 1; i >= 0; i-- {
		if index[i]++; index[i] < axes[i].n {
			return
		}
		index[i] = 0
	}
}

// address returns the byte off past p.
func address(mems [][]byte, p place, off int) unsafe.Pointer {
	return unsafe.Pointer(&mems[p.mem][p.off+off])
}
