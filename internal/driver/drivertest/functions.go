package drivertest

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// everyFunction compares each element-wise function with the portable loops.
// As compiling is slow, a kernel holds many, of which its constants pick one.
func (s *suite) everyFunction() {
	const perKernel = (kernel.MaxInstrs - 3) / 4
	types := []dtype.DType{dtype.Int32, dtype.Float32, dtype.Complex128}
	if s.Oclgrind { // which looks for bad accesses, and has a library of its own
		types = types[:1]
	} else if s.Every {
		types = dtype.All()
	}
	shape := []int{min(s.Elements, 1000)}
	for _, t := range types {
		defined := slices.DeleteFunc(kernel.Funcs(), func(f kernel.Func) bool {
			in, _, _ := f.Resolve(t)
			return in != t || slices.Contains(functions, f)
		})
		for group := range slices.Chunk(defined, perKernel) {
			c := dense(oneOf(group, t), shape, shape, constant(0))
			for i, f := range group {
				clear(c.Scalars)
				c.Scalars[i] = kernel.Int(dtype.Bool, 1)
				for k := range 2 {
					c.In[k] = operand(t, shape, c.In[k].View, s.argumentOf(f))
				}
				c.In[2] = operand(dtype.Bool, shape, c.In[2].View, s.awkward)
				s.checkFunction(f, c)
			}
		}
	}
}

// oneOf returns a program of two inputs of t and one of bools, with a constant for each function that selects it.
func oneOf(group []kernel.Func, t dtype.DType) kernel.Program {
	var b builder
	x, y, condition := b.push(kernel.Input, t), b.push(kernel.Input, t), b.push(kernel.Input, dtype.Bool)
	chosen := x
	for _, f := range group {
		_, out, _ := f.Resolve(t)
		args := [][]uint8{1: {x}, 2: {x, y}, 3: {condition, x, y}}[f.Arity()]
		chosen = b.push(kernel.Where, t, b.push(kernel.Constant, dtype.Bool), b.cast(b.push(f, out, args...), t), chosen)
	}
	return b.Program
}

func (s *suite) argumentOf(f kernel.Func) filler {
	return func(t dtype.DType) kernel.Scalar {
		part := func() float64 {
			return pick(s, -1.0, 1) * pick(s, s.Float64(), 3*s.Float64(), pick(s, 0, 1, 2, 3, 5, math.Inf(1), math.NaN()))
		}
		switch {
		case !t.IsInexact() && t != dtype.Bool:
			return pick(s, s.awkward(t), kernel.Int(t, s.Int64N(9)-4), kernel.Min.Identity(t), kernel.Max.Identity(t))
		case f == kernel.Ldexp:
			return kernel.Int(t, s.Int64N(601)-300)
		case t.Kind() == dtype.Complex:
			return kernel.Number(t, complex(part(), part()))
		}
		return pick(s, s.awkward(t), kernel.Number(t, complex(part(), 0)))
	}
}

// checkFunction wants the same bits, or for a function that is not correctly rounded a near value.
func (s *suite) checkFunction(f kernel.Func, c *kernel.Call) {
	t := result(c.Program)
	placed, out := s.place(c)
	s.must(s.queue.Map(placed))
	naiveMap(c)
	rough := f >= kernel.Sqrt || f == kernel.Power || t.Kind() == dtype.Complex && (f == kernel.Absolute || f == kernel.Sign)
	tolerance := map[dtype.DType]float64{dtype.Float16: 0x1p-10, dtype.Float32: 0x1p-19, dtype.Float64: 0x1p-48}[t.Real()]
	if f == kernel.Power && t.Kind() == dtype.Complex {
		tolerance *= 8 // the error of a logarithm is multiplied
	}
	floor := map[dtype.DType]float64{dtype.Float16: 0x1p-14, dtype.Float32: 0x1p-126, dtype.Float64: 0x1p-1022}[t.Real()]
	if f == kernel.Logaddexp || f == kernel.Logaddexp2 || f == kernel.Expm1 && t.Kind() == dtype.Complex {
		floor = 1 // they cancel
	}
	got := s.download(out, len(c.Out.Mem))
	for i := 0; i < len(got); i += t.Size() {
		element := func(mem []byte) []byte { return mem[i:][:t.Size()] }
		number := func(mem []byte) complex128 {
			v := apply(portable.Cast(t, dtype.Complex128), load(element(mem)), value{}, value{})
			return complex(math.Float64frombits(v[0]), math.Float64frombits(v[1]))
		}
		if difference(t, element(got), element(c.Out.Mem), !rough) < 0 {
			continue
		}
		if g, w := number(got), number(c.Out.Mem); !rough || !near(g, w, tolerance, floor) {
			s.Errorf("%v of %v %v, %v: got %v, want %v", f, t, number(c.In[0].Mem), number(c.In[1].Mem), g, w)
			return
		}
	}
}

// near allows each finite part an error of a fraction of want's size, or of floor if that is more.
func near(got, want complex128, fraction, floor float64) bool {
	part := func(g, w float64) bool {
		size := cmplx.Abs(want)
		if !(size <= math.MaxFloat64) {
			size = math.Abs(w)
		}
		return g == w || math.IsNaN(g) && math.IsNaN(w) || !math.IsInf(w, 0) && math.Abs(g-w) <= fraction*max(size, floor)
	}
	return part(real(got), real(want)) && part(imag(got), imag(want))
}
