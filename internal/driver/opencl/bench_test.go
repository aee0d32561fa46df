package opencl

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/kernel"
)

// launches reports the time for each of a batch until it is queued, and until it has run.
func launches(b *testing.B, q driver.Queue, step func()) {
	const batch = 2000
	step()
	finish(b, q)
	var queued, drained []time.Duration
	for b.Loop() {
		start := time.Now()
		for range batch {
			step()
		}
		queued = append(queued, time.Since(start))
		finish(b, q)
		drained = append(drained, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	for name, times := range map[string][]time.Duration{"queued": queued, "drained": drained} {
		slices.Sort(times)
		b.ReportMetric(float64(times[0]/batch), "ns/"+name+"-least")
		b.ReportMetric(float64(times[len(times)/2]/batch), "ns/"+name+"-median")
	}
}

func BenchmarkLaunch(b *testing.B) {
	d := first(b)
	k := must(driver.NewSource("empty", "DEVICE void empty(long i, long n, GLOBAL int *x) {}"))(b)
	args := []driver.Arg{{Memory: must(d.Alloc(4))(b), DType: dtype.Int32}}
	q := must(d.NewQueue(driver.QueueConfig{}))(b)
	defer q.Close()
	b.Run("OneFence", func(b *testing.B) { launches(b, q, func() { ok(b, q.Launch(k, 1, args)) }) })
	b.Run("FenceEach", func(b *testing.B) {
		launches(b, q, func() {
			ok(b, q.Launch(k, 1, args))
			must(q.Record())(b).Release()
		})
	})
	b.Run("WaitEach", func(b *testing.B) {
		launches(b, q, func() {
			ok(b, q.Launch(k, 1, args))
			finish(b, q)
		})
	})
}

func BenchmarkRing(b *testing.B) {
	d := first(b)
	k := must(driver.NewSource("last", lastWord))(b)
	args := []driver.Arg{{Memory: must(d.Alloc(4))(b), DType: dtype.Int32}, {Value: make([]byte, 8<<10)}}
	for _, slots := range []int{0, 1, 2, 4, 8} {
		name, wait := fmt.Sprint(slots), slots == 0
		if wait {
			name = "WaitEach"
		}
		b.Run(name, func(b *testing.B) {
			q := must(d.NewQueue(driver.QueueConfig{Ring: max(slots, 1)}))(b)
			defer q.Close()
			launches(b, q, func() {
				if ok(b, q.Launch(k, 1, args)); wait {
					finish(b, q)
				}
			})
		})
	}
}

func BenchmarkKernels(b *testing.B) {
	const side = 2048
	d := first(b)
	q := must(d.NewQueue(driver.QueueConfig{}))(b)
	defer q.Close()
	mems := []driver.Memory{must(d.Alloc(4 * side * side))(b), must(d.Alloc(4 * side * side))(b)}
	ok(b, q.Map(fill(mems[1], 0)))
	shape, rows, cols := []int{side, side}, kernel.View{Strides: []int{4 * side, 4}}, kernel.View{Strides: []int{4, 4 * side}}
	call := func(p kernel.Program, out kernel.View) *kernel.Call {
		return &kernel.Call{Program: p, Shape: shape, Out: kernel.Operand{Handle: mems[0].Handle, View: out}, In: []kernel.Operand{{Handle: mems[1].Handle, View: rows}}}
	}
	square := kernel.Program{{Type: dtype.Float32}, {Func: kernel.Multiply, Type: dtype.Float32}}
	reduce := func(r kernel.Reduction, axes uint64) func() error {
		return func() error { return q.Reduce(r, axes, call(square[:1], kernel.View{Strides: []int{4, 4}})) }
	}
	move := func(to kernel.View) func() error {
		return func() error {
			return q.Copy(4, []kernel.Move{{Shape: shape, Dst: kernel.Side{View: to}, Src: kernel.Side{Mem: 1, View: rows}}}, mems)
		}
	}
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"Copy", move(rows)},
		{"Transpose", move(cols)},
		{"Square", func() error { return q.Map(call(square, rows)) }},
		{"Sum", reduce(kernel.Sum, 3)},
		{"SumRows", reduce(kernel.Sum, 2)},
		{"SumColumns", reduce(kernel.Sum, 1)},
		{"Max", reduce(kernel.Max, 3)},
	} {
		b.Run(c.name, func(b *testing.B) {
			ok(b, c.run())
			finish(b, q)
			b.SetBytes(4 * side * side)
			for b.Loop() {
				ok(b, c.run())
				finish(b, q)
			}
		})
	}
}
