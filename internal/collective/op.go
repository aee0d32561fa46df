package collective

import (
	"encoding/binary"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
)

// indexBytes is the size of a located element's index.
const indexBytes = 8

// An Op is a reduction on elements of one type.
type Op struct {
	Reduction kernel.Reduction
	DType     dtype.DType
	// Located says that each element is a value followed by an int64, its
	// index, without padding. The reduction is then Min or Max.
	Located bool
}

// ItemSize returns the bytes of an element.
func (o Op) ItemSize() int {
	if o.Located {
		return o.DType.Size() + indexBytes
	}
	return o.DType.Size()
}

// Zip fills dst with located elements, of values with so many bytes each.
func Zip(dst, values []byte, index []int64, size int) {
	for i, at := range index {
		element := dst[i*(size+indexBytes):]
		copy(element, values[i*size:(i+1)*size])
		binary.NativeEndian.PutUint64(element[size:], uint64(at))
	}
}

// Unzip undoes [Zip].
func Unzip(values []byte, index []int64, src []byte, size int) {
	for i := range index {
		element := src[i*(size+indexBytes):]
		copy(values[i*size:(i+1)*size], element)
		index[i] = int64(binary.NativeEndian.Uint64(element[size:]))
	}
}

// combine reduces a and b into dst, which may be either.
func (o Op) combine(e *cpu.Engine, dst, a, b []byte) {
	if !o.Located {
		e.Combine(o.Reduction, o.DType, dst, a, b)
		return
	}
	const batch = 512 // elements
	size, item := o.DType.Size(), o.ItemSize()
	most := min(batch, len(dst)/item)
	values, index := kernel.Bytes(make([]complex128, 2*most)), make([]int64, 2*most)
	for lo, hi := range pieces(len(dst), batch*item, item) {
		n := (hi - lo) / item
		aValues, bValues, aIndex, bIndex := values[:n*size], values[n*size:2*n*size], index[:n], index[n:2*n]
		Unzip(aValues, aIndex, a[lo:hi], size)
		Unzip(bValues, bIndex, b[lo:hi], size)
		e.CombineLocations(o.Reduction, o.DType, aValues, aValues, bValues, aIndex, aIndex, bIndex)
		Zip(dst[lo:hi], aValues, aIndex, size)
	}
}

// alone sets dst to the reduction of src by itself, which for the logical ones is 0 or 1.
func (o Op) alone(e *cpu.Engine, dst, src []byte) {
	switch o.Reduction {
	case kernel.LogicalAnd, kernel.LogicalOr, kernel.LogicalXor:
		e.Combine(kernel.LogicalOr, o.DType, dst, src, src)
	default:
		e.CopyBytes(dst, src)
	}
}

// identity fills dst with the reduction of nothing, whose index is -1.
func (o Op) identity(dst []byte) {
	value := o.Reduction.Identity(o.DType)
	filled := copy(dst, value[:o.DType.Size()])
	if o.Located && filled > 0 {
		filled += copy(dst[filled:], kernel.Bytes([]int64{-1}))
	}
	for filled < len(dst) {
		filled += copy(dst[filled:], dst[:filled])
	}
}

// A reducer is a call that combines what it receives.
type reducer struct {
	*exchange.Call
	Op
	engine *cpu.Engine
	spare  []byte
}

func newReducer(c *exchange.Call, op Op) reducer { return reducer{Call: c, Op: op, engine: c.Engine()} }

// absorb sets dst to the reduction of mine, which it may be, and a peer's next
// message, with the lower peer's operand first. The message is read where it
// lies, unless dst must first wait for a send of it, which is sent.
func (r *reducer) absorb(dst, mine []byte, from int, sent *exchange.Ticket) {
	in := r.Accept(from, len(dst), nil)
	theirs, ok := in.Bytes()
	if ok && sent != nil && same(dst, mine) {
		if !in.Lands() { // the peer may be waiting likewise, so let it go first
			if len(r.spare) < len(dst) {
				r.spare = r.Scratch(len(dst))
			}
			theirs = r.spare[:copy(r.spare, theirs)]
			in.Release()
		}
		r.Await(sent)
		ok = r.Err() == nil
	}
	if !ok {
		return
	}
	if from < r.Rank() {
		mine, theirs = theirs, mine
	}
	r.combine(r.engine, dst, mine, theirs)
	in.Release()
}
