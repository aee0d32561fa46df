package mpi

import (
	"math"
	"runtime"
	"slices"

	"github.com/strewn-go/strewn/internal/transport"
)

// maxCount is the largest count that goes into one constructor. Tests lower it.
var maxCount = math.MaxInt32 / 2

// types builds derived datatypes, and owns them until they are freed together.
// After an error it builds no more. It is used with serial held.
type types struct {
	lib      *library
	maxCount int
	made     []handle
	err      error
}

// An axis is n steps of stride bytes.
type axis struct{ n, stride int }

// A part is a datatype at an offset in bytes.
type part struct {
	datatype handle
	offset   int
}

// ofBlocks returns a committed type of the elements of blocks, or MPI_BYTE and false if there are none.
func (ts *types) ofBlocks(itemSize int, blocks []transport.Block) (handle, bool) {
	var parts []part
	for _, b := range blocks {
		if slices.Contains(b.Shape, 0) {
			continue
		}
		datatype := ts.lib.byteType
		for _, a := range axesOf(itemSize, b) {
			datatype = ts.repeat(datatype, a)
		}
		parts = append(parts, part{datatype, b.Offset})
	}
	if len(parts) == 0 {
		return ts.lib.byteType, false
	}
	datatype := ts.sequence(parts)
	if ts.err == nil {
		_, ts.err = ts.lib.update(fnTypeCommit, datatype)
	}
	return datatype, true
}

// axesOf returns the fewest axes that walk the bytes of b, from the fastest to the slowest.
func axesOf(itemSize int, b transport.Block) []axis {
	axes := []axis{{itemSize, 1}}
	for i, n := range slices.Backward(b.Shape) {
		switch last := &axes[len(axes)-1]; {
		case n == 1:
		case b.Strides[i] == last.n*last.stride:
			last.n *= n
		default:
			axes = append(axes, axis{n, b.Strides[i]})
		}
	}
	return axes
}

// repeat returns the type that has inner at each step of a.
func (ts *types) repeat(inner handle, a axis) handle {
	switch {
	case a.n == 1:
		return inner
	case a == axis{2, -1}: // Open MPI takes a stride of -1 to mean the default
		return ts.sequence([]part{{inner, 0}, {inner, -1}})
	case a.stride == -1:
		return ts.inGroups(inner, a, 2)
	case a.n > ts.maxCount:
		return ts.inGroups(inner, a, ts.maxCount)
	case inner == ts.lib.byteType && a.stride == 1:
		return ts.create(fnTypeCreateHvector, 1, uintptr(a.n), 0, inner)
	}
	return ts.create(fnTypeCreateHvector, uintptr(a.n), 1, uintptr(a.stride), inner)
}

// inGroups is repeat for an axis that must be taken size steps at a time.
func (ts *types) inGroups(inner handle, a axis, size int) handle {
	groups, rest := a.n/size, a.n%size
	whole := ts.repeat(ts.repeat(inner, axis{size, a.stride}), axis{groups, size * a.stride})
	if rest == 0 {
		return whole
	}
	return ts.sequence([]part{{whole, 0}, {ts.repeat(inner, axis{rest, a.stride}), groups * size * a.stride}})
}

// sequence returns the type that has each of parts in turn.
func (ts *types) sequence(parts []part) handle {
	ones, offsets := make([]int32, len(parts)), make([]int, len(parts))
	var datatypes []byte
	for i, p := range parts {
		ones[i], offsets[i], datatypes = 1, p.offset, ts.lib.appendHandle(datatypes, p.datatype)
	}
	h := ts.create(fnTypeCreateStruct, uintptr(len(parts)), at(&ones[0]), at(&offsets[0]), at(&datatypes[0]))
	runtime.KeepAlive(ones)
	runtime.KeepAlive(offsets)
	runtime.KeepAlive(datatypes)
	return h
}

func (ts *types) create(f function, args ...uintptr) (h handle) {
	if ts.err == nil {
		if h, ts.err = ts.lib.create(f, args...); ts.err == nil {
			ts.made = append(ts.made, h)
		}
	}
	return h
}

// free is called only when no request uses the types. MPI allows it sooner, but not every library does.
func (ts *types) free() {
	for _, h := range slices.Backward(ts.made) {
		_, _ = ts.lib.update(fnTypeFree, h) // at worst a few bytes leak
	}
	ts.made = nil
}
