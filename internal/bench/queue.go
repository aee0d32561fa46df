package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
)

// MaxDepth is the deepest queue of [Queue]. Its steps, two for each, must all fit in a rank's queue while none may run.
const MaxDepth = 125_000

// Queue times the loop "scale, then allreduce one number" when it is queued to
// two depths before any of it may run, and then a job's use of the CPU during a pause.
func Queue(r *Run, deep int, pause time.Duration) error {
	depths := slices.DeleteFunc(slices.Compact([]int{min(100, deep), deep}), func(depth int) bool { return !r.wants(depthName(depth)) })
	if err := compareDepths(r, depths, deep); err != nil {
		return err
	}
	if !r.wants("idle") {
		return nil
	}
	return idle(r, pause)
}

var scale = device.NewKernel("scale", func(_, _ int, x []float64, by float64) { x[0] *= by }).
	WithC(`DEVICE void scale(long i, long n, GLOBAL double *x, double by) { x[0] *= by; }`)

// An average is a number on each rank, which each step replaces with their mean.
type average struct {
	*Run
	s *device.Stream
	x *device.Buffer
}

func newAverage(r *Run) average {
	s := r.Job.NewStream()
	return average{r, s, device.FromSlice(s, []float64{float64(2*r.Job.Rank() + 1)})}
}

func (a average) step() {
	a.s.Launch(scale, 1, a.x, 1/float64(a.Job.Size()))
	a.Job.World().Allreduce(a.s, a.x, a.x, comm.Sum)
}

// conclude checks the mean, which each step keeps up to rounding, and reports a result.
func (a average) conclude(result Result) error {
	got, err := device.Read[float64](a.s, a.x)
	if err != nil {
		return err
	}
	mean := float64(a.Job.Size())
	return a.report(result, math.Abs(got[0]-mean) <= 1e-6*mean)
}

func depthName(depth int) string { return fmt.Sprint("depth-", depth) }

// queue queues so many steps behind a gate, and then opens that and waits.
func (a average) queue(depth int) error {
	gate := make(chan struct{})
	a.s.Do(func() error { <-gate; return nil })
	for range depth {
		a.step()
	}
	close(gate)
	return a.s.Sync()
}

// compareDepths times so many steps at each depth. The depths take turns, so that a machine whose speed drifts favours none.
func compareDepths(r *Run, depths []int, steps int) error {
	if err := r.restartPeak(); err != nil {
		return err
	}
	a, samples, times := newAverage(r), cmp.Or(r.Repeats, 9), make([][]float64, len(depths))
	for range 1 + samples {
		for i, depth := range depths {
			seconds, err := r.sample(steps/depth, func() error { return a.queue(depth) })
			if err != nil {
				return err
			}
			times[i] = append(times[i], seconds/float64(depth))
		}
	}
	for i, depth := range depths {
		result := Result{Case: depthName(depth), Seconds: median(slices.Clone(times[i][1:])), Samples: samples, Note: "for one scale and one allreduce"}
		if i > 0 {
			ratios := make([]float64, samples)
			for j := range ratios {
				ratios[j] = times[i][1+j] / times[0][1+j]
			}
			result.Note += fmt.Sprintf(": %.2f x the time at depth %d", median(ratios), depths[0])
		}
		if err := a.conclude(result); err != nil {
			return err
		}
	}
	return nil
}

// idle checks that the job still works after its pause.
func idle(r *Run, pause time.Duration) error {
	a := newAverage(r)
	if err := a.s.Sync(); err != nil {
		return err
	}
	if err := r.restartPeak(); err != nil {
		return err
	}
	before := cpuTime()
	select {
	case <-time.After(pause):
	case <-r.Job.Context().Done():
	}
	used, err := r.largest((cpuTime() - before).Seconds() / pause.Seconds())
	if err != nil {
		return err
	}
	a.step()
	return a.conclude(Result{Case: "idle", Seconds: used[0], Samples: 1, Note: fmt.Sprintf("of CPU a second: %.2f%% of a core in each process", 100*used[0])})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
