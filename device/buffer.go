package device

import (
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/handle"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/layout"
)

// A Buffer is a run of elements of one dtype, in pooled memory outside the Go
// heap. Any stream of its rank may use it; ordering those uses is up to the
// program. A nil or zero Buffer has no elements.
type Buffer handle.Buffer

func (b *Buffer) inner() *handle.Buffer { return (*handle.Buffer)(b) }

// NewBuffer returns a buffer of n elements with undefined values. It takes no
// memory until the first work on it starts, which fails if there is none.
func (s *Stream) NewBuffer(t dtype.DType, n int) *Buffer {
	const op = "device.Stream.NewBuffer"
	if !t.Valid() || n < 0 || n > layout.MaxSize {
		fault.Panicf(op, "there can be no buffer of %d x %v", n, t)
	}
	return (*Buffer)(handle.NewBuffer(s.inner().Open(op).Scheduler().Pool(), t, n))
}

// FromSlice returns a new buffer, and queues a [Write] of values to it.
func FromSlice[T dtype.Element](s *Stream, values []T) *Buffer {
	b := s.NewBuffer(dtype.For[T](), len(values))
	Write(s, b, values)
	return b
}

// DType returns the type of the elements.
func (b *Buffer) DType() dtype.DType { return b.inner().DType() }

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

// Write queues a copy of values, as they are now, to a buffer of the same dtype and length.
func Write[T dtype.Element](s *Stream, dst *Buffer, values []T) {
	const op = "device.Write"
	dst.check(op, dtype.For[T](), len(values))
	q, src := s.inner().Open(op), kernel.Bytes(slices.Clone(values))
	q.Enqueue(sched.Work{
		Label:    dst.label("write"),
		Buffers:  dst.inner().Memory(op),
		Captured: len(src),
		Run: func(*sched.Step) error {
			s.inner().Engine().CopyBytes(dst.inner().Bytes(), src)
			return nil
		},
	})
}

// Read queues a copy out of a buffer whose dtype is T's, and then does [Stream.Sync].
func Read[T dtype.Element](s *Stream, src *Buffer) ([]T, error) {
	const op = "device.Read"
	src.check(op, dtype.For[T](), src.Len())
	var values []T
	s.inner().Open(op).Enqueue(sched.Work{
		Label:   src.label("read"),
		Buffers: src.inner().Memory(op),
		Run: func(*sched.Step) error {
			values = make([]T, src.Len())
			s.inner().Engine().CopyBytes(kernel.Bytes(values), src.inner().Bytes())
			return nil
		},
	})
	if err := s.Sync(); err != nil {
		return nil, err
	}
	return values, nil
}

// Copy queues a copy between buffers of the same dtype and length, which may overlap.
func (s *Stream) Copy(dst, src *Buffer) {
	const op = "device.Stream.Copy"
	dst.check(op, src.DType(), src.Len())
	to, from := dst.inner(), src.inner()
	s.inner().Open(op).Enqueue(sched.Work{
		Label:   dst.label("copy"),
		Buffers: append(to.Memory(op), from.Memory(op)...),
		Run: func(*sched.Step) error {
			if to.Overlaps(from) {
				copy(to.Bytes(), from.Bytes())
			} else {
				s.inner().Engine().CopyBytes(to.Bytes(), from.Bytes())
			}
			return nil
		},
	})
}
