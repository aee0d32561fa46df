package stage

import (
	"sync"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/datatype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/handle"
	"github.com/strewn-go/strewn/internal/kernel"
)

// manyBlocks is the least number of a datatype's blocks for which one kernel
// that searches a table beats a launch for each.
const manyBlocks = 16

// tableKernel packs or unpacks element first+i of a [datatype.Type.Table].
var tableKernel = sync.OnceValues(func() (*driver.Source, error) {
	return driver.NewSource("pack", `
DEVICE void pack(long i, long n, GLOBAL u8 *packed, GLOBAL u8 *mem, GLOBAL const long *table,
		long rows, long width, long first, long size, long unpack) {
	long element = first + i;
	while (rows > 1) {
		const long before = rows / 2;
		if (table[before * width] <= element) table += before * width;
		rows -= before;
	}
	element -= table[0];
	mem += table[1];
	for (long axis = 2; axis < width; axis += 2) {
		mem += element % table[axis] * table[axis + 1];
		element /= table[axis];
	}
	packed += i * size;
	GLOBAL u8 *to = unpack ? mem : packed, *from = unpack ? packed : mem;
	if (size % 4 == 0) {
		for (long k = 0; k < size / 4; k++) ((GLOBAL u32 *)to)[k] = ((GLOBAL u32 *)from)[k];
	} else {
		for (long k = 0; k < size; k++) to[k] = from[k];
	}
}`)
})

// uploadTable puts a datatype's table on the device, if it is to be packed by that.
func (p *port) uploadTable(t *datatype.Type) {
	if _, done := p.tables[t]; done || len(t.Blocks()) < manyBlocks || p.device.IsCPU() {
		return
	}
	if p.tables == nil {
		p.tables = make(map[*datatype.Type]driver.Memory)
	}
	table, _ := t.Table()
	p.tables[t] = p.Scratch(8 * len(table))
	p.Upload(p.tables[t], 0, kernel.Bytes(table))
}

// pack queues a copy of a part to packed, from the byte at on, or the reverse.
func (p *port) pack(packed driver.Memory, at int, part Part, unpack bool) {
	mem, base := part.Buffer.Place()
	size := part.Buffer.DType().Size()
	if part.Selection == nil { // a nil index has no size and no elements
		item := size + part.Index.DType().Size()
		p.interleave(packed, at, item, part.Buffer.Slice(part.Lo/item, part.Hi/item), unpack)
		p.interleave(packed, at+size, item, part.Index.Slice(part.Lo/item, part.Hi/item), unpack)
		return
	}
	lo, hi := part.Lo/size, part.Hi/size
	table, ok := p.tables[part.Selection]
	if !ok {
		p.Copy(size, part.Selection.Moves(lo, hi, base, at, unpack), ordered(packed, mem, unpack))
		return
	}
	words, width := part.Selection.Table()
	args := []driver.Arg{
		{Memory: packed, Offset: at, DType: dtype.Uint8},
		{Memory: mem, Offset: base, DType: dtype.Uint8},
		{Memory: table, DType: dtype.Int64},
	}
	direction := 0
	if unpack {
		direction = 1
	}
	for _, v := range []int{len(words) / width, width, lo, size, direction} {
		args = append(args, driver.Arg{DType: dtype.Int64, Value: kernel.Bytes([]int64{int64(v)})})
	}
	p.do(func() error {
		k, err := tableKernel()
		if err != nil {
			return err
		}
		return p.queue.Launch(k, hi-lo, args)
	})
}

// interleave is pack for all of a buffer, whose elements lie stride bytes apart once packed.
func (p *port) interleave(packed driver.Memory, at, stride int, b *handle.Buffer, unpack bool) {
	if b.Len() == 0 {
		return
	}
	mem, base := b.Place()
	size := b.DType().Size()
	views := ordered(kernel.View{Offset: at, Strides: []int{stride}}, kernel.View{Offset: base, Strides: []int{size}}, unpack)
	move := kernel.Move{Lo: []int{0}, Shape: []int{b.Len()}, Dst: kernel.Side{Mem: 0, View: views[0]}, Src: kernel.Side{Mem: 1, View: views[1]}}
	p.Copy(size, []kernel.Move{move}, ordered(packed, mem, unpack))
}

// ordered returns the destination and the source of a copy.
func ordered[T any](packed, loose T, unpack bool) []T {
	if unpack {
		return []T{loose, packed}
	}
	return []T{packed, loose}
}

// detach returns packed copies of parts, on their device, so that their own memory may be overwritten.
func (p *port) detach(parts ...Part) []Part {
	total := bytesOf(parts)
	if total == 0 {
		return parts
	}
	scratch := p.buffer(p.pool(), total)
	if scratch == nil {
		return parts
	}
	all := Part{Buffer: handle.NewBuffer(scratch, p.device, dtype.Uint8), Hi: total}
	copies := make([]Part, len(parts))
	for i, part := range parts {
		if copies[i] = all.cut(part.bytes()); part.bytes() > 0 {
			p.pack(scratch.Memory(), copies[i].Lo, part, false)
		}
	}
	p.Await(p.Mark())
	return copies
}
