package strewn_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/internal/mpitest"
	"github.com/strewn-go/strewn/nd"
)

func ExampleRun() {
	err := strewn.Run(context.Background(), strewn.Config{Ranks: 4}, func(job *strewn.Job) error {
		a, err := nd.FromShard(job, []int64{int64(job.Rank())}, []int{1}, 0)
		if err != nil {
			return err
		}
		sum, err := nd.Item[int64](a.Sum())
		if job.Rank() == 0 {
			fmt.Println(sum)
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// 6
	// <nil>
}

func TestBadSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"STREWN_RANKS=many":       `STREWN_RANKS="many": not a whole number`,
		"STREWN_RANKS=5000":       "the limit is 1024",
		"STREWN_TIMEOUT=-1s":      "cannot be negative",
		"STREWN_MEMORY=1TB":       "not a size",
		"STREWN_MAX_MESSAGE=2GiB": "the limit is 1073741824",
		"STREWN_ROUTE=scenic":     `no route "scenic"`,
		"STREWN_VECTOR=sse":       `no vector level "sse"`,
	} {
		t.Run(setting, func(t *testing.T) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
			if err := strewn.Run(t.Context(), strewn.Config{}, nil); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}

func TestRanksDivideTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	t.Setenv("STREWN_RANKS", "2")
	for ranks, threads := range map[int]int{0: 4, 1: 8, 3: 2, 16: 1} {
		jobtest.Run(t, strewn.Config{Ranks: ranks}, func(job *strewn.Job) error {
			if job.Threads() != threads {
				return fmt.Errorf("each of %d ranks has %d threads, want %d", job.Size(), job.Threads(), threads)
			}
			return nil
		})
	}
}

func TestProcessesDoNotOversubscribe(t *testing.T) {
	jobtest.RunMPI(t, strewn.Config{Ranks: 3}, func(_ *testing.T, job *strewn.Job) error {
		if most := max(1, runtime.NumCPU()/3); job.Threads() > most && runtime.NumCPU() <= 3 || job.Threads() > runtime.NumCPU() {
			return fmt.Errorf("%d threads on %d cores", job.Threads(), runtime.NumCPU())
		}
		return nil
	})
}

func TestProcessesMustHaveTheSameSettings(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		l.Run(t, 2, func() {
			err := strewn.Run(t.Context(), strewn.Config{MaxMessage: os.Getpid()}, nil)
			checkFailure(t, fmt.Sprint(err), []string{"ranks 0 and 1 have different settings"}, false)
		})
	})
}

func TestTrace(t *testing.T) {
	check := func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "trace.json")
		jobtest.Run(t, strewn.Config{Ranks: 2, Trace: path}, func(job *strewn.Job) error {
			s := job.NewStream()
			s.Launch(twice, 1, filled(s, 1, 1))
			return cmp.Or(sum(job, 10), nd.Wait(nd.Ones(job, []int{64, 64}).Resplit(1)))
		})
		data, err := os.ReadFile(path)
		if mpitest.IsRank() && os.IsNotExist(err) && os.Getenv("PMI_RANK")+os.Getenv("PMIX_RANK") != "0" {
			return
		}
		var trace struct {
			TraceEvents []struct {
				Name, Ph string
				Pid, Tid int
				Args     map[string]any
			}
		}
		if err := cmp.Or(err, json.Unmarshal(data, &trace)); err != nil {
			t.Fatal(err)
		}
		rows, seen := map[[2]int]any{}, []string{}
		for _, e := range trace.TraceEvents {
			if row := [2]int{e.Pid, e.Tid}; e.Name == "thread_name" {
				rows[row] = e.Args["name"]
			} else if e.Ph == "X" {
				seen = append(seen, fmt.Sprint(e.Pid, " ", rows[row], " ", e.Name, " ", e.Args["bytes to rank"]))
			}
		}
		for rank := range 2 {
			for _, want := range []string{"host allreduce <nil>", "stream 1 twice <nil>", fmt.Sprintf("stream 2 allreduce map[%d:40]", 1-rank)} {
				if want = fmt.Sprint(rank, " ", want); !slices.Contains(seen, want) {
					t.Errorf("%q is not among %q", want, seen)
				}
			}
			if !slices.ContainsFunc(seen, func(s string) bool {
				return strings.HasPrefix(s, fmt.Sprint(rank, " automatic stream")) && strings.Contains(s, "redistribute map[")
			}) {
				t.Errorf("rank %d's resplit is not among %q", rank, seen)
			}
		}
	}
	t.Run("goroutines", check)
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) { l.Run(t, 2, func() { check(t) }) })
}
