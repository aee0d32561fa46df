package nd_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/nd"
)

// runRandomProgram mixes arithmetic, broadcasting, writes through views that
// overlap, copies, frees and reductions. It checks nothing until the end, so all of it is in flight at once.
func runRandomProgram(d dealer, elements int) error {
	shape := d.shape(elements)
	live := []twin{d.viewOfShape(shape, dtype.Float64), d.array(shape, dtype.Float64)}
	var reduced []twin
	pick := func() twin { return live[d.IntN(len(live))] }
	operand := func() twin {
		if d.IntN(3) > 0 {
			return d.part(pick(), shape)
		}
		smaller := slices.Clone(shape[d.IntN(len(shape)+1):])
		for axis := range smaller {
			smaller[axis] = []int{1, smaller[axis]}[d.IntN(2)]
		}
		return d.viewOfShape(smaller, dtype.Int32)
	}
	combined := func(a, b twin, shape []int, sign float64) []float64 {
		values, others := a.values(shape), b.values(shape)
		for i := range values {
			values[i] += sign * others[i]
		}
		return values
	}
	store := func(to twin, values []float64) {
		for i, place := range to.places(to.shape) {
			to.data[place] = values[i]
		}
	}
	for range 25 {
		part := slices.Clone(shape)
		for axis := range part {
			part[axis] -= d.IntN(part[axis]/2 + 1)
		}
		switch a := pick(); d.IntN(9) {
		case 0, 1:
			b := operand()
			live = append(live, newTwin(nd.Sub(b.Array, a.Array), shape, combined(b, a, shape, -1)))
		case 2, 3:
			b := pick()
			live = append(live, newTwin(a.Mul(2).Add(b.Array).Sub(a.Array), shape, combined(a, b, shape, +1)))
		case 4:
			to, from := d.part(a, part), d.part(pick(), part)
			to.Set(from.Array)
			store(to, from.values(part))
		case 5:
			b := operand()
			a.AddInPlace(b.Array)
			store(a, combined(a, b, shape, +1))
		case 6:
			to, from := d.part(a, part), d.part(pick(), part)
			to.Set(to.Sub(from.Array))
			store(to, combined(to, from, part, -1))
		case 7:
			between := a.Copy(d.layout(shape), d.order())
			live = append(live, newTwin(between.Neg().Neg(), shape, a.values(shape)))
			between.Free()
		case 8:
			reduced = append(reduced, d.reduce(d.part(a, part)))
		}
	}
	for _, w := range append(live, reduced...) {
		if err := w.check(); err != nil {
			return err
		}
	}
	return nil
}

func (d dealer) reduce(w twin) twin {
	axes := d.Perm(len(w.shape))[:d.IntN(len(w.shape)+1)]
	kept, dropped := slices.Clone(w.shape), []int{}
	for axis, n := range w.shape {
		if slices.Contains(axes, axis) {
			kept[axis] = 1
		} else {
			dropped = append(dropped, n)
		}
	}
	reduce, combine, start := nd.Sum, func(a, b float64) float64 { return a + b }, 0.0
	if size(w.shape) > 0 && d.IntN(2) == 0 {
		reduce, combine, start = nd.Max, math.Max, math.Inf(-1)
	}
	result, values := newTwin(nil, kept, slices.Repeat([]float64{start}, size(kept))), w.values(w.shape)
	for i, place := range result.places(w.shape) {
		result.data[place] = combine(result.data[place], values[i])
	}
	if d.IntN(2) == 0 {
		return newTwin(reduce(w.Array, nd.Axis(axes...)), dropped, result.data)
	}
	return newTwin(reduce(w.Array, nd.Axis(axes...), nd.KeepDims()), kept, result.data)
}

func runRandomPrograms(job *strewn.Job) error {
	for seed := range uint64(40) {
		elements := 60
		if seed%8 == 0 { // large enough to be deferred on some ranks, though maybe not on all
			elements = 6000 * job.Size()
		}
		if err := runRandomProgram(newDealer(job, seed), elements); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	return nil
}

func TestRandomPrograms(t *testing.T) {
	for _, ranks := range []int{1, 2, 4, 6} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) { jobtest.Run(t, strewn.Config{Ranks: ranks}, runRandomPrograms) })
	}
	jobtest.RunMPI(t, strewn.Config{Ranks: 3}, func(_ *testing.T, job *strewn.Job) error { return runRandomPrograms(job) })
}

func TestChainsLongerThanOneKernel(t *testing.T) {
	jobtest.Run(t, strewn.Config{}, func(job *strewn.Job) error {
		shape := []int{10_000}
		sum, doubled := nd.Zeros(job, shape), nd.Ones(job, shape, nd.As(dtype.Int64))
		for i := range 50 {
			term := nd.Full(job, shape, int32(i))
			if err := nd.Wait(term); err != nil {
				return err
			}
			sum, doubled = sum.Add(term), doubled.Add(doubled)
		}
		got, err := nd.Item[float64](sum.Add(doubled).Mean())
		if want := float64(50*49/2 + 1<<50); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		return err
	})
}
