package device

import (
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/handle"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/layout"
)

// A Buffer is a run of elements of one dtype, in the pooled memory of a
// device. Any stream of its rank may use it; ordering those uses is up to the
// program. A nil or zero Buffer has no elements.
type Buffer handle.Buffer

func (b *Buffer) inner() *handle.Buffer { return (*handle.Buffer)(b) }

// NewBuffer returns a buffer of n undefined elements on the stream's device. It
// takes no memory until the first work on it starts, which fails if there is none.
func (s *Stream) NewBuffer(t dtype.DType, n int) *Buffer {
	const op = "device.Stream.NewBuffer"
	checkSize(op, t, n)
	q := s.inner().Open(op)
	return (*Buffer)(handle.NewBuffer(q.Device().Pool(q.Scheduler().Pool()).NewBuffer(n*t.Size()), q.Device(), t))
}

func checkSize(op string, t dtype.DType, n int) {
	if !t.Valid() || n < 0 || n > layout.MaxSize {
		fault.Panicf(op, "there can be no buffer of %d x %v", n, t)
	}
}

// FromSlice returns a new buffer, and queues a [Write] of values to it.
func FromSlice[T dtype.Element](s *Stream, values []T) *Buffer {
	b := s.NewBuffer(dtype.For[T](), len(values))
	Write(s, b, values)
	return b
}

// DType returns the type of the elements.
func (b *Buffer) DType() dtype.DType { return b.inner().DType() }

// Device returns where the elements are.
func (b *Buffer) Device() *Device { return (*Device)(b.inner().Device().OrCPU()) }

// Len returns the number of elements.
func (b *Buffer) Len() int { return b.inner().Len() }

// Slice returns the elements from lo up to hi, which share b's memory.
func (b *Buffer) Slice(lo, hi int) *Buffer {
	if lo < 0 || lo > hi || hi > b.Len() {
		fault.Panicf("device.Buffer.Slice", "%d:%d is not within a buffer of %d elements", lo, hi, b.Len())
	}
	return (*Buffer)(b.inner().Slice(lo, hi))
}

// Free returns the memory to the pool when the work queued on it has ended,
// which is sooner than the pool would find it. It does not wait. Queueing more
// work on the buffer, or on any that shares its memory, then panics.
func (b *Buffer) Free() { b.inner().Free() }

// check panics unless the buffer has n elements of dtype t.
func (b *Buffer) check(op string, t dtype.DType, n int) {
	if b.Len() != n || b.DType() != t && b.DType().Valid() && t.Valid() {
		fault.Panicf(op, "a buffer of %d x %v does not match %d x %v", b.Len(), b.DType(), n, t)
	}
}

func (b *Buffer) label(name string) sched.Label {
	return sched.Label{Name: name, DType: b.DType(), Bytes: b.Len() * b.DType().Size()}
}
