package bench

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/nd"
)

// Most of these go wrong on one rank alone, or in one element.
var faulty = map[string]func(*Run) error{
	"message-8B": func(r *Run) error {
		queue := func(s *device.Stream, out, in *device.Buffer) {
			s.Copy(out.Slice(0, 1+r.Job.Rank()), in.Slice(0, 1+r.Job.Rank()))
		}
		return messageCase{"message", nil, 1, 1, queue, func(i, _ int) float32 { return value(r.Job.Rank(), i) }}.run(r, 8)
	},
	"barrier": func(r *Run) error {
		queue := func(*device.Stream, *device.Buffer, *device.Buffer) {}
		return messageCase{"barrier", nil, 1, 1, queue, nil}.run(r, 0)
	},
	"resplit": func(r *Run) error {
		c := resplitCase{stored: []int{4, 6}, through: []int{1}}
		a, err := c.source(r)
		if err != nil {
			return err
		}
		moved := a.Resplit(1)
		moved.At(nd.Range(3, 4), nd.Range(5, 6)).AddInPlace(1)
		right, err := c.check(moved)
		if err != nil {
			return err
		}
		return r.report(Result{Case: "resplit"}, right)
	},
	"queue": func(r *Run) error { return newAverage(r).conclude(Result{Case: "queue"}) },
	"process": func(r *Run) error {
		samples := 0
		return r.sampleProcesses(Result{Case: "process", Samples: 3}, func() (Result, error) {
			samples++
			return Result{OK: samples != 2}, nil
		})
	},
}

func TestAWrongResultIsReportedOnAllRanks(t *testing.T) {
	jobtest.OnEachDevice(t, func(t *testing.T, filter string) {
		jobtest.Run(t, strewn.Config{Ranks: 2, Device: filter}, func(job *strewn.Job) error {
			for _, name := range slices.Sorted(maps.Keys(faulty)) {
				result := Result{OK: true}
				r := Run{Job: job, Repeats: 1, Processes: 1, Report: func(got Result) error { result = got; return nil }}
				err := r.Do(faulty[name])
				if err == nil || err.Error() != "wrong results in "+name || result.OK || !strings.HasSuffix(result.String(), "WRONG RESULT") {
					t.Errorf("%s on rank %d: got %v and error %v", name, job.Rank(), result, err)
				}
			}
			return nil
		})
	})
}

func TestADevicesPeakIsThatOfOneCase(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 1, Device: jobtest.OpenCL(t)}, func(job *strewn.Job) error {
		r, s := Run{Job: job, Processes: 1}, job.NewStream()
		b := device.FromSlice(s, make([]byte, 4e6))
		err := s.Sync()
		if _, peak := r.held(); peak < 4 {
			t.Errorf("with 4 MB in use the peak is %v", peak)
		}
		b.Free()
		err = cmp.Or(err, r.restartPeak())
		if _, peak := r.held(); peak >= 4 {
			t.Errorf("after a restart the peak is %v", peak)
		}
		return err
	})
}
