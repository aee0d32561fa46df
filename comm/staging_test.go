package comm_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/internal/mpitest"
	"github.com/strewn-go/strewn/internal/registry"
	"github.com/strewn-go/strewn/internal/require"
)

// chunk is the MaxMessage of these tests, and so the size of their chunks.
const chunk = 4 << 10

// sometimes is a stream of the CPU, which gets the buffers that a coin gives it.
type sometimes struct {
	*device.Stream
	coin *rand.Rand
}

// A placement returns a rank of a job on a device as it is to run the suite.
type placement func(*rank) *rank

func everywhere(r *rank) *rank { return r }

// onOddRanks leaves the even ranks on the CPU.
func onOddRanks(r *rank) *rank {
	if r.id%2 == 1 {
		return r
	}
	return newRank(r.t, r.job.WithDevice(device.CPU()))
}

// atRandom puts each buffer on the device or on the CPU.
func atRandom(r *rank) *rank {
	r.host = &sometimes{r.job.WithDevice(device.CPU()).NewStream(), rand.New(rand.NewPCG(1, uint64(r.id)))}
	return r
}

// A staging is a kind of job with devices in which the whole suite must pass.
type staging struct {
	name  string
	cfg   strewn.Config
	ranks int
	place placement
}

func (s staging) conform(t *testing.T) {
	s.cfg.Device, s.cfg.MaxMessage = jobtest.OpenCL(t), chunk
	run(t, s.cfg, func(r *rank) {
		r = s.place(r)
		r.brief = true
		r.conform()
		r.checkChunkEdges()
		r.checkLopsidedBlocks()
		r.checkRecvThenSend()
	})
}

func TestConformanceOnOpenCL(t *testing.T) {
	near, apart := strewn.Config{}, strewn.Config{SharedMemory: -1}
	for _, s := range []staging{
		{"near", near, 1, everywhere},
		{"near", near, 3, everywhere},
		{"apart", apart, 2, everywhere},
		{"near, some ranks", near, 2, onOddRanks},
		{"apart, some ranks", apart, 5, onOddRanks},
		{"near, some buffers", near, 3, atRandom},
		{"apart, some buffers", apart, 3, atRandom},
	} {
		t.Run(s.name+"/"+strconv.Itoa(s.ranks), func(t *testing.T) {
			s.cfg.Ranks = s.ranks
			s.conform(t)
		})
	}
}

func TestConformanceOnOpenCLAndMPI(t *testing.T) {
	jobtest.OpenCL(t)
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		for _, s := range []staging{
			{"apart", strewn.Config{SharedMemory: -1}, 2, everywhere},
			{"native, some ranks", strewn.Config{Route: "alltoallw"}, 3, onOddRanks},
			{"native, some buffers", strewn.Config{Route: "alltoallw"}, 2, atRandom},
		} {
			t.Run(s.name, func(t *testing.T) { l.Run(t, s.ranks, func() { s.conform(t) }) })
		}
	})
}

func (r *rank) checkChunkEdges() {
	for i, n := range []int{chunk / 4, chunk/4 + 1, 2 * chunk / 4} {
		r.checkMessages(n)
		r.checkReductions(n, i%r.size, i == 1)
		r.checkBlocks(n, i%r.size, i == 2)
		r.checkAlltoall(n*r.size, i == 1)
	}
}

// checkLopsidedBlocks has ranks that send many chunks but receive less than one, and the reverse.
func (r *rank) checkLopsidedBlocks() {
	count := func(from, to int) int {
		if from == 1 && to == 2%r.size {
			return 3 * chunk
		}
		return 3
	}
	var mine, want []int32
	recvs, sends := make([]int, r.size), make([]int, r.size)
	for peer := range r.size {
		recvs[peer], sends[peer] = count(peer, r.id), count(r.id, peer)
		mine = append(mine, values(r.id*r.size+peer, 0, sends[peer])...)
		want = append(want, values(peer*r.size+r.id, 0, recvs[peer])...)
	}
	dst := r.buffer(blanks(len(want)))
	r.c.Alltoallv(r.s, dst, recvs, r.buffer(mine), sends)
	expect(r, "Alltoallv of lopsided blocks", dst, want)
}

// checkRecvThenSend has a SendRecv meet a rank that sends nothing until it has received all.
func (r *rank) checkRecvThenSend() {
	const n = 5 * chunk
	if r.size < 2 || r.id > 1 {
		return
	}
	dst, src, peer := r.buffer(blanks(n)), r.buffer(values(r.id, 0, n)), 1-r.id
	if r.id == 1 {
		r.c.SendRecv(r.s, dst, peer, src, peer)
	} else {
		r.c.Recv(r.s, dst, peer)
		r.c.Send(r.s, src, peer)
	}
	expect(r, "SendRecv against Recv and then Send", dst, values(peer, 0, n))
}

func TestAStreamOfTheCPUCarriesDataOnADevice(t *testing.T) {
	run(t, strewn.Config{Ranks: 2, Device: jobtest.OpenCL(t), MaxMessage: chunk}, func(r *rank) {
		host, x := r.job.WithDevice(device.CPU()).NewStream(), r.buffer(values(r.id, 0, chunk))
		host.Wait(r.s.Record())
		r.c.Allreduce(host, x, x, comm.Sum)
		r.s.Wait(host.Record())
		expect(r, "Allreduce", x, sums(r.size, chunk))
		r.refused("put them on one device", func() { comm.Located(x, host.NewBuffer(dtype.Int64, chunk)) })
	})
}

func TestMismatchesEndAJobOnOpenCL(t *testing.T) {
	long := mismatch{"long blocks", func(r *rank, odd int) {
		counts := []int{3000, 3000, 3000}
		sends := []int{3000 + odd, 3000, 3000}
		r.c.Alltoallv(r.s, r.buffer(blanks(9000)), counts, r.buffer(blanks(9000+odd)), sends)
	}, []string{"rank 2 sends 3001 elements to rank 0, which expects 3000"}}
	for _, m := range append(slices.Clone(mismatches), long) {
		t.Run(m.name, func(t *testing.T) {
			cfg := strewn.Config{Ranks: 3, Device: jobtest.OpenCL(t), MaxMessage: chunk}
			m.check(t, cfg)
			mixed := m
			mixed.call = func(r *rank, odd int) { m.call(atRandom(r), odd) }
			mixed.check(t, cfg)
		})
	}
}

func TestPinnedMemoryIsBounded(t *testing.T) {
	const ranks, chunk, n = 2, 64 << 10, 1 << 20 // n int32 are 64 chunks
	// A sub-device has pools of its own, whose peaks no other test has raised.
	parts, err := (*registry.Device)(must(device.Find(jobtest.OpenCL(t)))).Partition(1)
	if err != nil {
		require.Missing(t, "opencl", err.Error())
	}
	d := parts[0]
	pinned, pool := d.Pinned(), d.Pool(nil)
	run(t, strewn.Config{Ranks: ranks, SharedMemory: -1, MaxMessage: chunk}, func(r *rank) {
		r = newRank(t, r.job.WithDevice((*device.Device)(d)))
		x, y, peer, halves := r.buffer(blanks(n)), r.buffer(blanks(n)), 1-r.id, []int{n / 2, n / 2}
		half, evens := y.Slice(0, n/2), comm.Element(dtype.Int32).Vector(n/2, 1, 2)
		r.c.SendRecv(r.s, x, peer, y, peer)
		r.c.SendRecv(r.s, evens.Of(x), peer, evens.Of(y), peer)
		r.c.Broadcast(r.s, x, 1)
		r.c.Allreduce(r.s, evens.Of(x), evens.Of(x), comm.Max)
		r.c.Scan(r.s, x, x, comm.Max)
		r.c.ReduceScatter(r.s, half, x, nil, comm.Max)
		r.c.Allgatherv(r.s, x, half, halves)
		r.c.Scatter(r.s, half, x, 0)
		r.c.Alltoall(r.s, x, x)
		r.c.Alltoallv(r.s, x, halves, x, halves)
		r.c.Alltoallw(r.s, x, []comm.Datatype{evens, evens.At(1)}, y, runs(halves))
		expect(r, "the data", x, blanks(n))
		x.Free()
		y.Free()
	})
	if s := pinned.Stats(); s.Peak < 2*chunk || s.Peak > ranks*4*chunk || s.Live != 0 {
		t.Errorf("with chunks of %d bytes, %d were pinned at most, and %d still are", chunk, s.Peak, s.Live)
	}
	if extra := pool.Stats().Peak - ranks*2*4*n; extra > ranks*2*chunk {
		t.Errorf("with chunks of %d bytes, the device held %d beyond the buffers", chunk, extra)
	}
}
