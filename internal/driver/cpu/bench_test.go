package cpu

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// ones returns an operand of that shape, whose axes lie in the given order (see kernel.Dense).
func ones(t dtype.DType, shape, order []int) kernel.Operand {
	mem, one := aligned(product(shape)*t.Size()), kernel.Int(t, 1)
	for n := copy(mem, one[:t.Size()]); n < len(mem); n *= 2 {
		copy(mem[n:], mem[:n])
	}
	return kernel.Operand{Mem: mem, View: kernel.Dense(shape, order, t.Size())}
}

func product(shape []int) int {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	return n
}

// apply returns the program that applies f to its inputs.
func apply(f kernel.Func, t dtype.DType) (p kernel.Program) {
	last := kernel.Instr{Func: f, Type: t}
	for i := range uint8(f.Arity()) {
		p, last.Args[i] = append(p, kernel.Instr{Func: kernel.Input, Type: t, Args: [3]uint8{i}}), i
	}
	return append(p, last)
}

// reduceCall returns the reduction of in along axes, into a dense result.
func reduceCall(t dtype.DType, shape []int, axes uint64, in kernel.Operand) *kernel.Call {
	return &kernel.Call{Program: apply(kernel.Input, t), Shape: shape, In: []kernel.Operand{in}, Out: ones(t, keptShape(shape, axes), nil)}
}

func keptShape(shape []int, axes uint64) []int {
	kept := make([]int, len(shape))
	for axis, n := range shape {
		if kept[axis] = n; axes>>axis&1 != 0 {
			kept[axis] = 1
		}
	}
	return kept
}

func bestEngine() *Engine { return &Engine{Level: isa.Best(), Threads: runtime.GOMAXPROCS(0)} }

// BenchmarkCopyBaseline is the speed of memory on one core, for scale. Like
// the others, it counts the bytes of one array.
func BenchmarkCopyBaseline(b *testing.B) {
	dst, src := ones(dtype.Uint8, []int{64 << 20}, nil).Mem, ones(dtype.Uint8, []int{64 << 20}, nil).Mem
	b.SetBytes(int64(len(dst)))
	for b.Loop() {
		copy(dst, src)
	}
}

func BenchmarkMap(b *testing.B) {
	const t, side, tall = dtype.Float32, 4096, 4096 * 4096 / 3
	for _, bench := range []struct {
		name   string
		shape  []int
		offset int
		second []int // the strides of the second operand
	}{
		{"100", []int{100}, 0, []int{4}},
		{"100-scalar", []int{100}, 0, []int{0}},
		{"64K", []int{1 << 16}, 0, []int{4}},
		{"1M", []int{1 << 20}, 0, []int{4}},
		{"4M", []int{1 << 22}, 0, []int{4}},
		{"16M", []int{side * side}, 0, []int{4}},
		{"scalar", []int{side * side}, 0, []int{0}},
		{"row", []int{side, side}, 0, []int{0, 4}},
		{"column", []int{side, side}, 0, []int{4, 0}},
		{"reversed", []int{side * side}, 4 * (side*side - 1), []int{-4}},
		{"every-other", []int{side * side / 2}, 0, []int{8}},
		{"transposed", []int{side, side}, 0, []int{4, 4 * side}},
		{"transposed-4000", []int{4000, 4000}, 0, []int{4, 4 * 4000}},
		{"Nx3-row", []int{tall, 3}, 0, []int{0, 4}},
		{"Nx3-column", []int{tall, 3}, 0, []int{4, 0}},
	} {
		b.Run(bench.name, func(b *testing.B) {
			view := kernel.View{Offset: bench.offset, Strides: bench.second}
			_, end := view.Span(bench.shape, t.Size())
			e, c := bestEngine(), &kernel.Call{
				Program: apply(kernel.Subtract, t), Shape: bench.shape, Out: ones(t, bench.shape, nil),
				In: []kernel.Operand{ones(t, bench.shape, nil), {Mem: ones(t, []int{end / t.Size()}, nil).Mem, View: view}},
			}
			b.SetBytes(int64(len(c.Out.Mem)))
			b.ReportAllocs()
			for b.Loop() {
				e.Map(c)
			}
		})
	}
}

func BenchmarkExp(b *testing.B) {
	shape := []int{1 << 25}
	for _, t := range []dtype.DType{dtype.Float32, dtype.Float64} {
		b.Run(t.String(), func(b *testing.B) {
			e, c := bestEngine(), &kernel.Call{
				Program: apply(kernel.Exp, t), Shape: shape, Out: ones(t, shape, nil), In: []kernel.Operand{ones(t, shape, nil)},
			}
			b.SetBytes(int64(len(c.Out.Mem)))
			for b.Loop() {
				e.Map(c)
			}
		})
	}
}

func BenchmarkReduce(b *testing.B) {
	const t, count = dtype.Float32, 1 << 25
	in := ones(t, []int{count}, nil)
	for _, r := range []kernel.Reduction{kernel.Sum, kernel.Max} {
		for _, bench := range []struct {
			shape []int
			axes  uint64
		}{
			{[]int{100}, 0b1},
			{[]int{count}, 0b1},
			{[]int{4096, count / 4096}, 0b01},
			{[]int{4096, count / 4096}, 0b10},
			{[]int{count / 3, 3}, 0b01},
			{[]int{count / 3, 3}, 0b10},
			{[]int{count / 30, 30}, 0b10},
			{[]int{count / 300, 300}, 0b10},
			{[]int{count / 9, 3, 3}, 0b010},
			{[]int{count / 400, 20, 20}, 0b010},
			{[]int{256, 256, 512}, 0b101},
			{[]int{4096, 2048, 3}, 0b101},
		} {
			b.Run(fmt.Sprintf("%v/%v/%0*b", r, bench.shape, len(bench.shape), bench.axes), func(b *testing.B) {
				in.View = kernel.Dense(bench.shape, nil, t.Size())
				e, c := bestEngine(), reduceCall(t, bench.shape, bench.axes, in)
				b.SetBytes(int64(product(bench.shape) * t.Size()))
				b.ReportAllocs()
				for b.Loop() {
					e.Reduce(r, bench.axes, c)
				}
			})
		}
	}
}

func BenchmarkCombine(b *testing.B) {
	for _, n := range []int{1, 1 << 10, 1 << 23} {
		b.Run(fmt.Sprint(8*n, "B"), func(b *testing.B) {
			e, x, y := bestEngine(), ones(dtype.Float64, []int{n}, nil).Mem, ones(dtype.Float64, []int{n}, nil).Mem
			b.SetBytes(int64(len(x)))
			b.ReportAllocs()
			for b.Loop() {
				e.Combine(kernel.Sum, dtype.Float64, x, x, y)
			}
		})
	}
}

func BenchmarkFor(b *testing.B) {
	e := bestEngine()
	for b.Loop() {
		e.For(8, func(int) {})
	}
}
