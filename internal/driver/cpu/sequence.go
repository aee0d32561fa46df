package cpu

import (
	"fmt"
	"unsafe"

	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A sequence is an operand's elements in the order in which a call visits
// them. Each merges its own axes, so one awkward operand does not slow the rest.
type sequence struct {
	first unsafe.Pointer
	size  int // of an element
	// dims is never empty. The fastest comes first, and the sequence starts
	// again after the last: broadcasting along the slowest axes needs no dim.
	dims   []dim
	length int  // before it starts again
	dense  bool // the call's elements lie side by side
}

// A dim is one or more merged axes.
type dim struct {
	n, stride int
	span      int // elements of the sequence from one index to the next
}

// bind makes q the elements of o along the axes in order, none of which is empty.
func (q *sequence) bind(o *kernel.Operand, size int, shape []int, order []uint8) {
	dims, length := q.dims[:0], 1
	lo, hi := o.Offset, o.Offset+size
	for i := len(order) - 1; i >= 0; i-- {
		n, stride := shape[order[i]], o.Strides[order[i]]
		lo, hi = lo+min((n-1)*stride, 0), hi+max((n-1)*stride, 0)
		if last := len(dims) - 1; last >= 0 && stride == dims[last].n*dims[last].stride {
			dims[last].n *= n
		} else {
			dims = append(dims, dim{n, stride, length})
		}
		length *= n
	}
	if lo < 0 || hi > len(o.Mem) {
		panic(fmt.Sprintf("cpu: a view reaches bytes %d to %d of a memory of %d", lo, hi, len(o.Mem)))
	}
	q.dense = length == 1 || len(dims) == 1 && dims[0].stride == size
	if last := len(dims) - 1; last >= 0 && dims[last].stride == 0 {
		dims, length = dims[:last], dims[last].span
	}
	if len(dims) == 0 {
		dims = append(dims, dim{1, size, 1})
	}
	q.first, q.size, q.dims, q.length = unsafe.Pointer(&o.Mem[o.Offset]), size, dims, length
}

// run returns the address of the n elements from start on if they lie side by side, and else nil.
func (q *sequence) run(start, n int) unsafe.Pointer {
	if q.dense {
		return unsafe.Add(q.first, start*q.size)
	}
	row := &q.dims[0]
	if row.stride != q.size || start%row.n+n > row.n {
		return nil
	}
	offset := 0
	for _, d := range q.dims {
		offset += start % d.n * d.stride
		start /= d.n
	}
	return unsafe.Add(q.first, offset)
}

// gather copies n elements, from start on, into buf.
func (q *sequence) gather(set *loops.Set, buf unsafe.Pointer, start, n int) {
	t := transfer{set: set, size: q.size, buf: buf}
	for start %= q.length; n > 0; start = 0 {
		part := min(n, q.length-start)
		t.walk(q.dims, q.first, start, part)
		n -= part
	}
}

// scatter copies n elements from buf to their places from start on.
func (q *sequence) scatter(set *loops.Set, buf unsafe.Pointer, start, n int) {
	t := transfer{set: set, size: q.size, buf: buf, out: true}
	t.walk(q.dims, q.first, start, n)
}

// A transfer moves elements between a sequence and a contiguous buffer.
type transfer struct {
	set  *loops.Set
	size int
	buf  unsafe.Pointer
	done int  // bytes of buf
	out  bool // from buf to the sequence
}

// walk moves n elements, from start on, of the box that begins at first.
func (t *transfer) walk(dims []dim, first unsafe.Pointer, start, n int) {
	d, inner := dims[len(dims)-1], dims[:len(dims)-1]
	if len(inner) == 0 {
		t.move(loops.Grid{First: unsafe.Add(first, start*d.stride), Col: d.stride}, 1, n)
		return
	}
	index, start := start/d.span, start%d.span
	for n > 0 {
		at := unsafe.Add(first, index*d.stride)
		if rows := n / d.span; len(inner) == 1 && start == 0 && rows > 0 {
			t.move(loops.Grid{First: at, Row: d.stride, Col: inner[0].stride}, rows, d.span)
			index, n = index+rows, n-rows*d.span
			continue
		}
		part := min(n, d.span-start)
		t.walk(inner, at, start, part)
		index, start, n = index+1, 0, n-part
	}
}

func (t *transfer) move(mem loops.Grid, rows, cols int) {
	buf := loops.Grid{First: unsafe.Add(t.buf, t.done), Row: cols * t.size, Col: t.size}
	if t.out {
		t.set.Copy(t.size, mem, buf, rows, cols)
	} else {
		t.set.Copy(t.size, buf, mem, rows, cols)
	}
	t.done += rows * buf.Row
}
