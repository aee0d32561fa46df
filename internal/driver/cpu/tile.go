package cpu

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

const (
	tileFrom  = 1 << 12   // elements of a plane; a smaller one stays in the cache as it is
	tileBytes = 256 << 10 // of all the turned inputs; they stay in the second-level cache
	tileRows  = 64        // the least, so that the turned inputs are read in whole lines
)

// A tiling is a map with inputs that lie across its output, as in a + b.T.
// Visited in the output's order, they would give one element for each line
// fetched. So the plane of the two fastest axes is cut into tiles, and those
// inputs are turned a tile at a time.
type tiling struct {
	call             kernel.Call
	outer            []uint8
	rowAxis, colAxis uint8                 // fastest in the turned inputs, and in the output
	turned           [kernel.MaxInputs]int // for each input that is, its element's size
	rows, cols       int                   // of a whole tile
	down, across     int                   // tiles in a plane
}

var tileMemory = sync.Pool{New: func() any {
	mem := aligned(2 * tileBytes) // with room for padding
	return &mem
}}

// crosswise returns the axis along which some input is fastest in memory, if
// that is not the last in order and tiles would help.
func crosswise(c *kernel.Call, order []uint8) (axis uint8, ok bool) {
	last := order[len(order)-1]
	for _, instr := range c.Program {
		if instr.Func != kernel.Input {
			continue
		}
		strides := c.In[instr.Args[0]].Strides
		axis = last
		for _, other := range order {
			if faster(strides, other, axis) {
				axis = other
			}
		}
		if axis != last && c.Shape[axis]*c.Shape[last] >= tileFrom {
			return axis, true
		}
	}
	return 0, false
}

func faster(strides []int, a, b uint8) bool {
	return strides[a] != 0 && abs(strides[a]) < abs(strides[b])
}

func (e *Engine) mapTiles(c *kernel.Call, order []uint8, rowAxis uint8, stream bool) {
	t := &tiling{call: *c, rowAxis: rowAxis, colAxis: order[len(order)-1]}
	t.outer = slices.DeleteFunc(slices.Clone(order), func(axis uint8) bool { return axis == t.rowAxis || axis == t.colAxis })
	size := 0
	for _, instr := range c.Program {
		if i := instr.Args[0]; instr.Func == kernel.Input && faster(c.In[i].Strides, t.rowAxis, t.colAxis) {
			t.turned[i] = instr.Type.Size()
			size += t.turned[i]
			new(sequence).bind(&c.In[i], t.turned[i], c.Shape, order) // checks the view
		}
	}
	height, width, area := c.Shape[t.rowAxis], c.Shape[t.colAxis], tileBytes/size
	t.cols = min(width, area/min(height, tileRows))
	t.rows = min(height, area/t.cols)
	t.down, t.across = ceilDiv(height, t.rows), ceilDiv(width, t.cols)

	_, cost := measure(c.Program)
	tiles := extent(c.Shape, t.outer) * t.down * t.across
	e.share(tiles, e.tasksFor(tiles, t.rows*t.cols*cost), func(lo, hi int) {
		mem := tileMemory.Get().(*[]byte)
		defer tileMemory.Put(mem)
		part := t.newPart()
		for tile := lo; tile < hi; tile++ {
			t.seek(part, tile)
			t.turn(loops.At(e.Level), part, *mem)
			count := part.Shape[0] * part.Shape[1]
			e.mapRange(part, []uint8{0, 1}, count, 0, count, stream)
		}
	})
}

// newPart returns a call with two axes, for seek to fill in.
func (t *tiling) newPart() *kernel.Call {
	part := t.call
	part.Shape, part.Out.Strides, part.In = make([]int, 2), make([]int, 2), slices.Clone(part.In)
	for i := range part.In {
		part.In[i].Strides = make([]int, 2)
	}
	return &part
}

// seek makes part the call for one tile.
func (t *tiling) seek(part *kernel.Call, tile int) {
	shape := t.call.Shape
	plane, row, col := tile/t.across/t.down, tile/t.across%t.down*t.rows, tile%t.across*t.cols
	part.Shape[0], part.Shape[1] = min(t.rows, shape[t.rowAxis]-row), min(t.cols, shape[t.colAxis]-col)
	narrow := func(o, whole *kernel.Operand) {
		o.Strides[0], o.Strides[1] = whole.Strides[t.rowAxis], whole.Strides[t.colAxis]
		o.Mem, o.Offset = whole.Mem, whole.Offset+row*o.Strides[0]+col*o.Strides[1]
		rest := plane
		for _, axis := range slices.Backward(t.outer) {
			o.Offset += rest % shape[axis] * whole.Strides[axis]
			rest /= shape[axis]
		}
	}
	narrow(&part.Out, &t.call.Out)
	for i := range part.In {
		narrow(&part.In[i], &t.call.In[i])
	}
}

// turn replaces part's crosswise inputs by copies in mem whose rows are contiguous.
func (t *tiling) turn(set *loops.Set, part *kernel.Call, mem []byte) {
	rows, cols := part.Shape[0], part.Shape[1]
	for i, size := range t.turned {
		if size == 0 {
			continue
		}
		in, pitch := &part.In[i], cols*size
		if pitch >= longRowBytes {
			pitch = wholeLines(pitch) | lineBytes // an odd number of lines spreads over the cache's sets
		}
		copied := mem[:wholeLines(rows*pitch)]
		dst := loops.Grid{First: unsafe.Pointer(&copied[0]), Row: pitch, Col: size}
		src := loops.Grid{First: unsafe.Pointer(&in.Mem[in.Offset]), Row: in.Strides[0], Col: in.Strides[1]}
		set.Copy(size, dst, src, rows, cols)
		in.Mem, in.Offset, in.Strides[0], in.Strides[1] = copied, 0, pitch, size
		mem = mem[len(copied):]
	}
}
