package bench

import (
	"cmp"
	"fmt"
	"time"

	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/nd"
)

// buckets is how many allreduces make up a transfer between streams.
const buckets = 4

// OverlapUnit divides the bytes of [Overlap]: it is a float32 for each bucket.
const OverlapUnit = 4 * buckets

// Overlap times how much of a transfer hides behind compute, with explicit
// streams and in plain array code. Each rank sends about so many bytes in a transfer.
func Overlap(r *Run, bytes int) error {
	if r.Job.Size() < 2 {
		return errOneRank
	}
	for _, c := range []struct {
		name string
		make func(*Run, int) workload
		held float64 // bytes in a buffer, for each that is sent
	}{{"overlap-streams", streamWorkload, 1}, {"overlap-arrays", arrayWorkload, 1 + 1/float64(r.Job.Size()-1)}} {
		if r.wants(c.name) {
			if err := r.makeRoom(c.name, float64(bytes)*c.held, 4); err != nil {
				return err
			}
			if err := c.make(r, bytes).run(r, c.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// A workload is a transfer, and compute that does not depend on it.
type workload struct {
	transfer func()
	compute  func() // a short step of it
	wait     func() error
	check    func(steps int) (bool, error)
}

func streamWorkload(r *Run, bytes int) workload {
	const n = 1 << 18
	increment := device.NewKernel("increment", func(lo, hi int, x []float32) {
		for i := lo; i < hi; i++ {
			x[i]++
		}
	}).WithC(`DEVICE void increment(long i, long n, GLOBAL float *x) { x[i] += 1; }`)
	work, net, bucket := r.Job.NewStream(), r.Job.NewStream(), bytes/OverlapUnit
	x := device.FromSlice(work, make([]float32, n))
	in, out := device.FromSlice(net, values(r.Job.Rank(), buckets*bucket)), device.FromSlice(net, make([]float32, buckets*bucket))
	return workload{
		transfer: func() {
			for i := range buckets {
				r.Job.World().Allreduce(net, out.Slice(i*bucket, (i+1)*bucket), in.Slice(i*bucket, (i+1)*bucket), comm.Sum)
			}
		},
		compute: func() { work.Launch(increment, n, x) },
		wait:    func() error { return cmp.Or(work.Sync(), net.Sync()) },
		check: func(steps int) (bool, error) {
			computed, err := holds(work, x, func(int) float32 { return float32(steps) })
			summed, netErr := holds(net, out, func(i int) float32 { return sumOfValues(r.Job.Size(), i) })
			return computed && summed, cmp.Or(err, netErr)
		},
	}
}

func arrayWorkload(r *Run, bytes int) workload {
	ranks := r.Job.Size()
	c := resplitCase{stored: []int{max(1, bytes/8/1024) * ranks * ranks / (ranks - 1), 1024}, through: []int{1}}
	a, err := c.source(r)
	x, moved := nd.Zeros(r.Job, []int{ranks << 21}), a
	return workload{
		transfer: func() { moved = a.Resplit(1) },
		compute:  func() { x.AddInPlace(1) },
		wait:     func() error { return cmp.Or(err, nd.Wait(moved, x)) },
		check: func(steps int) (bool, error) {
			right, err := c.check(moved)
			least, minErr := nd.Item[float64](x.Min())
			most, maxErr := nd.Item[float64](x.Max())
			return right && least == float64(steps) && most == least, cmp.Or(err, minErr, maxErr)
		},
	}
}

// run times the transfer, the compute and both in turn, so that a machine whose speed drifts favours none.
func (w workload) run(r *Run, name string) (err error) {
	total, enqueue := 0, 0.0
	timed := func(transfer bool, steps int) (seconds float64) {
		if err == nil {
			seconds, err = r.sample(1, func() error {
				start := time.Now()
				if transfer {
					w.transfer()
				}
				for range steps {
					w.compute()
				}
				enqueue, total = time.Since(start).Seconds(), total+steps
				return w.wait()
			})
		}
		return seconds
	}
	steps := 20
	timed(true, steps)
	for i := 0; i < 2 && err == nil; i++ { // so that both parts take about as long
		steps = max(1, int(float64(steps)*timed(true, 0)/timed(false, steps)))
	}
	var transfers, computes, boths, enqueues, hiddens []float64
	for range cmp.Or(r.Repeats, 9) {
		transfer, compute, both := timed(true, 0), timed(false, steps), timed(true, steps)
		transfers, computes, boths, enqueues = append(transfers, transfer), append(computes, compute), append(boths, both), append(enqueues, enqueue)
		hiddens = append(hiddens, (compute+transfer-both)/min(compute, transfer))
	}
	if err != nil {
		return err
	}
	slowest, err := r.largest(median(enqueues))
	if err != nil {
		return err
	}
	hidden := median(hiddens)
	both := Result{
		Case: name, Seconds: median(boths), Samples: len(boths),
		Compute: median(computes), Communication: median(transfers), Enqueue: slowest[0], Overlap: &hidden,
	}
	both.Note = fmt.Sprintf("for both; compute alone %s, communication alone %s: %.1f%% hidden; enqueueing took %.2f%%",
		duration(both.Compute), duration(both.Communication), 100*hidden, 100*both.Enqueue/both.Seconds)
	right, err := w.check(total)
	if err != nil {
		return err
	}
	return r.report(both, right)
}
