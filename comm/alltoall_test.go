package comm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/mpitest"
)

func (r *rank) checkAlltoall(n int, inPlace bool) {
	prepare := func(count func(from, to int) int) (dst, src *device.Buffer, recvs, sends []int, want []int32) {
		var mine []int32
		for peer := range r.size {
			sends, recvs = append(sends, count(r.id, peer)), append(recvs, count(peer, r.id))
			mine = append(mine, values(r.id*r.size+peer, 0, sends[peer])...)
			want = append(want, values(peer*r.size+r.id, 0, recvs[peer])...)
		}
		src = r.buffer(mine)
		if dst = src; !inPlace || r.dissents(n) {
			dst = r.buffer(blanks(len(want)))
		}
		return dst, src, recvs, sends, want
	}
	dst, src, _, _, want := prepare(func(int, int) int { return n / r.size })
	r.c.Alltoall(r.s, dst, src)
	expect(r, "Alltoall", dst, want)

	uneven := func(from, to int) int {
		if !inPlace {
			from *= 2
		}
		return (from + to + n) % 3 * (n + r.size - 1) / r.size
	}
	dst, src, recvs, sends, want := prepare(uneven)
	r.c.Alltoallv(r.s, dst, recvs, src, sends)
	expect(r, "Alltoallv", dst, want)

	dst, src, _, _, want = prepare(uneven)
	r.c.Alltoallw(r.s, dst, runs(recvs), src, runs(sends))
	expect(r, "Alltoallw", dst, want)
}

// runs returns the datatypes of consecutive blocks of int32.
func runs(counts []int) (types []comm.Datatype) {
	for i, n := range counts {
		types = append(types, comm.Element(dtype.Int32).Contiguous(n).At(sum(counts[:i])))
	}
	return types
}

func TestAlltoallWithMoreRanksThanRoundsAtOnce(t *testing.T) {
	run(t, strewn.Config{Ranks: 37}, func(r *rank) {
		for _, block := range []int{1, 600} {
			r.checkAlltoall(block*r.size, false)
			r.checkAlltoall(block*r.size, true)
		}
	})
}

func TestTheRouteDecidesWhetherAlltoallwIsNative(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		for route, want := range map[string]string{"alltoallw": `"native":true`, "fastest": `"native":false`} {
			t.Run(route, func(t *testing.T) {
				l.Run(t, 2, func() {
					path, first := filepath.Join(t.TempDir(), "trace.json"), false
					run(t, strewn.Config{Route: route, Trace: path}, func(r *rank) {
						first = r.id == 0
						r.checkAlltoall(10, false)
					})
					if first && !strings.Contains(string(must(os.ReadFile(path))), want) {
						t.Errorf("the trace lacks %s", want)
					}
				})
			})
		}
	})
}
