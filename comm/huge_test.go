package comm_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/mpitest"
)

func TestMoreThan2GiB(t *testing.T) {
	if os.Getenv("STREWN_TEST_HUGE") == "" {
		t.Skip("it needs 9 GiB of memory; set STREWN_TEST_HUGE=1")
	}
	for name, cfg := range map[string]strewn.Config{
		"shared": {Ranks: 2},
		"apart":  {Ranks: 2, SharedMemory: -1},
		"native": {Ranks: 2, SharedMemory: -1, Route: "alltoallw"},
	} {
		t.Run(name, func(t *testing.T) {
			if cfg.Route == "" {
				t.Run("goroutines", func(t *testing.T) { run(t, cfg, (*rank).checkHuge) })
			}
			mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
				l.Run(t, 2, func() { run(t, cfg, (*rank).checkHuge) })
			})
		})
	}
}

// checkHuge moves bytes, so that their count overflows 32 bits too.
func (r *rank) checkHuge() {
	const rows, columns = 2049, 1<<20 + 1
	const n = rows * columns
	pattern := func(i int) uint8 { return uint8(i ^ i>>8 ^ i>>19 ^ i>>27) }
	fill := device.NewKernel("fill", func(lo, hi int, x []uint8) {
		for i := lo; i < hi; i++ {
			x[i] = pattern(i)
		}
	})
	verify := device.NewKernel("verify", func(lo, hi int, x []uint8, flipped bool, factor uint8) error {
		for row := lo; row < hi; row++ {
			from := row
			if flipped {
				from = rows - 1 - row
			}
			for i, got := range x[row*columns:][:columns] {
				if want := factor * pattern(from*columns+i); got != want {
					return fmt.Errorf("byte %d is %d, want %d", row*columns+i, got, want)
				}
			}
		}
		return nil
	}).WithGrain(1)

	x := r.s.NewBuffer(dtype.Uint8, n)
	defer x.Free()
	if r.id == 0 {
		r.s.Launch(fill, n, x)
		r.c.Send(r.s, x, 1)
	} else {
		r.c.Recv(r.s, x, 0)
		r.s.Launch(verify, rows, x, false, 1)
	}

	r.c.Allreduce(r.s, x, x, comm.Sum)
	r.s.Launch(verify, rows, x, false, 2)

	e, none := comm.Element(dtype.Uint8), make([]comm.Datatype, 2)
	if r.id == 1 {
		flipped := e.Vector(rows, columns, -columns).At(n - columns)
		r.c.Alltoallw(r.s, nil, none, x, []comm.Datatype{flipped, {}})
	} else {
		r.c.Alltoallw(r.s, x, []comm.Datatype{{}, e.Contiguous(n)}, nil, none)
		r.s.Launch(verify, rows, x, true, 2)
	}
	if err := r.s.Sync(); err != nil {
		r.errorf("%v", err)
	}
}
