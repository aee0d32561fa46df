package cpu

import (
	"bytes"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

// The naive evaluator takes one element at a time, with the portable loops for
// its arithmetic. Package loops checks those against NumPy.

type value [2]uint64 // aligned for any dtype

func (v *value) bytes(t dtype.DType) []byte { return kernel.Bytes(v[:])[:t.Size()] }

func one(loop loops.Loop, x, y value) (v value) {
	loop(unsafe.Pointer(&v), unsafe.Pointer(&x), unsafe.Pointer(&y), nil, 1)
	return v
}

func element(o kernel.Operand, t dtype.DType, index []int) []byte {
	offset := o.Offset
	for axis, i := range index {
		offset += i * o.Strides[axis]
	}
	return o.Mem[offset:][:t.Size()]
}

func indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for n := product(shape); n > 0 && yield(index); n-- {
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

func evaluate(c *kernel.Call, index []int) value {
	set := loops.At(isa.Portable)
	var values [kernel.MaxInstrs]value
	for i, instr := range c.Program {
		x, y := values[instr.Args[0]], values[instr.Args[1]]
		switch instr.Func {
		case kernel.Input:
			copy(values[i].bytes(instr.Type), element(c.In[instr.Args[0]], instr.Type, index))
		case kernel.Constant:
			copy(values[i].bytes(instr.Type), c.Scalars[instr.Args[0]][:])
		case kernel.Cast:
			values[i] = one(set.Cast(c.Program[instr.Args[0]].Type, instr.Type), x, y)
		default:
			values[i] = one(set.Func(instr.Func, c.Program[instr.Args[0]].Type), x, y)
		}
	}
	return values[len(c.Program)-1]
}

func resultType(c *kernel.Call) dtype.DType { return c.Program[len(c.Program)-1].Type }

func naiveMap(c *kernel.Call) {
	t := resultType(c)
	for index := range indices(c.Shape) {
		v := evaluate(c, index)
		copy(element(c.Out, t, index), v.bytes(t))
	}
}

func naiveReduce(r kernel.Reduction, axes uint64, c *kernel.Call) {
	t, out := resultType(c), c.Out
	out.Strides = slices.Clone(out.Strides)
	for axis := range out.Strides {
		out.Strides[axis] *= 1 - int(axes>>axis&1)
	}
	identity := r.Identity(t)
	for index := range indices(keptShape(c.Shape, axes)) {
		copy(element(out, t, index), identity[:])
	}
	for index := range indices(c.Shape) {
		var sum value
		copy(sum.bytes(t), element(out, t, index))
		sum = one(loops.At(isa.Portable).Combine(r, t), sum, evaluate(c, index))
		copy(element(out, t, index), sum.bytes(t))
	}
}

// difference returns the first element in which two memories differ, or -1. All NaNs are alike.
func difference(t dtype.DType, a, b []byte) int {
	if bytes.Equal(a, b) {
		return -1
	}
	part := t.Real()
	isNaN := func(mem []byte) bool {
		var v value
		copy(v.bytes(part), mem)
		return math.IsNaN(math.Float64frombits(one(loops.At(isa.Portable).Cast(part, dtype.Float64), v, v)[0]))
	}
	for i := 0; i < len(a); i += part.Size() {
		x, y := a[i:][:part.Size()], b[i:][:part.Size()]
		if !bytes.Equal(x, y) && !(isNaN(x) && isNaN(y)) {
			return i / t.Size()
		}
	}
	return -1
}

// A source draws random calls.
type source struct {
	*rand.Rand
	number func() complex128 // draws the value of an element
}

func newSource(seed int) *source {
	s := &source{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	s.number = func() complex128 { return complex(40*s.NormFloat64(), s.NormFloat64()) }
	return s
}

func pick[T any](s *source, from ...T) T { return from[s.IntN(len(from))] }

func (s *source) scalar(t dtype.DType) kernel.Scalar {
	v := s.number()
	if t.IsInexact() {
		return kernel.Number(t, v)
	}
	if t == dtype.Bool {
		return kernel.Int(t, int64(real(v))&1)
	}
	return kernel.Int(t, int64(real(v)))
}

// shape returns a shape of at most limit elements.
func (s *source) shape(limit int) []int {
	shape := make([]int, pick(s, 0, 1, 1, 2, 2, 2, 3, 3, 4, 6))
	for _, axis := range s.Perm(len(shape)) {
		shape[axis] = 1 + s.IntN(min(limit, pick(s, 1, 3, 4, 20, 70, 300, 300, 5000, limit)))
		limit /= shape[axis]
	}
	if len(shape) > 0 && s.IntN(25) == 0 {
		shape[s.IntN(len(shape))] = 0
	}
	return shape
}

// operand returns a view that may be transposed, sliced, reversed and, if allowed, broadcast.
func (s *source) operand(t dtype.DType, shape []int, broadcast bool) kernel.Operand {
	order := s.Perm(len(shape))
	if s.IntN(2) == 0 {
		slices.Sort(order)
	}
	odds := pick(s, 3, 8, 1000) // against each oddity
	view, stride := kernel.View{Offset: s.IntN(3) * t.Size(), Strides: make([]int, len(shape))}, t.Size()
	for _, axis := range slices.Backward(order) {
		if broadcast && s.IntN(odds) == 0 {
			continue
		}
		if s.IntN(odds) == 0 {
			stride += pick(s, t.Size(), stride)
		}
		view.Strides[axis] = stride
		if s.IntN(odds) == 0 {
			view.Offset, view.Strides[axis] = view.Offset+stride*max(shape[axis]-1, 0), -stride
		}
		stride *= max(shape[axis], 1)
	}
	_, end := view.Span(shape, t.Size())
	mem := make([]byte, end)
	for i := 0; i < end; i += t.Size() {
		v := s.scalar(t)
		copy(mem[i:], v[:t.Size()])
	}
	return kernel.Operand{Mem: mem, View: view}
}

// call returns a call without an output, whose program applies about steps functions.
func (s *source) call(shape []int, steps int) *kernel.Call {
	c := &kernel.Call{Shape: shape}
	push := func(instr kernel.Instr) uint8 {
		c.Program = append(c.Program, instr)
		return uint8(len(c.Program) - 1)
	}
	usual := pick(s, dtype.All()...)
	arg := func() uint8 {
		t := pick(s, usual, usual, pick(s, dtype.All()...))
		switch n := s.IntN(6); {
		case n < 3 && len(c.Program) > 0:
			return uint8(pick(s, len(c.Program)-1, s.IntN(len(c.Program))))
		case n == 3 || len(c.In) == kernel.MaxInputs:
			c.Scalars = append(c.Scalars, s.scalar(t))
			return push(kernel.Instr{Func: kernel.Constant, Type: t, Args: [3]uint8{uint8(len(c.Scalars) - 1)}})
		}
		c.In = append(c.In, s.operand(t, shape, true))
		return push(kernel.Instr{Func: kernel.Input, Type: t, Args: [3]uint8{uint8(len(c.In) - 1)}})
	}
	cast := func(arg uint8, t dtype.DType) uint8 {
		if c.Program[arg].Type == t {
			return arg
		}
		return push(kernel.Instr{Func: kernel.Cast, Type: t, Args: [3]uint8{arg}})
	}
	for arg(); steps > 0 && len(c.Program) <= kernel.MaxInstrs-6; steps-- {
		f := pick(s, kernel.Add, kernel.Subtract, kernel.Multiply, kernel.Divide, kernel.Negative, kernel.Conjugate)
		x := uint8(len(c.Program) - 1)
		y := x
		if f.Arity() == 2 {
			y = arg()
		}
		if in, out, err := f.Resolve(dtype.Promote(c.Program[x].Type, c.Program[y].Type)); err == nil {
			push(kernel.Instr{Func: f, Type: out, Args: [3]uint8{cast(y, in), cast(x, in)}})
		}
	}
	if s.IntN(4) == 0 {
		cast(uint8(len(c.Program)-1), pick(s, dtype.All()...))
	}
	return c
}

// engines returns one for each level, with various numbers of threads.
func engines() (all []*Engine) {
	for _, level := range isa.Supported() {
		all = append(all, &Engine{Level: level, Threads: 1}, &Engine{Level: level, Threads: 2 + 3*int(level)})
	}
	return all
}

// withFreshOut returns c with a copy of its output, which any input that shared it shares again.
func withFreshOut(c *kernel.Call) *kernel.Call {
	fresh := *c
	fresh.Out.Mem, fresh.In = slices.Clone(c.Out.Mem), slices.Clone(c.In)
	for i, in := range c.In {
		if len(in.Mem) > 0 && len(c.Out.Mem) > 0 && &in.Mem[0] == &c.Out.Mem[0] {
			fresh.In[i].Mem = fresh.Out.Mem
		}
	}
	return &fresh
}
