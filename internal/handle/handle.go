// Package handle holds the insides of the streams and buffers of package
// device, which package comm needs too. The public types are defined by these,
// so a pointer converts either way, and no method here shows through.
package handle

import (
	"sync/atomic"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/registry"
	"github.com/strewn-go/strewn/internal/sched"
)

// A Stream is a queue of steps and the kernels that they run with.
type Stream struct {
	queue  *sched.Stream
	engine *cpu.Engine
}

// NewStream returns the stream of a queue.
func NewStream(q *sched.Stream, e *cpu.Engine) *Stream { return &Stream{q, e} }

// Queue returns the stream's queue, which is nil for a nil or zero stream.
func (s *Stream) Queue() *sched.Stream {
	if s == nil {
		return nil
	}
	return s.queue
}

// Open returns the stream's queue. It panics in the name of op unless that takes more work.
func (s *Stream) Open(op string) *sched.Stream {
	q := s.Queue()
	q.Check(op)
	return q
}

// Engine returns the stream's kernels.
func (s *Stream) Engine() *cpu.Engine { return s.engine }

// A Buffer is a run of elements in pooled memory. The nil and the zero Buffer hold none.
type Buffer struct {
	block  *block
	dtype  dtype.DType
	lo, hi int // in elements
}

// A block is what the slices of a buffer share.
type block struct {
	memory [1]*memory.Buffer // an array, to be lent as a list
	device *registry.Device
	freed  atomic.Bool
}

// NewBuffer returns a buffer of all the elements in some memory of a device. It takes over one reference.
func NewBuffer(mem *memory.Buffer, d *registry.Device, t dtype.DType) *Buffer {
	return &Buffer{block: &block{memory: [1]*memory.Buffer{mem}, device: d}, dtype: t, hi: mem.Len() / t.Size()}
}

// Device returns where the elements are, or nil if the buffer is nil or zero.
func (b *Buffer) Device() *registry.Device {
	if b == nil || b.block == nil {
		return nil
	}
	return b.block.device
}

// Place returns the memory that holds the elements and the byte at which they start, within a step that lists the buffer's Memory.
func (b *Buffer) Place() (mem driver.Memory, offset int) {
	if b == nil || b.block == nil {
		return driver.Memory{}, 0
	}
	return b.block.memory[0].Memory(), b.lo * b.dtype.Size()
}

// DType returns the dtype of the elements.
func (b *Buffer) DType() dtype.DType {
	if b == nil {
		return 0
	}
	return b.dtype
}

// Len returns the number of elements.
func (b *Buffer) Len() int {
	if b == nil {
		return 0
	}
	return b.hi - b.lo
}

// Slice returns the elements from lo up to hi, which must be in range.
func (b *Buffer) Slice(lo, hi int) *Buffer {
	if b == nil {
		return nil
	}
	return &Buffer{b.block, b.dtype, b.lo + lo, b.lo + hi}
}

// Free gives up the user's reference, once.
func (b *Buffer) Free() {
	if b != nil && b.block != nil && !b.block.freed.Swap(true) {
		b.block.memory[0].Release()
	}
}

// Memory returns the list for [sched.Work.Buffers] of a step that uses the
// buffer, which may be appended to. It panics in the name of op if the buffer was freed.
func (b *Buffer) Memory(op string) []*memory.Buffer {
	if b == nil || b.block == nil {
		return nil
	}
	if b.block.freed.Load() {
		fault.Panicf(op, "the buffer was freed")
	}
	return b.block.memory[:]
}

// Bytes returns the elements of a buffer on the CPU, within a step that lists the buffer's Memory.
func (b *Buffer) Bytes() []byte {
	if b.Len() == 0 {
		return nil
	}
	size := b.dtype.Size()
	return b.block.memory[0].Bytes()[b.lo*size : b.hi*size : b.hi*size]
}

// A region is a range of bytes in some memory.
type region struct {
	pooled *memory.Buffer // nil for wrapped memory, which several buffers may stand for
	handle uintptr
	lo, hi uintptr
}

func (b *Buffer) region() region {
	mem, size := b.block.memory[0], b.dtype.Size()
	r := region{pooled: mem, lo: uintptr(b.lo * size), hi: uintptr(b.hi * size)}
	if mem.Wrapped() {
		base := uintptr(unsafe.Pointer(unsafe.SliceData(mem.Bytes()))) // only ever compared
		r = region{handle: mem.Memory().Handle, lo: base + r.lo, hi: base + r.hi}
	}
	return r
}

// Overlaps reports whether two buffers share an element.
func (b *Buffer) Overlaps(other *Buffer) bool {
	if b.Len() == 0 || other.Len() == 0 {
		return false
	}
	x, y := b.region(), other.region()
	return x.pooled == y.pooled && x.handle == y.handle && x.lo < y.hi && y.lo < x.hi
}

// Same reports whether two buffers are exactly the same elements.
func (b *Buffer) Same(other *Buffer) bool {
	return b.Overlaps(other) && b.dtype == other.dtype && b.region() == other.region()
}

// CheckOn panics in the name of op if the buffer is on another device than d.
func (b *Buffer) CheckOn(op string, d *registry.Device) {
	if own := b.Device(); own != nil && own != d {
		fault.Panicf(op, "a buffer is on %v, but the work is on %v; copy it there first", own, d)
	}
}
