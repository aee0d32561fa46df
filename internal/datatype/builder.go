package datatype

import (
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// A measure does arithmetic within ±MaxBytes. A result beyond that is 0, and sets err.
type measure struct{ err error }

func (m *measure) times(a, b int) int {
	if a == 0 || b == 0 {
		return 0
	}
	if m.limit(a) == 0 || m.limit(b) == 0 || max(a, -a) > MaxBytes/max(b, -b) {
		m.err = errTooLarge
		return 0
	}
	return a * b
}

// plus takes operands that are within the limit.
func (m *measure) plus(a, b int) int { return m.limit(a + b) }

func (m *measure) limit(n int) int {
	if n < -MaxBytes || n > MaxBytes {
		m.err = errTooLarge
		return 0
	}
	return n
}

// A builder makes a type out of copies of another.
type builder struct {
	measure
	of          *Type
	blocks      []transport.Block
	bytes       int
	placed      bool
	first, last int // the least and the greatest offset of a copy
}

// add appends a copy at each index of shape, which is not empty. Offset and strides are in bytes.
func (b *builder) add(offset int, shape, strides []int) {
	copies, first, last := 1, offset, offset
	for axis, n := range shape {
		reach := b.times(n-1, strides[axis])
		copies, first, last = b.times(copies, n), b.plus(first, min(reach, 0)), b.plus(last, max(reach, 0))
	}
	if !b.placed {
		b.placed, b.first, b.last = true, first, last
	}
	b.first, b.last = min(b.first, first), max(b.last, last)
	b.bytes = b.plus(b.bytes, b.times(copies, b.of.bytes))

	switch inner := b.of.blocks; {
	case b.err != nil || len(inner) == 0:
	case len(inner) == 1:
		b.append(merged(offset+inner[0].Offset, slices.Concat(shape, inner[0].Shape), slices.Concat(strides, inner[0].Strides)))
	case copies > (MaxBlocks-len(b.blocks))/len(inner):
		b.err = errTooManyBlocks
	default:
		eachOffset(offset, shape, strides, func(offset int) {
			for _, block := range inner {
				block.Offset += offset
				b.append(block)
			}
		})
	}
}

// append adds a block, or lengthens the last if both are runs and the new one continues it.
func (b *builder) append(block transport.Block) {
	if i, size := len(b.blocks)-1, b.of.dtype.Size(); i >= 0 {
		last := &b.blocks[i]
		if n, more := runOf(*last, size), runOf(block, size); n > 0 && more > 0 && last.Offset+n*size == block.Offset {
			last.Shape, last.Strides = []int{n + more}, []int{size}
			return
		}
	}
	if b.blocks = append(b.blocks, block); len(b.blocks) > MaxBlocks {
		b.err = errTooManyBlocks
	}
}

// reach returns the extent that just holds the extents of all copies.
func (b *builder) reach() int {
	if !b.placed {
		return 0
	}
	return b.plus(b.last-b.first, b.of.extent)
}

func (b *builder) finish(extent int) (*Type, error) {
	t := &Type{dtype: b.of.dtype, blocks: b.blocks, bytes: b.bytes, extent: extent}
	if t.bytes > 0 {
		t.lo, t.hi = b.plus(b.first, b.of.lo), b.plus(b.last, b.of.hi)
	}
	return t, b.err
}

// merged returns a block with the fewest axes that keep its order. It reuses shape and strides.
func merged(offset int, shape, strides []int) transport.Block {
	axes := 0
	for axis, n := range shape {
		switch stride := strides[axis]; {
		case n == 1:
		case axes > 0 && strides[axes-1] == n*stride:
			shape[axes-1], strides[axes-1] = shape[axes-1]*n, stride
		default:
			shape[axes], strides[axes] = n, stride
			axes++
		}
	}
	return transport.Block{Shape: shape[:axes], View: kernel.View{Offset: offset, Strides: strides[:axes]}}
}

// eachOffset visits the offset of each index of shape, in C order.
func eachOffset(offset int, shape, strides []int, visit func(offset int)) {
	for len(shape) > 0 && shape[0] == 1 {
		shape, strides = shape[1:], strides[1:]
	}
	if len(shape) == 0 {
		visit(offset)
		return
	}
	for i := range shape[0] {
		eachOffset(offset+i*strides[0], shape[1:], strides[1:], visit)
	}
}
