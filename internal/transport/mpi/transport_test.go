package mpi

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/mpitest"
	"github.com/strewn-go/strewn/internal/transport"
	"github.com/strewn-go/strewn/internal/transport/transporttest"
)

func open(t testing.TB, c Config) *Transport {
	t.Helper()
	tr, err := Open(c)
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

// quietly fails the test if a job printed more than the testing package does.
func quietly(t *testing.T, output string) {
	t.Helper()
	if noise := strings.TrimSpace(testChatter.ReplaceAllString(output, "")); noise != "" {
		t.Errorf("the job printed:\n%s", noise)
	}
}

// Open MPI's launcher also warns when it loses a harmless race with its own child.
var testChatter = regexp.MustCompile(`(?m)PASS$|(=== |--- PASS|coverage:).*|.*plm:.sh: Warning: setpgid.*`)

// conform runs the conformance suite, on ranks that are dealt out to some hosts.
func conform(t *testing.T, l mpitest.Launcher, c Config, hosts int, sizes ...int) {
	transporttest.Run(t, func(t *testing.T, n int, body func(...transport.Transport)) {
		quietly(t, l.Run(t, n, func() {
			tr := open(t, c)
			if rank, size, ok := Launched(); !ok || rank != tr.Rank() || size != n {
				t.Errorf("rank %d of %d: Launched says %d, %d, %v", tr.Rank(), n, rank, size, ok)
			}
			onHost, anyNear := 0, false
			for peer := range n {
				sameHost := peer%hosts == tr.Rank()%hosts
				if sameHost {
					onHost++
				}
				near := sameHost && peer != tr.Rank() && c.SharedLimit >= 0 && runtime.GOOS == "linux"
				if anyNear = anyNear || near; tr.Near(peer) != near {
					t.Errorf("rank %d: Near(%d) is not %v", tr.Rank(), peer, near)
				}
			}
			if tr.HostRanks() != onHost || (tr.Segment() != nil) != anyNear {
				t.Errorf("rank %d: %d ranks on the host, and segment %v", tr.Rank(), tr.HostRanks(), tr.Segment() != nil)
			}
			if _, ok := tr.Expose(make([]byte, 8)); ok {
				t.Error("Go memory was exposed")
			}
			body(tr)
		}))
	}, sizes...)
}

func each(t *testing.T, test func(*testing.T, mpitest.Launcher)) {
	t.Parallel()
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		t.Parallel()
		test(t, l)
	})
}

func TestConformance(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) { conform(t, l, Config{}, 1) })
}

func TestConformanceWithoutSharedMemory(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		if mpitest.IsRank() {
			maxCount = 4 // so that small blocks reach the code for counts beyond 32 bits
		}
		conform(t, l, Config{SharedLimit: -1}, 1, 3)
	})
}

func TestConformanceOnTwoHosts(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) { conform(t, l.Across(t, 2), Config{}, 2, 3) })
}

func TestConformanceWithStandardABI(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		path, ok := standardLibrary(l)
		if !ok {
			t.Skip("this MPI does not offer it")
		}
		conform(t, l, Config{Library: path, SharedLimit: -1}, 1, 2)
	})
}

// An event and a recorder serve tests in which one goroutine makes every call.
type event struct{ happened bool }

func (e *event) Complete() { e.happened = true }

type recorder struct {
	tr     *Transport
	frames int
	last   []byte
	fault  error
}

func record(tr *Transport) *recorder {
	r := &recorder{tr: tr}
	tr.Attach(r)
	return r
}

func (r *recorder) Deliver(_ int, head, body []byte) {
	r.frames, r.last = r.frames+1, append(append(r.last[:0], head...), body...)
}

func (r *recorder) Fault(err error) { r.fault = err }

func (r *recorder) await(frames int) {
	for r.frames < frames && r.fault == nil {
		r.tr.Poll()
	}
}

// TestBlockBeyond2GiB needs over 4 GiB of memory, so it runs only with STREWN_TEST_HUGE=1.
func TestBlockBeyond2GiB(t *testing.T) {
	if os.Getenv("STREWN_TEST_HUGE") == "" {
		t.Skip("STREWN_TEST_HUGE is not set")
	}
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		quietly(t, l.Run(t, 2, func() {
			const rows, row, gap = 2100, 1 << 20, 64
			tr := open(t, Config{})
			r := record(tr)
			buf, err := memory.Default().Scratch(rows * (row + gap))
			if err != nil {
				t.Fatal(err)
			}
			mem, done := buf.Bytes(), new(event)
			none, some := make([][]transport.Block, 2), make([][]transport.Block, 2)
			block := func(stride int) []transport.Block {
				return []transport.Block{{Shape: []int{rows, row}, View: kernel.View{Strides: []int{stride, 1}}}}
			}
			if tr.Rank() == 0 { // from dense rows to padded ones
				for i := range rows {
					mem[i*row], mem[i*row+row-1] = byte(i%251+1), byte(i%241+1)
				}
				some[1] = block(row)
				tr.Alltoallw(1, nil, none, mem, some, done)
			} else {
				some[0] = block(row + gap)
				tr.Alltoallw(1, mem, some, nil, none, done)
			}
			for !done.happened && r.fault == nil {
				tr.Poll()
			}
			for i := 0; i < rows && tr.Rank() == 1; i++ {
				if got := mem[i*(row+gap):]; got[0] != byte(i%251+1) || got[row-1] != byte(i%241+1) {
					t.Errorf("row %d is wrong", i)
					break
				}
			}
			if err := errors.Join(r.fault, tr.Close()); err != nil {
				t.Error(err)
			}
		}))
	})
}

// BenchmarkFrames needs a launcher: mpiexec -n 2 mpi.test -test.run NONE -test.bench Frames -test.benchtime 100000x
func BenchmarkFrames(b *testing.B) {
	if _, size, _ := Launched(); size != 2 {
		b.Skip("not started by mpiexec -n 2")
	}
	near := open(b, Config{})
	far, err := Adopt(Config{SharedLimit: -1}, near.lib.commWorld)
	if err != nil {
		b.Fatal(err)
	}
	for i, tr := range []*Transport{near, far} {
		route, r := []string{"ring", "mpi"}[i], record(tr)
		b.Run(route+"/empty-poll", func(b *testing.B) {
			for b.Loop() {
				tr.Poll()
			}
		})
		sent := 0
		for _, n := range []int{48, 120, 8192} {
			b.Run(fmt.Sprintf("%s/round-trip/%d", route, n), func(b *testing.B) {
				frame := make([]byte, n)
				const batch = 100
				best, start := time.Hour, time.Now()
				for i := 1; b.Loop(); i++ {
					r.await(sent + tr.Rank())
					tr.Post(1-tr.Rank(), frame, nil)
					if sent++; i%batch == 0 {
						best, start = min(best, time.Since(start)), time.Now()
					}
				}
				b.ReportMetric(float64(best/batch), "best-ns/op")
			})
		}
	}
	if err := errors.Join(far.Close(), near.Close()); err != nil {
		b.Error(err)
	}
}
