package comm

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/team"
)

// A Comm is a communicator: some ranks of a job, in some order, with a sequence
// of operations of their own. Job.World returns the first, and [Comm.Split] and
// [Comm.Dup] make more. It is used by one goroutine at a time.
//
// A nil Comm has no ranks, and takes no operations.
type Comm team.Team

func (c *Comm) inner() *team.Team { return (*team.Team)(c) }

// group returns nil for a nil or zero Comm.
func (c *Comm) group() *exchange.Group {
	if c == nil {
		return nil
	}
	return c.inner().Group()
}

// Rank returns this rank's number, from 0, or [NoPeer] if c is nil.
func (c *Comm) Rank() int {
	if g := c.group(); g != nil {
		return g.Rank()
	}
	return NoPeer
}

// Size returns the number of ranks.
func (c *Comm) Size() int {
	if g := c.group(); g != nil {
		return g.Size()
	}
	return 0
}

// Split returns the communicator of the ranks that pass the same color, in the
// order of their keys and then of their ranks in c. A negative color gives nil.
// It is collective, and waits for all ranks, but for no stream. It fails only if the job has.
func (c *Comm) Split(color, key int) (*Comm, error) {
	k := c.enter("comm.Split")
	defer k.leave()
	mine := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(color)), uint64(key))
	all, err := k.team.Share(exchange.Signature{Name: "split"}, mine)
	if err != nil || color < 0 {
		return nil, err
	}
	var members []int
	for rank, theirs := range all {
		if int(binary.LittleEndian.Uint64(theirs)) == color {
			members = append(members, rank)
		}
	}
	keyOf := func(rank int) int { return int(binary.LittleEndian.Uint64(all[rank][8:])) }
	slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	return (*Comm)(k.team.Derive(members)), nil
}

// Dup returns a communicator of the same ranks with a sequence of its own, for
// a library or another goroutine. It is collective, but does not wait.
func (c *Comm) Dup() *Comm {
	k := c.enter("comm.Dup")
	defer k.leave()
	// The step only checks that the other ranks called Dup here too.
	k.team.Submit(k.team.Group().Collective(exchange.Signature{Name: "dup"}, nil, func(*exchange.Call) {}), sched.Access{})
	members := make([]int, c.Size())
	for rank := range members {
		members[rank] = rank
	}
	return (*Comm)(k.team.Derive(members))
}

// Close makes the communicator refuse more operations on this rank. It does not
// wait: what is queued still runs, and those made from it go on. Closing is optional.
func (c *Comm) Close() {
	if g := c.group(); g != nil {
		g.Enter("comm.Close")
		defer g.Leave()
		c.inner().Close()
	}
}
