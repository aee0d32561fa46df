package datatype

import (
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// Moves returns the copies from memory 1 to memory 0 that pack the elements from lo up to hi, or unpack them.
// The type's offsets count from the byte base of its memory, and the packed elements lie from the byte at on.
func (t *Type) Moves(lo, hi, base, at int, unpack bool) []kernel.Move {
	moves := movesOf(t.part(lo, hi), t.dtype.Size(), unpack)
	to, from := at, base
	if unpack {
		to, from = base, at
	}
	for i := range moves {
		moves[i].Dst.Offset += to
		moves[i].Src.Offset += from
	}
	return moves
}

// part returns the blocks of the elements from lo up to hi.
func (t *Type) part(lo, hi int) (blocks []transport.Block) {
	t.startsOnce.Do(func() {
		t.starts = make([]int, len(t.blocks)+1)
		for i, b := range t.blocks {
			t.starts[i+1] = t.starts[i] + elements(b.Shape)
		}
	})
	next, _ := slices.BinarySearch(t.starts, lo+1)
	for i := next - 1; t.starts[i] < hi; i++ {
		start := t.starts[i]
		blocks = appendPart(blocks, t.blocks[i], max(lo, start)-start, min(hi, t.starts[i+1])-start)
	}
	return blocks
}

// appendPart appends the elements of b from lo up to hi: the end of a row, whole rows, and the start of another.
func appendPart(blocks []transport.Block, b transport.Block, lo, hi int) []transport.Block {
	switch hi - lo {
	case 0:
		return blocks
	case elements(b.Shape):
		return append(blocks, b)
	}
	n := elements(b.Shape[1:])
	row := func(i int) transport.Block {
		return transport.Block{Shape: b.Shape[1:], View: kernel.View{Offset: b.Offset + i*b.Strides[0], Strides: b.Strides[1:]}}
	}
	first, end := (lo+n-1)/n, hi/n // of the whole rows
	if first > end {
		return appendPart(blocks, row(end), lo-end*n, hi-end*n)
	}
	blocks = appendPart(blocks, row(first-1), lo-(first-1)*n, n)
	if first < end {
		shape := append([]int{end - first}, b.Shape[1:]...)
		blocks = append(blocks, transport.Block{Shape: shape, View: kernel.View{Offset: row(first).Offset, Strides: b.Strides}})
	}
	return appendPart(blocks, row(end), 0, hi-end*n)
}

// Table returns the blocks as rows of width words, for a kernel. A row holds the
// number of elements before the block, its offset, and then a length and a stride
// for each axis, the last first. Spare axes have length 1. The caller must not change it.
func (t *Type) Table() (table []int64, width int) {
	t.tableOnce.Do(func() {
		axes, start := 0, 0
		for _, b := range t.blocks {
			axes = max(axes, len(b.Shape))
		}
		t.table = make([]int64, 0, len(t.blocks)*(2+2*axes))
		for _, b := range t.blocks {
			t.table = append(t.table, int64(start), int64(b.Offset))
			for axis, n := range slices.Backward(b.Shape) {
				t.table = append(t.table, int64(n), int64(b.Strides[axis]))
			}
			for range axes - len(b.Shape) {
				t.table = append(t.table, 1, 0)
			}
			start += elements(b.Shape)
		}
	})
	return t.table, len(t.table) / len(t.blocks)
}
