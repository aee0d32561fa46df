package render

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// What the kernels compute is checked by package drivertest, on each driver.

var (
	gpu = Target{Dialect: OpenCL, Group: 256, Cores: 100, LocalBytes: 24 << 10, ArgBytes: 1024, Float64: true}
	cpu = Target{Dialect: OpenCL, Group: 1, Cores: 8, LocalBytes: 24 << 10, ArgBytes: 1024, Float64: true}

	scaled = kernel.Program{
		{Func: kernel.Input, Type: dtype.Float32},
		{Func: kernel.Constant, Type: dtype.Float32},
		{Func: kernel.Multiply, Type: dtype.Float32, Args: [3]uint8{0, 1}},
	}
)

// A recorder notes what is asked of it.
type recorder struct {
	each            func(*Launch)
	copied, scratch int // bytes
}

func (r *recorder) Run(l *Launch) error {
	r.each(l)
	return nil
}

func (r *recorder) CopyBytes(_ uintptr, _ int, _ uintptr, _, n int) error {
	r.copied += n
	return nil
}

func (r *recorder) Scratch(_, n int) (uintptr, error) {
	r.scratch += n
	return 1, nil
}

func call(shape, order []int) *kernel.Call {
	return &kernel.Call{
		Program: scaled, Shape: shape, Scalars: make([]kernel.Scalar, 1),
		Out: kernel.Operand{View: kernel.Dense(shape, nil, 4)}, In: []kernel.Operand{{View: kernel.Dense(shape, order, 4)}},
	}
}

func TestFewSourcesServeAllShapes(t *testing.T) {
	for target, most := range map[*Target]int{&gpu: 5, &cpu: 10} {
		sources := map[string]string{}
		p := NewPlanner(target, &recorder{each: func(l *Launch) {
			source, err := l.Source()
			if before, ok := sources[string(l.Key)]; err != nil || ok && before != source || l.Groups < 1 {
				t.Fatalf("the key %q has two sources, the error %v or %d groups", l.Key, err, l.Groups)
			}
			sources[string(l.Key)] = source
		}})
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			shape := make([]int, random.IntN(4))
			for i := range shape {
				shape[i] = random.IntN(2 << random.IntN(14))
			}
			c := call(shape, random.Perm(len(shape)))
			c.Scalars[0] = kernel.Int(dtype.Float32, random.Int64())
			if p.Map(c) != nil || p.Reduce(kernel.Sum, random.Uint64N(1<<len(shape)), c) != nil {
				t.Fatal("failed on", shape)
			}
		}
		if len(sources) > most {
			t.Errorf("groups of %d took %d kernels, want at most %d", target.Group, len(sources), most)
		}
	}
}

func TestGPUIsKeptBusy(t *testing.T) {
	for _, test := range []struct {
		shape  []int
		axes   uint64
		passes int
	}{
		{[]int{1 << 33}, 1, 2},
		{[]int{1 << 24, 3}, 1, 2},
		{[]int{3, 1 << 24}, 2, 2},
		{[]int{1 << 12, 1 << 12}, 1, 2},
		{[]int{1 << 20, 100}, 2, 1},
		{[]int{100, 1 << 20}, 1, 1},
	} {
		var groups []int
		r := &recorder{each: func(l *Launch) { groups = append(groups, l.Groups) }}
		if err := NewPlanner(&gpu, r).Reduce(kernel.Sum, test.axes, call(test.shape, nil)); err != nil {
			t.Fatal(err)
		}
		if len(groups) != test.passes || groups[0] < 4*gpu.Cores || r.scratch > 1<<20 {
			t.Errorf("%+v took passes of %v groups, and %d bytes of scratch", test, groups, r.scratch)
		}
	}
}

func TestCopiesTakeTheWidestUnit(t *testing.T) {
	shape := []int{64, 100}
	rowMajor := kernel.Dense(shape, nil, 4)
	for _, test := range []struct {
		src   kernel.View
		class class
		unit  int // zero for no kernel
	}{
		{rowMajor, rows, 0},
		{kernel.View{Strides: []int{800, 4}}, rows, 16},
		{kernel.View{Offset: 8, Strides: []int{800, 4}}, rows, 8},
		{kernel.Dense(shape, []int{1, 0}, 4), tiled, 4},
	} {
		class, unit := rows, 0
		r := &recorder{each: func(l *Launch) { class, unit = l.class, sizeOf(l.result()) }}
		err := NewPlanner(&gpu, r).Copy(4, &kernel.Move{Shape: shape, Dst: kernel.Side{View: rowMajor}, Src: kernel.Side{View: test.src}}, 1, 2)
		if err != nil || class != test.class || unit != test.unit || (r.copied > 0) != (unit == 0) {
			t.Errorf("%+v: got class %d, unit %d, %d plain bytes and %v", test, class, unit, r.copied, err)
		}
	}
}

func TestPlanningDoesNotAllocate(t *testing.T) {
	p, c := NewPlanner(&gpu, &recorder{each: func(*Launch) {}}), call([]int{30, 400, 500}, []int{2, 0, 1})
	if n := testing.AllocsPerRun(10, func() { p.Map(c); p.Reduce(kernel.Max, 6, c) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func TestDivisor(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		n := 1 + random.Int64N(math.MaxInt64)>>random.IntN(63)
		d := appendDivisor(nil, int(n))
		last := math.MaxInt64 / n * n
		for _, i := range []int64{0, n - 1, n, last - 1, last, math.MaxInt64, random.Int64()} {
			if hi, _ := bits.Mul64(uint64(i), uint64(d[1])); int64((hi+uint64(i))>>d[2]) != i/n {
				t.Fatalf("%d / %d is wrong with %v", i, n, d)
			}
		}
	}
}
