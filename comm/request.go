package comm

import (
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/handle"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/team"
	"github.com/strewn-go/strewn/layout"
)

// A request is a method of Comm while it checks its arguments. Every check
// comes before a sequence number is taken, so a Misuse leaves the communicator as it was.
type request struct {
	op    string
	team  *team.Team
	queue *sched.Stream
}

// enter starts a request, which must leave.
func (c *Comm) enter(op string) request {
	g := c.group()
	if g == nil {
		fault.Panicf(op, "the communicator is nil")
	}
	if g.Enter(op); c.inner().Closed() {
		g.Leave()
		fault.Panicf(op, "the communicator is closed")
	}
	return request{op: op, team: c.inner()}
}

// enterOn is enter for an operation on a stream.
func (c *Comm) enterOn(op string, s *device.Stream) request {
	q := (*handle.Stream)(s).Open(op)
	if c.group() != nil && q.Scheduler() != c.inner().Scheduler() {
		fault.Panicf(op, "the stream belongs to another rank")
	}
	k := c.enter(op)
	k.queue = q
	return k
}

func (k *request) leave() { k.team.Group().Leave() }

func (k *request) rank() int { return k.team.Group().Rank() }

func (k *request) size() int { return k.team.Group().Size() }

// checkRank panics unless rank, which plays the given role, is in the communicator.
func (k *request) checkRank(role string, rank int) {
	if rank < 0 || rank >= k.size() {
		fault.Panicf(k.op, "the %s is %d, but the ranks are 0 to %d", role, rank, k.size()-1)
	}
}

// dtypeOf returns the dtype of a collective's operands. One of them may be nil.
func (k *request) dtypeOf(dst, src operand) dtype.DType {
	to, from := dst.buffer.DType(), src.buffer.DType()
	switch {
	case !to.Valid() && !from.Valid():
		fault.Panicf(k.op, "the data is nil; a collective needs a dtype, so pass a buffer of no elements")
	case !from.Valid():
		return to
	case to.Valid() && to != from:
		fault.Panicf(k.op, "dst holds %v, but src holds %v", to, from)
	}
	return from
}

// checkLen panics unless an argument has n elements.
func (k *request) checkLen(name string, o operand, n int) {
	if o.Len() != n {
		fault.Panicf(k.op, "%s has %d elements, but should have %d", name, o.Len(), n)
	}
}

// A division gives each rank a block of some data.
type division struct {
	blocks     collective.Partition
	total      int // elements
	own, start int // the elements of this rank's block, and of those before it
	digest     uint64
}

// evenly returns the division into blocks of n elements.
func (k *request) evenly(n, itemSize int) division {
	if n > layout.MaxSize/k.size() {
		fault.Panicf(k.op, "%d blocks of %d elements are more than 2^58", k.size(), n)
	}
	return division{blocks: collective.Even(n * itemSize), total: n * k.size(), own: n, start: n * k.rank()}
}

// unevenly returns the division by a list of counts, of which it keeps a copy.
func (k *request) unevenly(name string, counts []int, itemSize int) (d division) {
	if len(counts) != k.size() {
		fault.Panicf(k.op, "%s has %d entries, but there are %d ranks", name, len(counts), k.size())
	}
	for rank, n := range counts {
		if n < 0 || n > layout.MaxSize-d.total {
			fault.Panicf(k.op, "%s[%d] is %d; counts cannot be negative, or add up to more than 2^58", name, rank, n)
		}
		if rank == k.rank() {
			d.own, d.start = n, d.total
		}
		d.total += n
	}
	d.blocks, d.digest = collective.Uneven(counts, itemSize), exchange.Digest(0, counts...)
	return d
}

// memory returns the memory of two operands, and panics if any was freed.
func (k *request) memory(dst, src operand) []*memory.Buffer {
	all := dst.buffer.Memory(k.op)
	for _, b := range [...]*handle.Buffer{src.buffer, dst.index, src.index} {
		switch more := b.Memory(k.op); {
		case len(all) == 0:
			all = more
		case len(more) > 0 && more[0] != all[0]:
			all = append(all, more...)
		}
	}
	return all
}

// enqueue queues a collective, for which so many lists of one entry for each rank were copied.
func (k *request) enqueue(sig exchange.Signature, dst, src operand, lists int, run func(*exchange.Call)) {
	w := k.team.Group().Collective(sig, k.memory(dst, src), run)
	w.Bytes, w.Captured = max(dst.Len(), src.Len())*sig.DType.Size(), lists*8*k.size()
	k.queue.Enqueue(w)
}
