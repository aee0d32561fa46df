package collective

import (
	"math/bits"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
)

// portable runs the same code on every host. Vector levels differ in which NaN results when two meet.
var portable = &cpu.Engine{Level: isa.Portable, Threads: 1}

// Allreduce combines every peer's src into dst, which may be src. All peers get the same bits.
func Allreduce(c *exchange.Call, r kernel.Reduction, t dtype.DType, dst, src []byte) {
	Op{Reduction: r, DType: t}.Allreduce(c, dst, src)
}

// Allreduce is the function of that name, for any Op.
func (o Op) Allreduce(c *exchange.Call, dst, src []byte) {
	r := newReducer(c, o)
	switch n := len(src); {
	case n == 0:
	case c.Size() == 1:
		o.alone(r.engine, dst, src)
	case n >= directBytes && c.AllNear() && o.allreduceDirectly(c, dst, src):
	case n <= smallBytes:
		if !c.AllNear() {
			r.engine = portable
		}
		r.double(dst, src)
	default:
		for lo, hi := range pieces(n, segmentBytes, o.ItemSize()) {
			blocks := balanced(hi-lo, o.ItemSize(), c.Size())
			r.halve(dst[lo:hi], src[lo:hi], blocks)
			c.Flush()
			spread(c, dst[lo:hi], blocks)
		}
	}
}

// double is an allreduce by recursive doubling. Peers beyond the largest power of two act through a partner.
func (r *reducer) double(dst, src []byte) {
	rank, size := r.Rank(), r.Size()
	core := 1 << (bits.Len(uint(size)) - 1)
	if rank >= core {
		r.Await(r.Send(rank-core, src))
		r.Recv(rank-core, dst)
		return
	}
	partner := rank + core
	if partner < size {
		r.absorb(dst, src, partner, nil)
		src = dst
	}
	for distance := 1; distance < core; distance *= 2 {
		r.absorb(dst, src, rank^distance, r.Send(rank^distance, src))
		src = dst
	}
	if partner < size {
		r.Send(partner, dst)
	}
}

// halve leaves this peer's block of the reduction in its block of work, which
// may be src, and spoils the rest. There must be two peers or more.
//
// A peer holds partial results for the blocks from its own on, around the ring.
// In each round it passes the farther half of them to the peer whose block that
// half starts with. So it sends every other block once, in log2(p) rounds.
func (r *reducer) halve(work, src []byte, blocks Partition) {
	rank, size := r.Rank(), r.Size()
	for held := size; held > 1; {
		kept := (held + 1) / 2
		passed := held - kept
		for lo, hi := range blocks.arc(rank+kept, passed, size) {
			r.Send((rank+kept)%size, src[lo:hi])
		}
		for lo, hi := range blocks.arc(rank, passed, size) {
			r.absorb(work[lo:hi], src[lo:hi], (rank+size-kept)%size, nil)
		}
		for lo, hi := range blocks.arc(rank+passed, kept-passed, size) {
			r.engine.CopyBytes(work[lo:hi], src[lo:hi])
		}
		held, src = kept, work
	}
}
