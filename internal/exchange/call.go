package exchange

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/sched"
)

// A Call is one rank's part in a running collective, send or receive. It is
// used by the goroutine that runs its step.
//
// Once the job has failed, its methods do nothing and return at once. So an
// algorithm runs straight through with no checks, apart from Err before long
// work or before it uses what it should have received.
type Call struct {
	ep  *Endpoint
	key key

	// events changes whenever there is news, so that waiting needs no lock.
	events atomic.Uint32
	parked atomic.Bool
	wake   chan struct{}

	// Guarded by ep.mu.
	chain    *Call  // in the endpoint's table
	group    *Group // nil until the call starts here
	inbox    []*note
	tickets  []*Ticket // of sends that are to be acknowledged
	heard    bool      // from the left neighbour, with the right signature
	refused  bool      // a message did not fit the call
	credited bool      // a send may go ahead; see creditMessages
	deserter int       // from 1, a rank that has said it will never do its part
	arrived  map[int]bool

	// For the step's goroutine.
	out     header // reused for each frame
	step    *sched.Step
	members []int // the job's rank of each peer
	rank    int
	told    bool // the right neighbour has been sent the signature
	// drained says that the inbox was empty when events was drainedAt, which saves looking.
	drained   bool
	drainedAt uint32
	private   bool // no message is offered
	pending   []*Ticket
	taken     []*note // to be reused when the lock is next held
	landing   []byte
	tally     tally
}

func (g *Group) start(step *sched.Step, k key, sig *Signature) *Call {
	e := g.ep
	e.mu.Lock()
	c := e.call(k)
	e.unreceived -= int64(cmp.Compare(k.lane, 0))
	c.group, c.step, c.members, c.rank = g, step, g.members, g.rank
	c.out.context, c.out.number, c.out.paired = k.context, k.number, k.lane != 0
	c.out.signature.set(sig)
	c.drained, c.drainedAt = len(c.inbox) == 0, c.events.Load()
	c.told = k.lane != 0 || len(g.members) == 1
	c.heard = c.told
	var err error
	culprit := anyone
	for _, n := range c.inbox {
		if err = c.inspect(n); err != nil {
			c.refused, culprit = true, n.from
			break
		}
	}
	e.mu.Unlock()
	if err != nil {
		e.failWithRecord(culprit, err)
	}
	return c
}

// inspect checks a message against a call that has started. It is called with ep.mu held.
func (c *Call) inspect(n *note) error {
	mine, theirs := &c.out.signature, &n.signature
	switch {
	case c.key.lane != 0 && mine.dtype != theirs.dtype:
		return fmt.Errorf("mismatched message #%d: rank %d called %v, but rank %d called %v", c.key.number, n.from, theirs, c.ep.rank, mine)
	case c.key.lane != 0 && mine.count < theirs.count:
		return fmt.Errorf("message #%d is too long for its buffer: rank %d called %v, but rank %d called %v", c.key.number, n.from, theirs, c.ep.rank, mine)
	case c.key.lane == 0 && *mine != *theirs:
		a, b := c.ep.rank, n.from
		if a > b { // so that both ranks word it alike
			a, b, mine, theirs = b, a, theirs, mine
		}
		return fmt.Errorf("mismatched collective #%d: rank %d called %s, but rank %d called %s", c.key.number, a, mine.describe(*theirs), b, theirs.describe(*mine))
	}
	c.heard = c.heard || n.from == c.group.left
	return nil
}

// Rank returns this rank's place among the call's peers.
func (c *Call) Rank() int { return c.rank }

// Size returns the number of peers, this rank included.
func (c *Call) Size() int { return len(c.members) }

// Narrow makes the rest of the call one among some of its peers, this rank
// among them, which are numbered from now on in the order given.
func (c *Call) Narrow(peers []int) {
	members := make([]int, len(peers))
	for i, peer := range peers {
		members[i] = c.members[peer]
	}
	c.members, c.rank = members, slices.Index(peers, c.rank)
}

// Step returns the running step.
func (c *Call) Step() *sched.Step { return c.step }

// Engine returns the rank's kernels.
func (c *Call) Engine() *cpu.Engine { return c.ep.cfg.Engine }

// AllNear is [Group.AllNear].
func (c *Call) AllNear() bool { return c.group.near }

// Err returns why the job has failed, or nil.
func (c *Call) Err() error { return c.ep.cfg.Scheduler.Err() }

// Fail ends the job with err, unless that is nil, and reports whether the job has failed.
func (c *Call) Fail(err error) bool {
	if err != nil {
		c.ep.cfg.Abort(fmt.Errorf("%v: %w", &c.out.signature, err))
	}
	return c.Err() != nil
}

// Scratch returns n bytes that last until the step ends, or nil if the job has failed, for want of them too.
func (c *Call) Scratch(n int) []byte {
	if c.Err() != nil {
		return nil
	}
	b, err := c.step.Scratch(c.ep.cfg.Scheduler.Pool(), n)
	if c.Fail(err) {
		return nil
	}
	return b.Bytes()
}

// Finish waits for the call's transfers and ends it. A collective also waits
// until it has heard from its left neighbour: if any two members disagree on
// the signature, then so do two neighbours.
func (c *Call) Finish() error {
	c.Flush()
	c.tell()
	c.grantCredit()
	e := c.ep
	e.mu.Lock()
	if !c.heard {
		e.mu.Unlock()
		c.await(c.group.left, func() bool { return c.heard })
		e.mu.Lock()
	}
	defer e.mu.Unlock()
	if err := c.Err(); err != nil {
		return err // the call stays, since peers may yet send to it
	}
	c.tally.report(&e.traffic, c.step.Notes())
	e.calls.remove(c)
	if e.cfg.Timeout > 0 {
		e.finished.add(c.key)
	}
	if len(c.inbox) > 0 {
		c.taken = append(c.taken, c.inbox[0]) // the neighbour's check
	}
	c.recycleNotes()
	c.inbox, c.tickets = c.inbox[:0], c.tickets[:0]
	c.group, c.step, c.members, c.landing, c.arrived, c.tally = nil, nil, nil, nil, nil, tally{}
	c.credited, c.deserter, c.private = false, 0, false
	push(&e.spareCall, c)
	return nil
}

// tell sends the right neighbour the signature, unless a message has carried it there.
func (c *Call) tell() {
	if !c.told {
		c.post(c.group.right, formCheck, 0, 0, nil, nil)
	}
}

// post sends a frame of the call to a rank of the job.
func (c *Call) post(to int, f form, length int, address uint64, t *Ticket, body []byte) {
	h := &c.out
	h.form, h.length, h.address, h.ticket = f, int64(length), address, 0
	if t != nil {
		h.ticket = t.number
	}
	c.told = c.told || to == c.group.right
	c.ep.post(to, h, body, length)
}

// recycleNotes is called with ep.mu held.
func (c *Call) recycleNotes() {
	for _, n := range c.taken {
		if len(n.body) <= EagerBytes { // a message to itself may be any size
			push(&c.ep.spareNote, n)
		}
	}
	c.taken = c.taken[:0]
}
