package comm

import (
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/stage"
)

// onHost reports whether the CPU can reach the elements.
func (o operand) onHost() bool { return o.buffer.Device().IsCPU() || o.buffer.Len() == 0 }

// itemSize returns the bytes of an element, once packed.
func (o operand) itemSize() int {
	return collective.Op{DType: o.DType(), Located: o.index != nil}.ItemSize()
}

// part returns all the elements, for package stage.
func (o operand) part() stage.Part {
	return stage.Part{Buffer: o.buffer, Selection: o.selection, Index: o.index, Hi: o.Len() * o.itemSize()}
}

// staged runs an algorithm on the bytes of two operands, wherever they are. Blocks is nil
// unless one has a block for each rank. If run gets a chunk at a time, blocks then divides that chunk.
func staged(c *exchange.Call, dst, src operand, blocks *collective.Partition, run func(dst, src []byte)) {
	all := 0
	if blocks != nil && (dst.buffer == nil || src.buffer == nil) { // only the root holds them all
		all = blocks.Start(c.Size())
	}
	onHost := dst.onHost() && src.onHost()
	if onHost && dst.plain() && src.plain() {
		if to, from := dst.buffer.Bytes(), src.buffer.Bytes(); !inRounds(c, max(len(to), len(from), all), false) {
			run(to, from)
			return
		}
	} else if !inRounds(c, max(dst.part().Hi, src.part().Hi, all), !onHost) {
		packed(c, dst, src, run)
		return
	}
	stage.Rounds(c, dst.part(), src.part(), blocks, max(dst.itemSize(), src.itemSize()), run)
}

// inRounds reports whether a collective of so many bytes, which all ranks know, goes
// in rounds on this rank. If it has more than a chunk, all do so if any has data on a device.
func inRounds(c *exchange.Call, bytes int, onDevice bool) bool {
	if bytes <= c.ChunkBytes() {
		return onDevice
	}
	return collective.Any(c, onDevice)
}

// packed runs an algorithm on two operands on the host, by way of scratch memory for any that is not plain.
func packed(c *exchange.Call, dst, src operand, run func(dst, src []byte)) {
	to, from := dst.room(c), src.load(c)
	if c.Err() != nil {
		return
	}
	if run(to, from); dst.plain() {
		return
	}
	if c.Flush(); c.Err() == nil {
		dst.store(c, to)
	}
}

// room returns memory for the elements, which is the operand's own if it is plain.
func (o operand) room(c *exchange.Call) []byte {
	if o.plain() {
		return o.buffer.Bytes()
	}
	return c.Scratch(o.Len() * o.itemSize())
}

// load returns the elements side by side, unless the job has failed.
func (o operand) load(c *exchange.Call) []byte {
	packed := o.room(c)
	switch {
	case o.plain() || c.Err() != nil:
	case o.index != nil:
		collective.Zip(packed, o.buffer.Bytes(), kernel.Elements[int64](o.index.Bytes()), o.DType().Size())
	default:
		o.selection.Pack(c.Engine(), packed, o.buffer.Bytes())
	}
	return packed
}

// store undoes load for an operand that is not plain.
func (o operand) store(c *exchange.Call, packed []byte) {
	if o.index != nil {
		collective.Unzip(o.buffer.Bytes(), kernel.Elements[int64](o.index.Bytes()), packed, o.DType().Size())
	} else {
		o.selection.Unpack(c.Engine(), o.buffer.Bytes(), packed)
	}
}
