// Package datatype describes which elements of a buffer a message holds, and in what order.
//
// However it was built, a [Type] is a flat list of strided blocks. That is what
// both the strided copy and a transport's own datatypes take.
package datatype

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/internal/transport"
)

const (
	// MaxBytes bounds the size, the extent and every offset of a type. A sum of a few such fits an int.
	MaxBytes = 1 << 56
	// MaxBlocks bounds the strided blocks of a type.
	MaxBlocks = 1 << 20
)

var (
	errTooLarge      = errors.New("the datatype would hold or reach more than 2^56 bytes")
	errTooManyBlocks = fmt.Errorf("the datatype would have more than %d irregular pieces", MaxBlocks)
)

// A Type is a sequence of elements of one dtype, at offsets from the start of
// some memory. It is immutable. The nil Type has no elements and no dtype.
type Type struct {
	dtype  dtype.DType
	blocks []transport.Block // none of them empty; they may share their slices

	// In bytes.
	bytes  int
	extent int // from one copy of the type to the next
	lo, hi int // what the elements span

	overlapOnce  sync.Once
	overlaps     bool
	pack, unpack atomic.Pointer[plan]
	startsOnce   sync.Once
	starts       []int // the elements before each block, and in all
	tableOnce    sync.Once
	table        []int64
}

// Element returns the type of one element.
func Element(t dtype.DType) *Type {
	return &Type{dtype: t, blocks: []transport.Block{{}}, bytes: t.Size(), extent: t.Size(), hi: t.Size()}
}

// DType returns the dtype of the elements.
func (t *Type) DType() dtype.DType {
	if t == nil {
		return 0
	}
	return t.dtype
}

// Bytes returns the size of the elements, once packed.
func (t *Type) Bytes() int {
	if t == nil {
		return 0
	}
	return t.bytes
}

// Count returns the number of elements.
func (t *Type) Count() int {
	if t == nil {
		return 0
	}
	return t.bytes / t.dtype.Size()
}

// Extent returns how many elements apart consecutive copies of the type lie.
func (t *Type) Extent() int {
	if t == nil {
		return 0
	}
	return t.extent / t.dtype.Size()
}

// Span returns the least range of a buffer's elements that holds the type's.
func (t *Type) Span() (lo, hi int) {
	if t == nil {
		return 0, 0
	}
	return t.lo / t.dtype.Size(), t.hi / t.dtype.Size()
}

// Blocks returns the elements in order. The caller must not change them.
func (t *Type) Blocks() []transport.Block {
	if t == nil {
		return nil
	}
	return t.blocks
}

// Run reports whether the elements are just the bytes from lo up to hi, in order.
func (t *Type) Run() (lo, hi int, ok bool) {
	if t.Bytes() == 0 {
		return 0, 0, true
	}
	return t.lo, t.hi, len(t.blocks) == 1 && runOf(t.blocks[0], t.dtype.Size()) > 0
}

// runOf returns the elements of a block that is a run, and 0 for any other.
func runOf(b transport.Block, itemSize int) int {
	switch {
	case len(b.Shape) == 0:
		return 1
	case len(b.Shape) == 1 && b.Strides[0] == itemSize:
		return b.Shape[0]
	}
	return 0
}

// PackedAt returns the type of t's elements once they have been packed at an offset in bytes.
func (t *Type) PackedAt(offset int) *Type {
	if t.Bytes() == 0 {
		return nil
	}
	run := transport.Block{Shape: []int{t.Count()}, View: kernel.View{Offset: offset, Strides: []int{t.dtype.Size()}}}
	return &Type{dtype: t.dtype, blocks: []transport.Block{run}, bytes: t.bytes, extent: t.bytes, lo: offset, hi: offset + t.bytes}
}

// Resized returns t with another extent, in elements.
func (t *Type) Resized(extent int) (*Type, error) {
	if extent < 0 {
		return nil, fmt.Errorf("the extent, %d, is negative", extent)
	}
	var m measure
	return &Type{dtype: t.dtype, blocks: t.blocks, bytes: t.bytes, extent: m.times(extent, t.dtype.Size()), lo: t.lo, hi: t.hi}, m.err
}

// At returns t moved by some elements.
func (t *Type) At(offset int) (*Type, error) {
	b := builder{of: t}
	b.add(b.times(offset, t.dtype.Size()), nil, nil)
	return b.finish(t.extent)
}

// Strided returns the copies of t at each index of shape, in C order. Offset and strides are in extents of t.
func (t *Type) Strided(offset int, shape, strides []int) (*Type, error) {
	b, err := t.strided(offset, shape, strides)
	if err != nil {
		return nil, err
	}
	return b.finish(b.reach())
}

func (t *Type) strided(offset int, shape, strides []int) (*builder, error) {
	if len(shape) != len(strides) {
		return nil, fmt.Errorf("shape %s and strides %s differ in length", text.Tuple(shape), text.Tuple(strides))
	}
	if slices.ContainsFunc(shape, negative) {
		return nil, fmt.Errorf("shape %s has a negative length", text.Tuple(shape))
	}
	b := &builder{of: t}
	if !slices.Contains(shape, 0) {
		steps := make([]int, len(strides))
		for axis, stride := range strides {
			if shape[axis] > 1 {
				steps[axis] = b.times(stride, t.extent)
			}
		}
		b.add(b.times(offset, t.extent), shape, steps)
	}
	return b, nil
}

// Subarray returns a box, of the given shape from start on, of a whole array of t in C order. It has the extent of the whole.
func (t *Type) Subarray(whole, start, shape []int) (*Type, error) {
	within := len(start) == len(whole) && len(shape) == len(whole)
	for axis := 0; within && axis < len(whole); axis++ {
		within = start[axis] >= 0 && shape[axis] >= 0 && start[axis] <= whole[axis] && shape[axis] <= whole[axis]-start[axis]
	}
	if !within {
		return nil, fmt.Errorf("a box of shape %s at %s is not within an array of shape %s", text.Tuple(shape), text.Tuple(start), text.Tuple(whole))
	}
	var m measure
	offset, size, strides := 0, 1, make([]int, len(whole))
	for axis, n := range slices.Backward(whole) {
		strides[axis] = size
		offset = m.plus(offset, m.times(start[axis], size))
		size = m.times(size, n)
	}
	extent := m.times(size, t.extent)
	b, err := t.strided(offset, shape, strides)
	if err = cmp.Or(m.err, err); err != nil {
		return nil, err
	}
	return b.finish(extent)
}

// Indexed returns, for each i, lengths[i] copies of t from offsets[i] on, which is in extents of t.
func (t *Type) Indexed(offsets, lengths []int) (*Type, error) {
	if len(offsets) != len(lengths) {
		return nil, fmt.Errorf("there are %d offsets but %d lengths", len(offsets), len(lengths))
	}
	if i := slices.IndexFunc(lengths, negative); i >= 0 {
		return nil, fmt.Errorf("length %d, at index %d, is negative", lengths[i], i)
	}
	b, step := builder{of: t}, []int{t.extent}
	for i := 0; i < len(lengths) && b.err == nil; i++ {
		if lengths[i] > 0 {
			b.add(b.times(offsets[i], t.extent), lengths[i:i+1], step)
		}
	}
	return b.finish(b.reach())
}

func negative(n int) bool { return n < 0 }
