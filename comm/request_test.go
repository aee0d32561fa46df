package comm_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/mpitest"
	"github.com/strewn-go/strewn/internal/team"
)

// refused checks that f panics with a Misuse that says want.
func (r *rank) refused(want string, f func()) {
	r.t.Helper()
	defer func() {
		r.t.Helper()
		value := recover()
		if m, ok := value.(*strewn.Misuse); !ok || !strings.Contains(m.Error(), want) {
			r.errorf("got the panic %v, want a Misuse with %q", value, want)
		}
	}()
	f()
}

type foreignData struct{ comm.Data }

// Only rank 0 errs, so the ranks would be out of step if any Misuse took a number.
func TestMisuseLeavesTheCommunicatorAsItWas(t *testing.T) {
	streams := make(chan *device.Stream, 1)
	run(t, strewn.Config{Ranks: 2}, func(r *rank) {
		closed := r.c.Dup()
		closed.Close()
		closed.Close()
		if r.id == 1 {
			streams <- r.s
		} else {
			r.misuseHandles(closed, <-streams)
			r.misuseArguments()
			r.misuseReductions()
			r.misuseDatatypes()
		}
		r.checkMessages(3)
		r.checkAlltoall(4, false)
	})
}

func TestAlltoallvInPlaceNeedsEqualCounts(t *testing.T) {
	run(t, strewn.Config{Ranks: 3}, func(r *rank) {
		if x := r.buffer(blanks(6)); r.id == 0 {
			r.refused("must be equal", func() { r.c.Alltoallv(r.s, x, []int{1, 2, 3}, x, []int{1, 3, 2}) })
		}
	})
}

func TestMisuseTakesNoNativeTurn(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		l.Run(t, 1, func() {
			run(t, strewn.Config{Route: "alltoallw"}, func(r *rank) {
				freed := r.buffer(blanks(1))
				freed.Free()
				r.refused("freed", func() { r.c.Alltoallw(r.s, freed, runs([]int{1}), r.buffer(blanks(1)), runs([]int{1})) })
				r.checkAlltoall(4, false)
			})
		})
	})
}

func (r *rank) misuseHandles(closed *comm.Comm, foreign *device.Stream) {
	c, s, x := r.c, r.s, r.buffer(blanks(4))
	var none *comm.Comm
	none.Close()
	r.refused("comm.Barrier: the communicator is nil", func() { none.Barrier(s) })
	r.refused("comm.Dup: the communicator is nil", func() { new(comm.Comm).Dup() })
	r.refused("comm.Send: the communicator is closed", func() { closed.Send(s, x, 1) })
	r.refused("comm.Split: the communicator is closed", func() { _, _ = closed.Split(0, 0) })
	r.refused("the stream is nil", func() { c.Barrier(nil) })
	r.refused("the stream belongs to another rank", func() { c.Barrier(foreign) })
	ended := r.job.NewStream()
	ended.Close()
	r.refused("is closed", func() { c.StartRecv(ended, x, 1) })

	freed, freedIndex := r.buffer(blanks(4)), s.NewBuffer(dtype.Int64, 4)
	freed.Free()
	freedIndex.Free()
	r.refused("the buffer was freed", func() { c.Send(s, freed, 1) })
	r.refused("the buffer was freed", func() { c.SendRecv(s, x, 1, freed.Slice(0, 1), 1) })
	r.refused("the buffer was freed", func() { c.Allreduce(s, x, freed, comm.Sum) })
	r.refused("the buffer was freed", func() { c.Scan(s, comm.Located(x, freedIndex), comm.Located(x, freedIndex), comm.Min) })
	r.refused("comm_test.foreignData cannot be sent", func() { c.Send(s, foreignData{}, 1) })

	group := (*team.Team)(c).Group()
	group.Enter("a call on another goroutine")
	r.refused("another goroutine is using this communicator", func() { c.Barrier(s) })
	r.refused("another goroutine is using this communicator", func() { c.Dup() })
	r.refused("another goroutine is using this communicator", c.Close)
	group.Leave()
}

func (r *rank) misuseArguments() {
	c, s := r.c, r.s
	x, y, two, floats := r.buffer(blanks(4)), r.buffer(blanks(4)), r.buffer(blanks(2)), s.NewBuffer(dtype.Float32, 4)
	r.refused("the receiver is 2, but the ranks are 0 to 1", func() { c.StartSend(s, x, 2) })
	r.refused("the sender is -2", func() { c.Recv(s, x, -2) })
	r.refused("the receiver is 5", func() { c.SendRecv(s, x, 1, y, 5) })
	r.refused("the root is 2", func() { c.Broadcast(s, x, 2) })
	r.refused("the root is -1", func() { c.Gather(s, x, two, comm.NoPeer) })
	r.refused("the root is 9", func() { c.Scatterv(s, two, x, []int{2, 2}, 9) })
	r.refused("the root is 2", func() { c.Reduce(s, x, y, comm.Sum, 2) })

	r.refused("a collective needs a dtype", func() { c.Broadcast(s, nil, 0) })
	r.refused("dst holds float32, but src holds int32", func() { c.Alltoall(s, floats, x) })
	r.refused("dst has 0 elements, but should have 4", func() { c.Gather(s, nil, two, 0) })
	r.refused("dst has 4 elements, but should have 8", func() { c.Allgather(s, x, y) })
	r.refused("src has 2 elements, but should have 8", func() { c.Scatter(s, x, two, 0) })
	r.refused("dst has 2 elements, but should have 4", func() { c.Alltoall(s, two, x) })
	r.refused("2 ranks cannot share equally", func() { c.Alltoall(s, x.Slice(0, 3), y.Slice(0, 3)) })

	r.refused("counts has 0 entries, but there are 2 ranks", func() { c.Allgatherv(s, x, two, nil) })
	r.refused("counts[1] is -1", func() { c.Gatherv(s, x, two, []int{2, -1}, 0) })
	r.refused("add up to more than 2^58", func() { c.Gatherv(s, nil, two, []int{2, math.MaxInt}, 1) })
	r.refused("more than 2^58", func() { c.Gather(s, nil, s.NewBuffer(dtype.Complex128, 1<<58), 1) })
	r.refused("src has 2 elements, but should have 1", func() { c.Allgatherv(s, x, two, []int{1, 3}) })
	r.refused("dst has 4 elements, but should have 3", func() { c.Alltoallv(s, x, []int{1, 2}, y, []int{1, 3}) })
	r.refused("src has 4 elements, but should have 3", func() { c.Alltoallv(s, x, []int{1, 3}, y, []int{1, 2}) })
	r.refused("sends itself 1 elements, but expects 2", func() { c.Alltoallv(s, x, []int{2, 2}, y, []int{1, 3}) })

	r.refused("must be the same elements", func() { c.SendRecv(s, x.Slice(0, 2), 1, x.Slice(1, 3), 1) })
	r.refused("must be the same elements", func() { c.Alltoall(s, x.Slice(0, 2), x.Slice(1, 3)) })
	r.refused("must be the same elements", func() { c.Alltoallv(s, x, []int{1, 3}, x.Slice(0, 2), []int{1, 1}) })
	r.refused("this rank's slice of the other, 0:2", func() { c.Allgather(s, x, x.Slice(2, 4)) })
	r.refused("this rank's slice of the other, 0:2", func() { c.Scatter(s, x.Slice(1, 3), x, 0) })
}

func (r *rank) misuseReductions() {
	c, s := r.c, r.s
	x, two, floats, index := r.buffer(blanks(4)), r.buffer(blanks(2)), s.NewBuffer(dtype.Float32, 4), s.NewBuffer(dtype.Int64, 4)
	r.refused(`"bitwise and" does not suit float32`, func() { c.Allreduce(s, floats, floats, comm.BitwiseAnd) })
	r.refused("does not suit int32", func() { c.Scan(s, x, x, 0) })
	r.refused("does not suit int32", func() { c.ExclusiveScan(s, x, x, 99) })
	r.refused("dst holds int32, but src holds float32", func() { c.Allreduce(s, x, floats, comm.Sum) })
	r.refused("dst has 2 elements, but should have 4", func() { c.Allreduce(s, two, x, comm.Sum) })
	r.refused("dst has 0 elements, but should have 4", func() { c.Reduce(s, nil, x, comm.Sum, 0) })
	r.refused("src has 2 elements, but should have 4", func() { c.ReduceScatter(s, two, x.Slice(0, 2), nil, comm.Sum) })
	r.refused("dst has 2 elements, but should have 3", func() { c.ReduceScatter(s, two, x, []int{3, 1}, comm.Sum) })
	r.refused("must be the same elements", func() { c.Allreduce(s, x.Slice(0, 3), x.Slice(1, 4), comm.Sum) })
	r.refused("must be the same elements", func() { c.Reduce(s, x.Slice(0, 3), x.Slice(1, 4), comm.Sum, 0) })
	r.refused("this rank's slice of the other", func() { c.ReduceScatter(s, x.Slice(2, 4), x, nil, comm.Sum) })

	located := comm.Located(x, index)
	r.refused("need an index of 4 x int64, not 4 x float32", func() { comm.Located(x, floats) })
	r.refused("need an index of 2 x int64, not 4 x int64", func() { comm.Located(two, index) })
	r.refused("the values and the index overlap", func() { comm.Located(index, index) })
	r.refused("needs Min or Max, not sum", func() { c.Allreduce(s, located, located, comm.Sum) })
	r.refused("only one of dst and src is located", func() { c.Allreduce(s, x, located, comm.Min) })
	r.refused("only one of dst and src is located", func() { c.Allreduce(s, located, x, comm.Min) })
	r.refused("only for reductions", func() { c.Send(s, located, 1) })
}

func (r *rank) misuseDatatypes() {
	c, s, e, x, y := r.c, r.s, comm.Element(dtype.Int32), r.buffer(blanks(4)), r.buffer(blanks(4))
	r.refused("comm.Element", func() { comm.Element(0) })
	r.refused("the datatype is zero", func() { comm.Datatype{}.Contiguous(2) })
	r.refused("comm.Datatype.Vector: shape (2, -1) has a negative length", func() { e.Vector(2, -1, 1) })
	r.refused("more than 2^56 bytes", func() { e.Contiguous(math.MaxInt) })
	r.refused("a datatype of int32 does not suit a buffer of int8", func() { e.Of(s.NewBuffer(dtype.Int8, 9)) })
	r.refused("spans 0:5, which is not within a buffer of 4", func() { e.Vector(2, 1, 4).Of(x) })
	r.refused("spans -2:1", func() { e.Vector(2, 1, -2).Of(x) })
	r.refused("not within a buffer of 0", func() { e.Of(nil) })

	twice := e.Indexed([]int{0, 3, 0}, []int{1, 1, 1})
	r.refused("holds an element twice", func() { c.Recv(s, twice.Of(x), 1) })
	r.refused("holds an element twice", func() { c.Broadcast(s, twice.Of(x), 1) })
	r.refused("holds an element twice", func() { c.Allreduce(s, twice.Of(x), twice.Of(y), comm.Sum) })

	halves, three := runs([]int{2, 2}), e.Contiguous(3)
	r.refused("holds an element twice", func() { c.Alltoallw(s, x, []comm.Datatype{{}, twice}, y, runs([]int{0, 1})) })
	r.refused("dstTypes overlap", func() { c.Alltoallw(s, x, []comm.Datatype{three, three}, y, runs([]int{3, 1})) })
	r.refused("srcTypes has 1 entries", func() { c.Alltoallw(s, x, halves, y, halves[:1]) })
	r.refused("spans 2:5", func() { c.Alltoallw(s, x, halves, y, runs([]int{2, 3})) })
	r.refused("sends itself 1 elements, but expects 2", func() { c.Alltoallw(s, x, halves, y, runs([]int{1, 3})) })
	r.refused("must be the same elements", func() { c.Alltoallw(s, x, halves, x.Slice(0, 3), runs([]int{2, 1})) })
	huge := e.Strided(0, []int{1 << 54}, []int{0})
	r.refused("srcTypes hold more than 2^56 bytes", func() { c.Alltoallw(s, x, halves, y, []comm.Datatype{huge, huge}) })
}

// A mismatch is a call that the odd rank, the last of three, makes differently from the others.
type mismatch struct {
	name string
	call func(r *rank, odd int) // odd is 1 on that rank, and 0 on the others
	want []string
}

var mismatches = []mismatch{
	{"operations", func(r *rank, odd int) {
		if x := r.buffer(blanks(3)); odd == 1 {
			r.c.Broadcast(r.s, x, 2)
		} else {
			r.c.Allreduce(r.s, x, x, comm.Sum)
		}
	}, []string{"allreduce(3 x int32, sum)", "rank 2 called broadcast(3 x int32, root 2)"}},
	{"dup", func(r *rank, odd int) {
		if odd == 1 {
			r.c.Dup()
		} else {
			r.c.Barrier(r.s)
		}
	}, []string{"barrier()", "rank 2 called dup()"}},
	{"sizes", func(r *rank, odd int) {
		x := r.buffer(blanks(3 + 100_000*odd))
		r.c.Allreduce(r.s, x, x, comm.Sum)
	}, []string{"allreduce(3 x int32, sum)", "rank 2 called allreduce(100003 x int32, sum)"}},
	{"empty", func(r *rank, odd int) {
		x := r.buffer(blanks(odd))
		r.c.Scan(r.s, x, x, comm.Sum)
	}, []string{"scan(0 x int32, sum)", "rank 2 called scan(1 x int32, sum)"}},
	{"dtypes", func(r *rank, odd int) {
		x := r.s.NewBuffer([]dtype.DType{dtype.Int32, dtype.Float32}[odd], 6)
		r.c.Alltoall(r.s, x, x)
	}, []string{"alltoall(6 x int32)", "rank 2 called alltoall(6 x float32)"}},
	{"ops", func(r *rank, odd int) {
		x := r.buffer(blanks(3))
		r.c.Reduce(r.s, x, x, []comm.Op{comm.Min, comm.Max}[odd], 0)
	}, []string{"reduce(3 x int32, min, root 0)", "rank 2 called reduce(3 x int32, max, root 0)"}},
	{"located", func(r *rank, odd int) {
		x := r.buffer(blanks(3))
		data := []comm.Data{x, comm.Located(x, r.s.NewBuffer(dtype.Int64, 3))}[odd]
		r.c.ExclusiveScan(r.s, data, data, comm.Min)
	}, []string{"exclusive scan(3 x int32, min)", "rank 2 called exclusive scan loc(3 x int32, min)"}},
	{"roots", func(r *rank, odd int) {
		r.c.Broadcast(r.s, r.buffer(blanks(3)), 2*odd)
	}, []string{"broadcast(3 x int32, root 0)", "rank 2 called broadcast(3 x int32, root 2)"}},
	{"roots that all wait", func(r *rank, odd int) {
		r.c.Broadcast(r.s, r.buffer(blanks(3)), 2-odd)
	}, []string{"broadcast(3 x int32, root 2)", "rank 2 called broadcast(3 x int32, root 1)"}},
	{"counts", func(r *rank, odd int) {
		counts := []int{1 + odd, 2 - odd, 3}
		r.c.Allgatherv(r.s, r.buffer(blanks(6)), r.buffer(blanks(counts[r.id])), counts)
	}, []string{"called allgatherv(6 x int32, counts", "rank 2 called allgatherv(6 x int32, counts"}},
	{"shares", func(r *rank, odd int) {
		counts := []int{1 + odd, 2 - odd, 3}
		r.c.ReduceScatter(r.s, r.buffer(blanks(counts[r.id])), r.buffer(blanks(6)), counts, comm.Sum)
	}, []string{"rank 2 called reduce-scatter(6 x int32, sum, counts"}},
	{"alltoallv", func(r *rank, odd int) {
		r.c.Alltoallv(r.s, r.buffer(blanks(6)), []int{2, 2, 2}, r.buffer(blanks(6-2*odd)), []int{2 - 2*odd, 2, 2})
	}, []string{"alltoallv(int32)", "rank 2 sends 0 elements to rank 0, which expects 2"}},
	{"alltoallw", func(r *rank, odd int) {
		r.c.Alltoallw(r.s, r.buffer(blanks(6)), runs([]int{2, 2, 2}), r.buffer(blanks(7)), runs([]int{2 + odd, 2, 2}))
	}, []string{"alltoallw(int32)", "rank 2 sends 3 elements to rank 0, which expects 2"}},
	{"long message", func(r *rank, odd int) {
		left, right := r.neighbours()
		r.c.SendRecv(r.s, r.buffer(blanks(5000)), left, r.buffer(blanks(5000+odd)), right)
	}, []string{"too long", "rank 2 called send(5001 x int32)", "rank 0 called receive(5000 x int32)"}},
	{"dtype of a message", func(r *rank, odd int) {
		left, right := r.neighbours()
		r.c.SendRecv(r.s, r.buffer(blanks(2)), left, r.s.NewBuffer([]dtype.DType{dtype.Int32, dtype.Uint32}[odd], 2), right)
	}, []string{"rank 2 called send(2 x uint32)", "rank 0 called receive(2 x int32)"}},
}

func (m mismatch) check(t *testing.T, cfg strewn.Config) {
	err := try(t, cfg, func(r *rank) { m.call(r, r.id/2) })
	failure, ok := errors.AsType[*strewn.Failure](err)
	if !ok {
		t.Fatalf("the job ended with %v", err)
	}
	for _, want := range m.want {
		if !strings.Contains(failure.Err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestMismatchesEndTheJob(t *testing.T) {
	for _, m := range mismatches {
		t.Run(m.name, func(t *testing.T) {
			m.check(t, strewn.Config{Ranks: 3})
			m.check(t, strewn.Config{Ranks: 3, SharedMemory: -1})
		})
	}
}

func TestMismatchesEndAnMPIJob(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		for _, m := range mismatches {
			if m.name == "sizes" || m.name == "alltoallw" || m.name == "long message" {
				t.Run(m.name, func(t *testing.T) {
					l.Run(t, 3, func() { m.check(t, strewn.Config{Route: "alltoallw"}) })
				})
			}
		}
	})
}
