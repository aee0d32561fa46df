package bench

import (
	"cmp"
	"fmt"
	"syscall"
	"time"

	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
)

// Queue times the loop "scale, then allreduce one number" when it is queued
// to two depths before any of it may run, and then an idle job's use of the CPU.
func Queue(r *Run) error {
	const steps = 100_000
	for _, depth := range []int{100, steps} {
		if name := fmt.Sprint("depth-", depth); r.wants(name) {
			if err := cmp.Or(r.restartPeak(), queueDeep(r, name, depth, steps/depth)); err != nil {
				return err
			}
		}
	}
	if !r.wants("idle") {
		return nil
	}
	const pause = 2 * time.Second
	if err := r.restartPeak(); err != nil {
		return err
	}
	before := cpuTime()
	time.Sleep(pause)
	used, err := r.largest((cpuTime() - before).Seconds() / pause.Seconds())
	if err != nil {
		return err
	}
	return r.report(Result{Case: "idle", Seconds: used[0], Samples: 1, Note: fmt.Sprintf("of CPU a second: %.2f%% of a core in each process", 100*used[0])}, true)
}

func queueDeep(r *Run, name string, depth, calls int) error {
	scale := device.NewKernel("scale", func(_, _ int, x []float64, by float64) { x[0] *= by })
	s, share := r.Job.NewStream(), 1/float64(r.Job.Size())
	x := device.FromSlice(s, []float64{float64(2 * r.Job.Rank())})
	result, err := r.measure(name, calls, func() error {
		gate := make(chan struct{})
		s.Do(func() error { <-gate; return nil })
		for range depth {
			s.Launch(scale, 1, x, share)
			r.Job.World().Allreduce(s, x, x, comm.Sum)
		}
		close(gate)
		return s.Sync()
	})
	if err != nil {
		return err
	}
	result.Seconds, result.Note = result.Seconds/float64(depth), "for one scale and one allreduce"
	got, err := device.Read[float64](s, x)
	if err != nil {
		return err
	}
	mean := float64(r.Job.Size() - 1) // which each step keeps, up to rounding
	return r.report(result, max(got[0]-mean, mean-got[0]) <= 1e-6*mean)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
