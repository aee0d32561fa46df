package drivertest

import (
	"math"
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

func pick[T any](s *suite, from ...T) T { return from[s.IntN(len(from))] }

// A filler draws one element.
type filler func(dtype.DType) kernel.Scalar

var edges = []float64{
	0, 1, 0.5, 0.1, 3, 127.9, 128, 255.5, 256, 2049, 2049.0000001, 32768, 65504, 65519.999, 65520, 65536,
	0x1p-14, 0x1p-24, 0x1p-25, 0x1.0000000001p-25, 0x1p-126, 0x1p-149, 0x1p-1074,
	0x1p31 - 1, 0x1p31, 0x1p32, 0x1p53 + 2, 0x1p63, 0x1.8p63, 0x1p64, 1e30, math.MaxFloat32, 1e300, math.Inf(1), math.NaN(),
}

// awkward draws any element, and often one at which some dtype overflows or rounds.
func (s *suite) awkward(t dtype.DType) kernel.Scalar {
	if t.IsInteger() {
		tie := int64(1<<62 + 1<<38) // between two float32s
		if !s.Oclgrind {
			tie++
		}
		return kernel.Int(t, pick(s, int64(s.Uint64())>>s.IntN(64), int64(1)<<s.IntN(64)+s.Int64N(3)-1, tie))
	}
	if t == dtype.Bool {
		return kernel.Int(t, s.Int64N(2))
	}
	part := func() float64 { return pick(s, -1.0, 1) * pick(s, pick(s, edges...), math.Exp(4*s.NormFloat64())) }
	return kernel.Number(t, complex(part(), part()))
}

// ordinary draws elements that seldom overflow, so that one does not hide another.
func (s *suite) ordinary(t dtype.DType) kernel.Scalar {
	if t.IsInexact() {
		return kernel.Number(t, complex(9*s.NormFloat64(), s.NormFloat64()))
	}
	return s.awkward(t)
}

// exact returns a filler whose elements r combines to the same result in any order.
func (s *suite) exact(r kernel.Reduction) filler {
	return func(t dtype.DType) kernel.Scalar {
		switch {
		case r == kernel.Prod && t.IsInteger():
			return kernel.Int(t, s.Int64()|1)
		case r == kernel.Prod && t.IsInexact():
			return kernel.Number(t, pick(s, 1, -1, complex(bit(t == t.Real()), bit(t != t.Real()))))
		case r == kernel.Sum && t.IsInexact():
			return kernel.Number(t, complex(float64(s.IntN(7)-3), float64(s.IntN(3))))
		case (r == kernel.Min || r == kernel.Max) && t.Kind() == dtype.Complex: // which of two NaNs wins is open
			return kernel.Number(t, pick(s, complex(float64(s.IntN(5)), s.NormFloat64()), complex(2, 0), pick(s, 1, 2, 3, complex(1, math.NaN()))))
		case s.IntN(4) == 0:
			return kernel.Number(t, complex(pick(s, 0, math.Copysign(0, -1)), 0))
		}
		return s.awkward(t)
	}
}

func bit(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// shape returns one of at most limit elements.
func (s *suite) shape(limit int) []int {
	shape := make([]int, pick(s, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3))
	for _, axis := range s.Perm(len(shape)) {
		shape[axis] = 1 + s.IntN(min(limit, pick(s, 1, 4, 40, 40, 300, 300, 3000, limit)))
		limit /= shape[axis]
	}
	if len(shape) > 0 && s.IntN(25) == 0 {
		shape[s.IntN(len(shape))] = 0
	}
	return shape
}

// view returns one that may be transposed, sliced, reversed and, if allowed, broadcast.
// Its gaps are multiples of align.
func (s *suite) view(shape []int, size, align int, broadcast bool) kernel.View {
	order := s.Perm(len(shape))
	if s.IntN(2) == 0 {
		slices.Sort(order)
	}
	odds := pick(s, 3, 8, 1000) // against each oddity
	v, stride := kernel.View{Offset: s.IntN(3) * align, Strides: make([]int, len(shape))}, size
	for _, axis := range slices.Backward(order) {
		if broadcast && s.IntN(odds) == 0 {
			continue
		}
		if s.IntN(odds) == 0 {
			stride += pick(s, align, stride)
		}
		if v.Strides[axis] = stride; s.IntN(odds) == 0 {
			v.Offset, v.Strides[axis] = v.Offset+stride*max(shape[axis]-1, 0), -stride
		}
		stride *= max(shape[axis], 1)
	}
	return v
}

// operand gives a view memory that ends with its last element.
func operand(t dtype.DType, shape []int, v kernel.View, fill filler) kernel.Operand {
	_, end := v.Span(shape, t.Size())
	mem := make([]byte, end)
	for i := 0; i < end; i += t.Size() {
		element := fill(t)
		copy(mem[i:], element[:t.Size()])
	}
	return kernel.Operand{Mem: mem, View: v}
}

// call draws the operands of p, whose result has outShape.
func (s *suite) call(p kernel.Program, shape, outShape []int, fill filler) *kernel.Call {
	t := result(p)
	c := &kernel.Call{Program: p, Shape: shape, Out: operand(t, outShape, s.view(outShape, t.Size(), t.Size(), false), s.ordinary)}
	for _, instr := range p {
		switch t := instr.Type; instr.Func {
		case kernel.Input:
			c.In = append(c.In, operand(t, shape, s.view(shape, t.Size(), t.Size(), true), fill))
		case kernel.Constant:
			c.Scalars = append(c.Scalars, fill(t))
		}
	}
	return c
}

// A builder writes a program, whose inputs and constants are numbered in order.
type builder struct {
	kernel.Program
	leaves [kernel.Constant + 1]uint8
}

func (b *builder) push(f kernel.Func, t dtype.DType, args ...uint8) uint8 {
	instr := kernel.Instr{Func: f, Type: t}
	if copy(instr.Args[:], args); f <= kernel.Constant {
		instr.Args[0] = b.leaves[f]
		b.leaves[f]++
	}
	b.Program = append(b.Program, instr)
	return uint8(len(b.Program) - 1)
}

func (b *builder) cast(x uint8, t dtype.DType) uint8 {
	if b.Program[x].Type == t {
		return x
	}
	return b.push(kernel.Cast, t, x)
}

// apply returns f of args, or the first of them if NumPy refuses.
func (b *builder) apply(f kernel.Func, args ...uint8) uint8 {
	in, out, err := f.Resolve(dtype.Promote(b.Program[args[0]].Type, b.Program[args[len(args)-1]].Type))
	if err != nil {
		return args[0]
	}
	for i := range args {
		args[i] = b.cast(args[i], in)
	}
	return b.push(f, out, args...)
}

var functions = []kernel.Func{kernel.Multiply, kernel.Subtract, kernel.Divide, kernel.Conjugate, kernel.Negative, kernel.Add}

// program draws one of a few steps and mixed dtypes.
func (s *suite) program() kernel.Program {
	var b builder
	x := b.push(pick(s, kernel.Input, kernel.Input, kernel.Input, kernel.Constant), pick(s, dtype.All()...))
	for range s.IntN(5) {
		f, args := pick(s, functions...), []uint8{x}
		if f.Arity() == 2 {
			args = append(args, b.push(pick(s, kernel.Input, kernel.Constant), pick(s, dtype.All()...)))
		}
		x = b.apply(f, args...)
	}
	b.push(kernel.Cast, pick(s, b.Program[x].Type, pick(s, dtype.All()...)), x)
	return b.Program
}

// affine returns x*k + y.
func affine(t dtype.DType) kernel.Program {
	var b builder
	b.apply(kernel.Add, b.apply(kernel.Multiply, b.push(kernel.Input, t), b.push(kernel.Constant, t)), b.push(kernel.Input, t))
	return b.Program
}

func read(t dtype.DType) kernel.Program { return kernel.Program{{Func: kernel.Input, Type: t}} }
