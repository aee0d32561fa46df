package drivertest

import (
	"bytes"
	"math"
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/kernel"
)

func on(m driver.Memory, v kernel.View) kernel.Operand {
	return kernel.Operand{Mem: m.Bytes, Handle: m.Handle, View: v}
}

// place returns c with its operands on the device, and the memory of its output.
// An input that is the output stays so.
func (s *suite) place(c *kernel.Call) (*kernel.Call, driver.Memory) {
	placed, out := *c, s.upload(c.Out.Mem)
	placed.Out, placed.In = on(out, c.Out.View), slices.Clone(c.In)
	for i, in := range c.In {
		if placed.In[i] = placed.Out; len(in.Mem) == 0 || &in.Mem[0] != &c.Out.Mem[0] {
			placed.In[i] = on(s.upload(in.Mem), in.View)
		}
	}
	return &placed, out
}

// compare checks all of the output's memory, gaps included.
func (s *suite) compare(what any, c *kernel.Call, out driver.Memory, signedZeros bool) {
	s.Helper()
	t, got := result(c.Program), s.download(out, len(c.Out.Mem))
	if i := difference(t, got, c.Out.Mem, signedZeros); i >= 0 {
		views := []kernel.View{c.Out.View}
		for _, in := range c.In {
			views = append(views, in.View)
		}
		n := t.Real().Size()
		s.Errorf("%v to %v: at byte %d got %x, want %x\nshape %v, views %v\nprogram %v", what, t, i, got[i:][:n], c.Out.Mem[i:][:n], c.Shape, views, c.Program)
	}
}

func (s *suite) checkMap(c *kernel.Call) {
	s.Helper()
	placed, out := s.place(c)
	s.must(s.queue.Map(placed))
	naiveMap(c)
	s.compare("map", c, out, true)
}

func (s *suite) checkReduce(r kernel.Reduction, axes uint64, c *kernel.Call) {
	s.Helper()
	placed, out := s.place(c)
	s.must(s.queue.Reduce(r, axes, placed))
	naiveReduce(r, axes, c)
	s.compare([]any{r, "along", axes}, c, out, r != kernel.Prod) // the order sets the zeros of a complex product
}

// dense returns a call whose operands are in C order.
func dense(p kernel.Program, shape, outShape []int, fill filler) *kernel.Call {
	t := result(p)
	c := &kernel.Call{Program: p, Shape: shape, Out: operand(t, outShape, kernel.Dense(outShape, nil, t.Size()), fill)}
	for _, instr := range p {
		switch t := instr.Type; instr.Func {
		case kernel.Input:
			c.In = append(c.In, operand(t, shape, kernel.Dense(shape, nil, t.Size()), fill))
		case kernel.Constant:
			c.Scalars = append(c.Scalars, fill(t))
		}
	}
	return c
}

func constant(v int64) filler { return func(t dtype.DType) kernel.Scalar { return kernel.Int(t, v) } }

// arithmetic tries every cast to a dtype and every function of it in one
// kernel, as compiling is slow. The casts are added up, but at each index all
// are zero save one; and the operands of the functions are often neutral.
func (s *suite) arithmetic() {
	all := dtype.All()
	shape := []int{min(s.Elements, 20000)}
	for _, t := range all {
		var b builder
		x := b.push(kernel.Cast, t, b.push(kernel.Input, all[0]))
		for _, from := range all[1:] {
			x = b.apply(kernel.Add, x, b.push(kernel.Cast, t, b.push(kernel.Input, from)))
		}
		factor, term := b.push(kernel.Input, t), b.push(kernel.Input, t)
		for _, f := range functions {
			if in, _, err := f.Resolve(t); err == nil && in == t {
				other := map[kernel.Func]uint8{kernel.Multiply: factor, kernel.Divide: factor, kernel.Subtract: term, kernel.Add: term}
				x = b.apply(f, []uint8{x, other[f]}[:f.Arity()]...)
			}
		}
		c := dense(b.Program, shape, shape, constant(0))
		for i := range shape[0] {
			set := func(input int, t dtype.DType, fill filler) {
				v := fill(t)
				copy(c.In[input].Mem[i*t.Size():], v[:t.Size()])
			}
			from := pick(s, i%len(all), i%len(all), int(t-all[0]))
			set(from, all[from], s.awkward)
			set(len(all), t, pick(s, constant(1), constant(1), s.ordinary, s.awkward))
			set(len(all)+1, t, pick(s, constant(0), constant(0), s.ordinary, s.awkward))
		}
		s.checkMap(c)
	}
}

func (s *suite) maps() {
	p := affine(dtype.Float32)
	for range 2 * s.Rounds {
		shape := s.shape(s.Elements)
		c := s.call(p, shape, shape, s.ordinary)
		if s.IntN(4) == 0 {
			c.In[1] = c.Out
		}
		s.checkMap(c)
	}

	// A transpose whose tiles do not fit its edges, of elements that are aligned only to their parts.
	shape := []int{2, 37, 45}
	c := dense(affine(dtype.Complex128), shape, shape, s.ordinary)
	c.In[0].Mem = append(make([]byte, 8), c.In[0].Mem...)
	c.In[0].View = kernel.View{Offset: 8, Strides: kernel.Dense(shape, []int{2, 0, 1}, 16).Strides}
	s.checkMap(c)

	for range 1 + 30*int(bit(s.Every)) {
		shape := s.shape(s.Elements)
		s.checkMap(s.call(s.program(), shape, shape, s.ordinary))
	}
	for _, t := range dtype.All() {
		if s.Every || t == dtype.Complex64 {
			s.checkMap(s.call(kernel.Program{{Func: kernel.Constant, Type: t}}, []int{3}, []int{3}, s.ordinary))
		}
	}
}

func (s *suite) copies() {
	for round := range 16 + 2*s.Rounds {
		size, shape := round%16+1, s.shape(s.Elements/2)
		if round >= 16 {
			size = pick(s, 1, 4, 16)
		}
		align := pick(s, size, size, max(size/2, 1))
		var host [2][]byte
		var views [2]kernel.View
		var mems []driver.Memory
		for i := range host {
			views[i] = s.view(shape, size, align, i == 1)
			_, end := views[i].Span(shape, size)
			host[i] = s.noise(end)
			mems = append(mems, s.upload(host[i]))
		}
		side := func(i int, lo []int) kernel.Side {
			return kernel.Side{Mem: i, View: views[i].Shift(make([]int, len(lo)), lo)}
		}
		origin := make([]int, len(shape))
		moves := []kernel.Move{{Lo: origin, Shape: slices.Clone(shape), Dst: side(0, origin), Src: side(1, origin)}}
		if len(shape) > 0 && s.IntN(2) == 0 {
			axis, lo, rest := s.IntN(len(shape)), slices.Clone(origin), slices.Clone(shape)
			lo[axis] = shape[axis] / 2
			moves[0].Shape[axis], rest[axis] = lo[axis], shape[axis]-lo[axis]
			moves = append(moves, kernel.Move{Lo: lo, Shape: rest, Dst: side(0, lo), Src: side(1, lo)})
		}
		s.must(s.queue.Copy(size, moves, mems))
		for index := range indices(shape) {
			copy(at(host[0], views[0], size, index), at(host[1], views[1], size, index))
		}
		if !bytes.Equal(s.download(mems[0], len(host[0])), host[0]) {
			s.Fatalf("the copy of elements of %d bytes by %v is wrong", size, moves)
		}
	}
}

func (s *suite) noise(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(s.Uint32())
	}
	return data
}

func (s *suite) reductions() {
	few := map[kernel.Reduction][]dtype.DType{
		kernel.Sum: {dtype.Bool, dtype.Complex128}, kernel.Prod: {dtype.Uint16, dtype.Complex64},
		kernel.Min: {dtype.Int8, dtype.Float16}, kernel.Max: {dtype.Float64, dtype.Complex64},
	}
	for r := kernel.Sum; r <= kernel.BitwiseXor; r++ {
		for _, t := range dtype.All() {
			if !r.Suits(t) || !s.Every && !slices.Contains(few[r], t) {
				continue
			}
			for _, shape := range [][]int{{24, 3}, {3, 50}, {2, 0}, {5, 1}} {
				s.checkReduce(r, 2, dense(read(t), shape, keptShape(shape, 2), s.exact(r)))
			}
		}
	}
}

// reductionGeometry sums integers, of which any that is lost or repeated shows.
func (s *suite) reductionGeometry() {
	for round := range 2 * s.Rounds {
		p := read(dtype.Int32)
		if s.Every && round%2 == 0 {
			p = affine(dtype.Int32)
		}
		shape := s.shape(s.Elements)
		axes := s.Uint64N(1 << len(shape))
		s.checkReduce(kernel.Sum, axes, s.call(p, shape, keptShape(shape, axes), s.awkward))
	}
	// Few outputs of many values take more than one pass.
	long := max(s.Elements, 9000)
	for _, shape := range [][]int{{long}, {long / 3, 3}, {2, long / 2}, {long / 40, 40}} {
		for axes := uint64(1); axes <= uint64(len(shape)); axes++ {
			s.checkReduce(kernel.Sum, axes, dense(read(dtype.Int32), shape, keptShape(shape, axes), s.awkward))
		}
	}
}

// accuracy sums tenths, whose plain sum is wrong in its fifth digit after some thousands.
func (s *suite) accuracy() {
	n := 16 * s.Elements
	tenth := func(t dtype.DType) kernel.Scalar { return kernel.Number(t, 0.1) }
	for _, shape := range [][]int{{n, 1}, {n / 2, 2}} {
		placed, out := s.place(dense(read(dtype.Float32), shape, keptShape(shape, 1), tenth))
		s.must(s.queue.Reduce(kernel.Sum, 1, placed))
		want := float64(shape[0]) * float64(float32(0.1))
		for _, got := range kernel.Elements[float32](s.download(out, out.Size)) {
			if !(math.Abs(float64(got)/want-1) < 2e-6) {
				s.Errorf("the sum of %d tenths is %v, want %v", shape[0], got, want)
			}
		}
	}
}

// manyAxes makes geometry too large to pass directly.
func (s *suite) manyAxes() {
	shape := []int{2, 3, 2, 2, 3, 2, 2, 2}
	scattered := func(axes uint64) *kernel.Call {
		c := dense(affine(dtype.Int32), shape, keptShape(shape, axes), s.awkward)
		c.In[0].View = kernel.Dense(shape, []int{7, 5, 3, 1, 6, 4, 2, 0}, 4)
		return c
	}
	s.checkMap(scattered(0))
	for _, axes := range []uint64{0b1, 0b01010101, 0b11111111} {
		s.checkReduce(kernel.Sum, axes, scattered(axes))
	}
}
