package loops

import "unsafe"

// A Grid places rows and columns of elements in memory.
type Grid struct {
	First    unsafe.Pointer
	Row, Col int // strides in bytes
}

// Copy copies rows × cols elements, of size bytes each, between disjoint grids.
func (s *Set) Copy(size int, dst, src Grid, rows, cols int) {
	switch size {
	case 1:
		copyGrid[uint8](dst, src, rows, cols)
	case 2:
		copyGrid[uint16](dst, src, rows, cols)
	case 4:
		copyGrid[uint32](dst, src, rows, cols)
	case 8:
		copyGrid[uint64](dst, src, rows, cols)
	default:
		copyGrid[pair[float64]](dst, src, rows, cols)
	}
}

func copyGrid[T any](dst, src Grid, rows, cols int) {
	if cols < 8 && rows > cols {
		rows, cols = cols, rows
		dst.Row, dst.Col, src.Row, src.Col = dst.Col, dst.Row, src.Col, src.Row
	}
	for row := range rows {
		d, s := unsafe.Add(dst.First, row*dst.Row), unsafe.Add(src.First, row*src.Row)
		for col := range cols {
			*(*T)(unsafe.Add(d, col*dst.Col)) = *(*T)(unsafe.Add(s, col*src.Col))
		}
	}
}
