package nd_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/internal/mpitest"
	"github.com/strewn-go/strewn/nd"
)

// moveRandomViews moves views of every item size between layouts, by a copy, by assignment and in place.
// The last few are large enough to take several rounds.
func moveRandomViews(job *strewn.Job, small, large int) error {
	for trial := range small + large {
		d := newDealer(job, uint64(trial))
		t := []dtype.DType{dtype.Uint8, dtype.Float16, dtype.Int32, dtype.Float64, dtype.Complex128}[d.IntN(5)]
		elements, way := 1+d.IntN(1<<d.IntN(13)), d.IntN(3)
		if trial >= small {
			t, elements, way = dtype.Complex128, 150_000, trial%3
		}
		shape := d.shape(elements)
		from := d.viewOfShape(shape, t)
		moved, source := newTwin(nil, shape, from.values(shape)), from.String()
		switch way {
		case 0:
			moved.Array = from.Copy(d.layout(shape), d.order())
		case 1:
			moved.Array = d.viewOfShape(shape, t).Array
			moved.Set(from.Array)
		case 2:
			from.ResplitInPlace(d.Perm(len(shape))[:d.IntN(min(3, len(shape)+1))]...)
			moved.Array = from.Array
		}
		if err := moved.check(); err != nil {
			return fmt.Errorf("trial %d, way %d from %s: %w", trial, way, source, err)
		}
	}
	return nil
}

func TestRandomViewsMoveBetweenRandomLayouts(t *testing.T) {
	for name, cfg := range map[string]strewn.Config{
		"direct":   {Route: "direct"},
		"pipeline": {Route: "pipeline"},
		"apart":    {SharedMemory: -1, MaxMessage: 3000},
	} {
		for cfg.Ranks = 1; cfg.Ranks <= 8; cfg.Ranks++ {
			t.Run(fmt.Sprint(name, "/", cfg.Ranks), func(t *testing.T) {
				large := 0
				if cfg.Ranks == 2 || cfg.Ranks == 3 {
					large = 3
				}
				jobtest.Run(t, cfg, func(job *strewn.Job) error { return moveRandomViews(job, 80, large) })
			})
		}
	}
}

func TestRandomViewsMoveUnderMPI(t *testing.T) {
	for name, cfg := range map[string]strewn.Config{
		"direct":    {Ranks: 3, Route: "direct"},
		"pipeline":  {Ranks: 2, Route: "pipeline"},
		"alltoallw": {Ranks: 4, Route: "alltoallw"},
		"scarce":    {Ranks: 2, SharedMemory: 4 << 20},
		"apart":     {Ranks: 3, SharedMemory: -1, MaxMessage: 50_000},
	} {
		t.Run(name, func(t *testing.T) {
			jobtest.RunMPI(t, cfg, func(_ *testing.T, job *strewn.Job) error { return moveRandomViews(job, 60, 3) })
		})
	}
}

func TestRandomViewsMoveBetweenHosts(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		l.Across(t, 2).Run(t, 2, func() {
			jobtest.Run(t, strewn.Config{}, func(job *strewn.Job) error {
				err := moveRandomViews(job, 40, 3)
				if s := job.Stats(); s.Bytes == 0 || s.DirectBytes != 0 {
					t.Errorf("sent %d bytes, %d of them by direct copy", s.Bytes, s.DirectBytes)
				}
				return err
			})
		})
	})
}

// routesTaken returns the route of each redistribution in a trace.
func routesTaken(t *testing.T, path string) (routes []string) {
	var trace struct {
		TraceEvents []struct{ Args struct{ Route string } }
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &trace); err != nil {
		t.Fatal(err)
	}
	for _, e := range trace.TraceEvents {
		if e.Args.Route != "" {
			routes = append(routes, e.Args.Route)
		}
	}
	return routes
}

func TestTheRouteTaken(t *testing.T) {
	for _, c := range []struct {
		name            string
		cfg             strewn.Config
		goroutines, mpi string
	}{
		{"default", strewn.Config{}, "direct", "direct"},
		{"pipeline", strewn.Config{Route: "pipeline"}, "pipeline", "pipeline"},
		{"alltoallw", strewn.Config{Route: "alltoallw"}, "pipeline", "alltoallw"},
		{"scarce", strewn.Config{SharedMemory: 6 << 20}, "direct", "pipeline"},
		{"apart", strewn.Config{SharedMemory: -1}, "pipeline", "pipeline"},
	} {
		check := func(t *testing.T, want string) {
			cfg, rank := c.cfg, 0
			cfg.Ranks, cfg.Trace = 2, filepath.Join(t.TempDir(), "trace.json")
			jobtest.Run(t, cfg, func(job *strewn.Job) error {
				if mpitest.IsRank() {
					rank = job.Rank()
				}
				err := nd.Wait(nd.Ones(job, []int{1024, 1024}).Resplit(1))
				if sent := job.Stats().Bytes; sent < 2<<20 || sent > 2<<20+1000 {
					t.Errorf("sent %d bytes for a quarter of 8 MiB", sent)
				}
				return err
			})
			if rank == 0 {
				if got := routesTaken(t, cfg.Trace); !slices.Equal(got, []string{want, want}) {
					t.Errorf("the ranks took the routes %v, want %s", got, want)
				}
			}
		}
		t.Run(c.name, func(t *testing.T) {
			t.Run("goroutines", func(t *testing.T) { check(t, c.goroutines) })
			mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) { l.Run(t, 2, func() { check(t, c.mpi) }) })
		})
	}
}

func TestResplitKeepsTheMemoryOrder(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 2}, func(job *strewn.Job) error {
		a := nd.Zeros(job, []int{4, 6, 8}).Transpose(2, 0, 1)
		for want, b := range map[string]*nd.Array{
			"[8 384 64]": a.Resplit(1).Resplit(), "[96 48 8]": a.Copy(nd.SplitAlong(1), nd.COrder()), "[8 32 128]": a.Copy(nd.SplitAlong(0), nd.FortranOrder()),
		} {
			if err := b.Inspect(func(s nd.Shard) error {
				if got := fmt.Sprint(s.Strides); got != want {
					t.Errorf("%v has strides %s, want %s", b, got, want)
				}
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestNativeMovesMayBecomeReadyInAnyOrder(t *testing.T) {
	jobtest.RunMPI(t, strewn.Config{Ranks: 2, Route: "alltoallw"}, func(_ *testing.T, job *strewn.Job) error {
		a, b := nd.Ones(job, []int{1024, 1024}), nd.Ones(job, []int{1024, 1024})
		release := nd.Hold(a)
		first, second := a.Resplit(1), b.Resplit(1)
		for range 100 { // by when the second has gone as far as it can
			job.Agree(nil)
		}
		release()
		return nd.Wait(first, second)
	})
}
