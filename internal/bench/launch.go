package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/internal/child"
)

// MaxLaunches is the most kernels in a sample of [Launch]. With more, their arguments would wait for room in the queue.
const MaxLaunches = 100_000

// Launch times fixed costs: of a kernel, of finding the job's device, and of
// starting a process. A sample of kernels has so many launches.
func Launch(r *Run, launches int) error {
	if err := launchEmpty(r, launches); err != nil {
		return err
	}
	for _, c := range []struct {
		name string
		run  func(*Run, string) error
	}{{"device-lookup-first", lookupFirst}, {"device-lookup-again", lookupAgain}, {"start-up", startUp}} {
		if r.wants(c.name) {
			if err := c.run(r, c.name); err != nil {
				return err
			}
		}
	}
	return compareRings(r, launches)
}

var (
	empty = device.NewKernel("empty", func(_, _ int, _ []int32) {}).
		WithC(`DEVICE void empty(long i, long n, GLOBAL int *total) {}`)
	count = device.NewKernel("count", func(_, _ int, total []int32) { total[0]++ }).
		WithC(`DEVICE void count(long i, long n, GLOBAL int *total) { *total += 1; }`)
)

// launchTimes are the seconds for each of many launches, in the order of these constants.
type launchTimes [3]float64

const (
	queued  = iota // until the last is queued
	drained        // until the last has ended
	waited         // if each is waited for
)

// timeLaunches queues n launches and waits for them all, and then waits for each of n more.
func timeLaunches(s *device.Stream, n int, launch func()) (t launchTimes, err error) {
	start := time.Now()
	for range n {
		launch()
	}
	t[queued] = time.Since(start).Seconds() / float64(n)
	err = s.Sync()
	t[drained] = time.Since(start).Seconds() / float64(n)
	start = time.Now()
	for i := 0; i < n && err == nil; i++ {
		launch()
		err = s.Sync()
	}
	t[waited] = time.Since(start).Seconds() / float64(n)
	return t, err
}

// sampleLaunches returns the medians, after a warm-up, of the slowest rank's times.
func (r *Run) sampleLaunches(s *device.Stream, n int, launch func()) (t launchTimes, samples int, err error) {
	var all [len(t)][]float64
	samples = cmp.Or(r.Repeats, 9)
	for range 1 + samples {
		mine, err := timeLaunches(s, n, launch)
		if err != nil {
			return t, 0, err
		}
		slowest, err := r.largest(mine[:]...)
		if err != nil {
			return t, 0, err
		}
		for i, seconds := range slowest {
			all[i] = append(all[i], seconds)
		}
	}
	for i := range t {
		t[i] = median(all[i][1:])
	}
	return t, samples, nil
}

// launchEmpty times a kernel that does nothing. The check is that one which counts, launched in the same ways, misses none.
func launchEmpty(r *Run, n int) error {
	names, wanted := [...]string{queued: "kernel-enqueue", drained: "kernel-enqueue-drain", waited: "kernel-enqueue-wait"}, []int{}
	for i, name := range names {
		if r.wants(name) {
			wanted = append(wanted, i)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	s := r.Job.NewStream()
	total := device.FromSlice(s, []int32{0})
	if _, err := timeLaunches(s, n, func() { s.Launch(count, 1, total) }); err != nil {
		return err
	}
	times, samples, err := r.sampleLaunches(s, n, func() { s.Launch(empty, 1, total) })
	if err != nil {
		return err
	}
	counted, err := device.Read[int32](s, total)
	for _, i := range wanted {
		if err == nil {
			err = r.report(Result{Case: names[i], Seconds: times[i], Samples: samples}, int(counted[0]) == 2*n)
		}
	}
	return err
}

func lookupAgain(r *Run, name string) error {
	want, right := r.Job.Device(), true
	filter := want.String()
	result, err := r.measure(name, 1000, func() error {
		d, err := device.Find(filter)
		right = right && d == want
		return err
	})
	if err != nil {
		return err
	}
	return r.report(result, right)
}

// Lookup times finding the device that has a name. It is what "strewn probe lookup" does first.
func Lookup(filter string) (Result, error) {
	start := time.Now()
	d, err := device.Find(filter)
	seconds := time.Since(start).Seconds()
	return Result{Seconds: seconds, OK: d.String() == filter, PeakRSS: int(processMegabytes("VmHWM") + 0.5)}, err
}

func lookupFirst(r *Run, name string) error {
	p := child.Process{Args: []string{"probe", "lookup", r.Job.Device().String()}}
	return r.sampleProcesses(Result{Case: name, Samples: cmp.Or(r.Repeats, 5)}, func() (one Result, err error) {
		err = p.Ask(r.Job.Context(), &one)
		return one, err
	})
}

// startUp gives no peak of memory, as the system counts the parent's towards a child's.
func startUp(r *Run, name string) error {
	p := child.Process{Args: []string{"eval", "ones(3).sum()"}}
	return r.sampleProcesses(Result{Case: name, Device: device.CPU().String(), Samples: cmp.Or(r.Repeats, 3)}, func() (Result, error) {
		start := time.Now()
		output, err := p.Run(r.Job.Context())
		return Result{Seconds: time.Since(start).Seconds(), OK: string(output) == "3.0\n"}, err
	})
}

// sampleProcesses completes a result with the median of fresh processes, after one that warms the system's caches.
func (r *Run) sampleProcesses(result Result, process func() (Result, error)) error {
	return r.alone(result.Case, func() (Result, error) {
		var times []float64
		result.Ranks, result.Threads, result.OK = 1, runtime.GOMAXPROCS(0), true
		for range 1 + result.Samples {
			one, err := process()
			if err != nil {
				return result, err
			}
			times, result.OK, result.PeakRSS = append(times, one.Seconds), result.OK && one.OK, one.PeakRSS
		}
		result.Seconds = median(times[1:])
		return result, nil
	})
}

// alone has rank 0 run a case in other processes, while the rest wait. They learn only whether it was right.
func (r *Run) alone(name string, run func() (Result, error)) (err error) {
	result := Result{Case: name, OK: true}
	if r.Job.Rank() == 0 {
		if result, err = run(); err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := r.Job.Agree(err); err != nil {
		return err
	}
	worst, err := r.largest(faults(result.OK))
	if err != nil {
		return err
	}
	result.Case, result.OK = name, worst[0] == 0
	return r.publish(result)
}
