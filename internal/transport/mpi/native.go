package mpi

import (
	"fmt"

	"github.com/strewn-go/strewn/internal/transport"
)

// native runs all-to-alls. Serial guards it.
//
// A collective cannot be cancelled, and a rank that has failed could not join an
// all-to-all whose shapes it never learned. So each takes two steps: a barrier,
// which any rank can join as it closes, and only then MPI_Ialltoallw.
type native struct {
	comm  handle
	queue []*alltoall // whose second step has not started
	steps int64       // started so far
}

// An alltoall holds the arguments of one MPI_Ialltoallw.
type alltoall struct {
	send, recv side
	types      *types
	done       transport.Completion
}

// A side is one direction of an alltoall. The offsets are in the types, because
// MPI's own displacements have only 32 bits.
type side struct {
	base          *byte
	counts, zeros []int32
	types         []byte
}

func (t *Transport) Alltoallw(itemSize int, dst []byte, recvs [][]transport.Block, src []byte, sends [][]transport.Block, done transport.Completion) {
	t.checkBlocks(itemSize, dst, recvs)
	t.checkBlocks(itemSize, src, sends)
	serial.Lock()
	defer serial.Unlock()
	if t.closing.Load() {
		return
	}
	ts := &types{lib: t.lib, maxCount: maxCount}
	a := &alltoall{ts.side(itemSize, src, sends), ts.side(itemSize, dst, recvs), ts, done}
	if ts.err != nil {
		ts.free()
		t.fault(ts.err)
		return
	}
	if t.native.queue = append(t.native.queue, a); len(t.native.queue) == 1 {
		t.step()
	}
}

func (t *Transport) checkBlocks(itemSize int, mem []byte, blocks [][]transport.Block) {
	if len(blocks) != t.size {
		panic(fmt.Sprintf("mpi: blocks for %d ranks in a job of %d", len(blocks), t.size))
	}
	for _, list := range blocks {
		for _, b := range list {
			if lo, hi := b.Span(b.Shape, itemSize); lo < 0 || hi > len(mem) {
				panic(fmt.Sprintf("mpi: a block spans bytes %d to %d of %d", lo, hi, len(mem)))
			}
		}
	}
}

func (ts *types) side(itemSize int, mem []byte, blocks [][]transport.Block) side {
	if len(mem) == 0 {
		mem = make([]byte, 1) // libraries refuse a null buffer, or two that are equal
	}
	s := side{base: &mem[0], counts: make([]int32, len(blocks)), zeros: make([]int32, len(blocks))}
	for rank, list := range blocks {
		// Nothing is no bytes, not one of an empty type: libraries do not match the two.
		datatype, ok := ts.ofBlocks(itemSize, list)
		if ok {
			s.counts[rank] = 1
		}
		s.types = ts.lib.appendHandle(s.types, datatype)
	}
	return s
}

// step starts the next barrier or all-to-all.
func (t *Transport) step() {
	n := &t.native
	if n.steps++; n.steps%2 == 1 {
		t.start(&request{then: func() { t.passBarrier() }}, fnIbarrier, n.comm)
		return
	}
	a := shift(&n.queue)
	r := &request{then: func() { a.types.free() }, done: a.done}
	var args []uintptr
	for _, s := range []side{a.send, a.recv} {
		for _, p := range []any{s.base, &s.counts[0], &s.zeros[0], &s.types[0]} {
			r.pinner.Pin(p)
		}
		args = append(args, at(s.base), at(&s.counts[0]), at(&s.zeros[0]), at(&s.types[0]))
	}
	t.start(r, fnIalltoallw, append(args, n.comm)...)
}

func (t *Transport) passBarrier() {
	if t.closing.Load() {
		return // the others have been told how many steps were started, or will be
	}
	if t.step(); len(t.native.queue) > 0 {
		t.step()
	}
}

// catchUp starts the steps that any other rank has. If one of them is an all-to-all,
// every rank has entered its barrier, and so has its arguments.
func (t *Transport) catchUp(steps int64) {
	for t.native.steps < steps {
		t.step()
	}
}

// dropNative frees the all-to-alls that no rank started.
func (t *Transport) dropNative() {
	for _, a := range t.native.queue {
		a.types.free()
	}
	t.native.queue = nil
}
