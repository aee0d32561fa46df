package cpu

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// checkMap compares all of the output's memory, so a stray write shows too.
func checkMap(t *testing.T, seed int, c *kernel.Call) {
	t.Helper()
	want := withFreshOut(c)
	naiveMap(want)
	for _, e := range engines() {
		got := withFreshOut(c)
		e.Map(got)
		if i := difference(resultType(c), got.Out.Mem, want.Out.Mem); i >= 0 {
			t.Fatalf("seed %d, %v on %d threads: element %d of the memory is wrong for shape %v and program %v", seed, e.Level, e.Threads, i, c.Shape, c.Program)
		}
	}
}

func TestMapMatchesNaive(t *testing.T) {
	for seed := range 400 {
		s := newSource(seed)
		limit, steps := 5000, pick(s, 0, 1, 1, 2, 3, 5)
		switch seed % 25 {
		case 0:
			limit = 100_000
		case 1:
			limit, steps = 1500, kernel.MaxInstrs
		}
		c := s.call(s.shape(limit), steps)
		c.Out = s.operand(resultType(c), c.Shape, false)
		if first := c.Program[0]; first.Func == kernel.Input && first.Type == resultType(c) && s.IntN(3) == 0 {
			c.In[0] = c.Out
		}
		checkMap(t, seed, c)
	}
}

func TestMapTransposed(t *testing.T) {
	for seed, typ := range []dtype.DType{dtype.Int8, dtype.Int16, dtype.Float32, dtype.Float64, dtype.Complex128} {
		for _, shape := range [][]int{{131, 2, 97}, {3, 1, 5000}, {5000, 1, 3}, {128, 1, 128}} {
			s := newSource(seed)
			n := product(shape)
			dense := func(order []int) kernel.Operand {
				mem := make([]byte, n*typ.Size())
				for i := range n {
					v := s.scalar(typ)
					copy(mem[i*typ.Size():], v[:typ.Size()])
				}
				return kernel.Operand{Mem: mem, View: kernel.Dense(shape, order, typ.Size())}
			}
			in := []kernel.Operand{dense(nil), dense([]int{2, 1, 0})}
			checkMap(t, seed, &kernel.Call{Program: apply(kernel.Subtract, typ), Shape: shape, In: in, Out: dense(nil)})
		}
	}
}

func TestMapStreamsLargeOutput(t *testing.T) {
	const typ, cols = dtype.Int32, 1001
	shape := []int{streamBytes/typ.Size()/cols + 1, cols}
	numbers := make([]int32, shape[0]+cols)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	along := func(strides ...int) kernel.Operand {
		return kernel.Operand{Mem: kernel.Bytes(numbers), View: kernel.View{Strides: strides}}
	}
	got := make([]int32, product(shape)+1)[1:] // not at the start of a line
	bestEngine().Map(&kernel.Call{
		Program: apply(kernel.Add, typ), Shape: shape, In: []kernel.Operand{along(4, 0), along(0, 4)},
		Out: kernel.Operand{Mem: kernel.Bytes(got), View: kernel.Dense(shape, nil, typ.Size())},
	})
	for row := range shape[0] {
		if !slices.Equal(got[row*cols:][:cols], numbers[row:][:cols]) {
			t.Fatalf("row %d is wrong", row)
		}
	}
}

func TestMapOnSixtyFourAxes(t *testing.T) {
	s, shape := newSource(1), slices.Repeat([]int{1, 1, 1, 1, 1, 1, 1, 2}, 8)
	in := ones(dtype.Float32, shape, s.Perm(maxAxes))
	for i := range kernel.Elements[float32](in.Mem) {
		kernel.Elements[float32](in.Mem)[i] = float32(i)
	}
	checkMap(t, 1, &kernel.Call{Program: apply(kernel.Negative, dtype.Float32), Shape: shape, In: []kernel.Operand{in}, Out: ones(dtype.Float32, shape, nil)})
	const axes = 1<<63 | 1<<7 | 1<<40
	checkReduce(t, 1, kernel.Sum, axes, reduceCall(dtype.Float32, shape, axes, in))
}

func TestLongCallsYield(t *testing.T) {
	var yields atomic.Int64
	e, shape := bestEngine(), []int{1 << 22}
	e.Threads, e.Yield = 1, func() { yields.Add(1) }
	x := ones(dtype.Float32, shape, nil)
	for name, run := range map[string]func(){
		"Map": func() {
			e.Map(&kernel.Call{Program: apply(kernel.Negative, dtype.Float32), Shape: shape, In: []kernel.Operand{x}, Out: x})
		},
		"Reduce":  func() { e.Reduce(kernel.Sum, 1, reduceCall(dtype.Float32, shape, 1, x)) },
		"Combine": func() { e.Combine(kernel.Max, dtype.Float32, x.Mem, x.Mem, x.Mem) },
	} {
		yields.Store(0)
		if run(); yields.Load() < int64(len(x.Mem)/yieldBytes) {
			t.Errorf("%s yielded %d times over %d bytes", name, yields.Load(), len(x.Mem))
		}
	}
}

func TestMalformedCallsPanic(t *testing.T) {
	e, x := bestEngine(), ones(dtype.Float32, []int{10}, nil)
	backwards := kernel.Operand{Mem: x.Mem, View: kernel.View{Offset: 32, Strides: []int{-4}}}
	call := func(f kernel.Func, t dtype.DType, n int, in kernel.Operand) *kernel.Call {
		return &kernel.Call{Program: apply(f, t), Shape: []int{n}, In: []kernel.Operand{in}, Out: x}
	}
	for want, run := range map[string]func(){
		"bytes 0 to 44 of a memory of 40":       func() { e.Map(call(kernel.Negative, dtype.Float32, 11, x)) },
		"bytes -4 to 36 of a memory of 40":      func() { e.Map(call(kernel.Negative, dtype.Float32, 10, backwards)) },
		"negative is not defined for bool":      func() { e.Map(call(kernel.Negative, dtype.Bool, 10, x)) },
		"bitwise or is not defined for float32": func() { e.Reduce(kernel.BitwiseOr, 1, call(kernel.Input, dtype.Float32, 10, x)) },
		"cannot combine 40 and 8 bytes":         func() { e.Combine(kernel.Sum, dtype.Float32, x.Mem, x.Mem, x.Mem[:8]) },
		"sum of float32 has no location":        func() { e.CombineLocations(kernel.Sum, dtype.Float32, nil, nil, nil, nil, nil, nil) },
	} {
		func() {
			defer func() {
				if got, _ := recover().(string); !strings.Contains(got, want) {
					t.Errorf("got the panic %q, want %q", got, want)
				}
			}()
			run()
		}()
	}
}
