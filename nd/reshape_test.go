package nd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/nd"
)

// refactor returns a random shape of the same size.
func (d dealer) refactor(shape []int) []int {
	other, left := slices.Repeat([]int{1}, 1+d.IntN(4)), size(shape)
	if left == 0 {
		other[d.IntN(len(other))] = 0
	}
	for p := 2; left > 1; p++ {
		for ; left%p == 0; left /= p {
			other[d.IntN(len(other))] *= p
		}
	}
	return other
}

// writeThroughReshapes mixes reshapes, writes and frees, with all of it in flight at once.
func writeThroughReshapes(d dealer, elements int) error {
	live := []twin{d.array([]int{d.job.Size(), 2, elements}, dtype.Float64)}
	var results []twin
	for range 20 {
		i := d.IntN(len(live))
		w, from := live[i], live[d.IntN(len(live))]
		switch values := from.values(from.shape); d.IntN(6) {
		case 0, 1:
			shape := append([]int{d.job.Size()}, d.refactor([]int{2, elements})...)
			live = append(live, newTwin(from.Reshape(shape...), shape, values))
		case 2: // from memory that w may share, read backwards
			w.AddInPlace(nd.Flip(from.Reshape(w.shape...), nd.Axis(-1)))
			for k, n := 0, w.shape[len(w.shape)-1]; k < len(values); k++ {
				w.data[k] += values[k/n*n+n-1-k%n]
			}
		case 3:
			w.Set(7, 0)
			for k := range size(w.shape[1:]) {
				w.data[k] = 7
			}
		case 4:
			results = append(results, newTwin(from.Add(0), from.shape, values))
		case 5:
			if len(live) > 1 {
				results = append(results, newTwin(w.Resplit(-1), w.shape, w.data))
				w.Free()
				live = slices.Delete(live, i, i+1)
			}
		}
	}
	for _, w := range append(live, results...) {
		if err := w.check(); err != nil {
			return err
		}
	}
	return nil
}

func TestReshapeBehavesAsACopy(t *testing.T) {
	for _, ranks := range []int{1, 3} {
		jobtest.Run(t, strewn.Config{Ranks: ranks}, func(job *strewn.Job) error {
			for seed := range uint64(24) {
				if err := writeThroughReshapes(newDealer(job, seed), []int{12, 1200}[seed%2]); err != nil {
					return fmt.Errorf("seed %d: %w", seed, err)
				}
			}
			return nil
		})
	}
}

func TestTheLastSharerWaitsForTheOthersReaders(t *testing.T) {
	jobtest.OnEachDevice(t, func(t *testing.T, filter string) {
		jobtest.Run(t, strewn.Config{Device: filter}, func(job *strewn.Job) error {
			a, late := count(job, 4), nd.Zeros(job, []int{2, 2}, nd.As(dtype.Int64))
			release := nd.Hold(late)
			b, c := a.Reshape(2, 2), a.Reshape(4, 1)
			late.Set(b)
			b.Free()
			c.Set(8, 0)
			a.Set(9)
			first := show(c) // which leaves time for a write that did not wait
			release()
			if got := first + show(late) + show(a); got != "int64 [4 1] [8 1 2 3]int64 [2 2] [0 1 2 3]int64 [4] [9 9 9 9]" {
				t.Errorf("got %s", got)
			}
			return nil
		})
	})
}

func TestReshapeIsFreeWhenNothingMoves(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 4}, func(job *strewn.Job) error {
		start := func(a *nd.Array) (first *byte) {
			if err := a.Inspect(func(s nd.Shard) error { first = &s.Bytes[s.Offset]; return nil }); err != nil {
				t.Error(err)
			}
			return first
		}
		for axis, shape := range [][]int{{-1}, {8, 96}, {64, 12, 1}} {
			a := nd.Ones(job, []int{8, 8, 12}, nd.SplitAlong(axis))
			b, before := a.Reshape(shape...), start(a)
			if start(b) != before || job.Stats().Messages > 0 {
				t.Errorf("%v to %v was not free", a, b)
			}
			b.Free()
			if a.Set(2); start(a) != before {
				t.Errorf("%v was copied, though it shares with nothing", a)
			}
		}
		return nil
	})
}

func TestEveryWriteHeedsSharingAndReadOnly(t *testing.T) {
	zero := device.NewKernel("zero", func(lo, hi int, x []int64) { clear(x[lo:hi]) })
	jobtest.Run(t, strewn.Config{Ranks: 2}, func(job *strewn.Job) error {
		for name, write := range map[string]func(*nd.Array){
			"Set":        func(a *nd.Array) { a.Set(0) },
			"MulInPlace": func(a *nd.Array) { a.MulInPlace(0) },
			"Apply":      func(a *nd.Array) { a.Apply(zero) },
			"Modify":     func(a *nd.Array) { _ = a.Modify(func(s nd.Shard) error { clear(s.Bytes); return nil }) },
		} {
			a := nd.Full(job, []int{2, 1}, 5, nd.Replicated()) // since the ranks take the writes in different orders
			b, wide := a.Ravel(), nd.BroadcastTo(a, []int{2, 1})
			if err := nd.Try(func() { write(wide.T()) }); !strings.Contains(fmt.Sprint(err), "read-only") {
				t.Errorf("%s through a broadcast: got %v", name, err)
			}
			write(wide.Copy())
			write(wide.Ravel())
			if write(a); show(wide)+show(b) != "int64 [2 1] [0 0]int64 [2] [5 5]" {
				t.Errorf("after %s, the view is %s and the copy %s", name, show(wide), show(b))
			}
		}
		a := count(job, 2, 2)
		b := a.Ravel()
		if a.ResplitInPlace(1); show(a)+show(b) != "int64 [2 2] [0 1 2 3]int64 [4] [0 1 2 3]" {
			t.Errorf("after ResplitInPlace, got %s and %s", show(a), show(b))
		}
		return nil
	})
}
