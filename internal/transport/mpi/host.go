package mpi

import (
	"crypto/sha256"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/transport/inbox"
)

// A host is this rank's link to the others of its host. Either all of them are near or none is.
//
// Its segments stay mapped until the transport is unreachable, because after a
// failure a copy may still be running when the transport closes.
type host struct {
	ranks      int          // of the job on this host
	neighbours []*neighbour // by rank; nil for one that is not near
	members    []int        // the near ranks and this one, in order; empty if none is near
	self       int          // this rank's index in members
	inbox      *inbox.Ring
	segment    *memory.Segment
	backlogged atomic.Int32 // neighbours with a backlog
}

// A neighbour is a near rank.
type neighbour struct {
	inbox   *inbox.Ring
	segment *memory.Segment

	backlogged atomic.Bool
	mu         sync.Mutex
	backlog    [][]byte // frames for which its inbox had no room
}

// An offer tells the other ranks how to open a rank's segments. It is zero if there are none.
type offer struct{ inbox, segment memory.Handle }

// hostID tells apart machines with one name, and containers of one machine.
func hostID() [sha256.Size]byte {
	name, _ := os.Hostname()                                  // either may be missing,
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // and segments check for themselves
	return sha256.Sum256(append(boot, name...))
}

// meetHost finds the ranks of this host, and maps their memory if all of them can. Every rank calls it.
func (t *Transport) meetHost(sharedLimit int) error {
	ids, err := exchange(t, fnIallgather, [][sha256.Size]byte{hostID()})
	if err != nil {
		return err
	}
	var members []int
	for rank, id := range ids {
		if id == ids[t.rank] {
			members = append(members, rank)
		}
	}

	// A segment that cannot be had is no error: MPI carries everything then.
	var opened []*memory.Segment
	ok := len(members) > 1 && len(members) <= inbox.MaxWriters && sharedLimit >= 0
	keep := func(s *memory.Segment, err error) *memory.Segment {
		if ok = ok && err == nil; err == nil {
			opened = append(opened, s)
		}
		return s
	}
	var frames, segment *memory.Segment
	var mine offer
	if ok {
		frames, segment = keep(memory.NewSegment(inbox.Size)), keep(memory.NewSegment(sharedLimit))
	}
	if ok = ok && frames.Allocate(inbox.Size) == nil; ok {
		mine = offer{frames.Handle(), segment.Handle()}
	}
	offers, err := exchange(t, fnIallgather, []offer{mine})
	if err != nil {
		return err
	}
	neighbours := make([]*neighbour, t.size)
	for _, rank := range members {
		if ok = ok && offers[rank] != (offer{}); !ok || rank == t.rank {
			continue
		}
		frames, segment := keep(memory.OpenSegment(offers[rank].inbox)), keep(memory.OpenSegment(offers[rank].segment))
		if ok {
			neighbours[rank] = &neighbour{inbox: inbox.New(frames.Bytes(), frames), segment: segment}
		}
	}
	able, err := exchange(t, fnIallgather, []bool{ok})
	if err != nil {
		return err
	}

	h := &t.host
	h.ranks, h.neighbours = len(members), neighbours
	if slices.ContainsFunc(members, func(rank int) bool { return !able[rank] }) {
		clear(neighbours)
		for _, s := range opened {
			s.Close()
		}
		return nil
	}
	h.members, h.self = members, slices.Index(members, t.rank)
	h.inbox, h.segment = inbox.New(frames.Bytes(), frames), segment
	return nil
}

func (h *host) post(n *neighbour, head, body []byte) {
	if !n.backlogged.Load() && n.inbox.Put(h.self, head, body) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.backlog = append(n.backlog, join(head, body))
	if !n.backlogged.Swap(true) {
		h.backlogged.Add(1)
	}
	h.flushLocked(n)
}

func (h *host) flushLocked(n *neighbour) (moved bool) {
	for len(n.backlog) > 0 && n.inbox.Put(h.self, n.backlog[0], nil) {
		shift(&n.backlog)
		moved = true
	}
	if len(n.backlog) == 0 && n.backlogged.Swap(false) {
		n.backlog = nil
		h.backlogged.Add(-1)
	}
	return moved
}

func (h *host) hasWork() bool {
	return h.inbox != nil && (h.inbox.Ready() || h.backlogged.Load() > 0)
}

// poll empties the inbox and the backlogs, as far as it can. Only one goroutine at a time calls it.
func (h *host) poll(deliver func(from int, frame []byte)) (moved bool) {
	for range inbox.Cells { // bounded, or busy writers could keep the caller for ever
		if !h.inbox.Take(func(writer int, frame []byte) { deliver(h.members[writer], frame) }) {
			break
		}
		moved = true
	}
	if h.backlogged.Load() == 0 {
		return moved
	}
	for _, rank := range h.members {
		if n := h.neighbours[rank]; n != nil && n.backlogged.Load() {
			n.mu.Lock()
			moved = h.flushLocked(n) || moved
			n.mu.Unlock()
		}
	}
	return moved
}

// nudge asks the neighbours to let MPI work. A rank with no request of its own does
// not call MPI, yet its library may still owe a peer the last word of a transfer.
func (h *host) nudge() {
	for _, rank := range h.members {
		if n := h.neighbours[rank]; n != nil && !n.inbox.Nudged().Load() {
			n.inbox.Nudged().Store(true)
		}
	}
}

func (h *host) nudged() bool { return h.inbox != nil && h.inbox.Nudged().Load() }

// HostRanks returns how many ranks of the job are on this host, near or not.
func (t *Transport) HostRanks() int { return t.host.ranks }

// Segment returns the memory that Expose accepts, or nil if no rank is near.
func (t *Transport) Segment() *memory.Segment { return t.host.segment }

func (t *Transport) Near(peer int) bool { return t.host.neighbours[peer] != nil }

func (t *Transport) Expose(mem []byte) (addr uint64, ok bool) {
	if t.host.segment == nil {
		return 0, false
	}
	if len(mem) == 0 {
		return 0, true
	}
	offset, ok := t.host.segment.Offset(mem)
	return uint64(offset), ok
}

func (t *Transport) Resolve(peer int, addr uint64, n int) []byte {
	return t.host.neighbours[peer].segment.Bytes()[addr:][:n:n]
}
