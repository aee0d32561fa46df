package exchange

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/text"
)

// queryTime is how long ranks are given to say that they have started a call that timed out.
const queryTime = time.Second

// control handles a frame that belongs to no call.
func (e *Endpoint) control(from int, h header, body []byte) {
	if h.form == formAbort {
		cause, record, _ := strings.Cut(string(body), "\x00")
		f := &fault.Failure{Rank: int(h.length), Err: errors.New(cause)}
		if record != "" {
			f.Record = strings.Split(record, "\n")
		}
		e.cfg.Cancel(f)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	k := key{h.context, h.number, h.length}
	switch c := e.calls.find(k); h.form {
	case formWatch:
		if e.drained || e.final != nil && !e.final[k.context].took(from, k) {
			h.form = formLeft
			e.later(from, h)
		}
	case formLeft:
		if c != nil {
			c.deserter = from + 1
			c.signal()
		}
	case formQuery:
		if c != nil && c.group != nil || e.finished.has(k) {
			e.later(from, header{form: formArrived, context: k.context, number: k.number})
		}
	case formArrived:
		if c != nil && c.arrived != nil {
			c.arrived[from] = true
		}
	}
}

// spreadFailure tells other ranks why the job has ended, if it has failed.
// Each tells those at distances 1, 2, 4, ..., so the news gets around one that is stuck.
func (e *Endpoint) spreadFailure() {
	f, failed := errors.AsType[*fault.Failure](context.Cause(e.cfg.Context))
	if !failed {
		return
	}
	body := []byte(f.Err.Error() + "\x00" + strings.Join(f.Record, "\n"))
	body = body[:min(len(body), EagerBytes)]
	h := &header{form: formAbort, length: int64(f.Rank)}
	for distance := 1; distance < e.size; distance *= 2 {
		e.net.Post((e.rank+distance)%e.size, h.bytes(), body)
	}
}

// Returned says that this rank's program will queue nothing more, and Drained
// that its work has ended. A rank that waits for it in vain then fails instead of hanging.
func (e *Endpoint) Returned() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.final = make(map[uint64]*sequence)
	for context, p := range e.groups {
		if g := p.Value(); g != nil {
			e.final[context] = &sequence{g.members, g.collectives, slices.Clone(g.sends), slices.Clone(g.recvs)}
		}
	}
}

func (e *Endpoint) Drained() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.drained = true
}

// A sequence is the numbers that a rank has taken in a group. The nil sequence has none.
type sequence struct {
	members      []int
	collectives  uint64
	sends, recvs []uint64
}

// took reports whether the sequence has the counterpart of another rank's call.
func (s *sequence) took(rank int, k key) bool {
	if s == nil {
		return false
	}
	numbers := s.sends
	switch {
	case k.lane == 0:
		return k.number <= s.collectives
	case k.lane < 0:
		numbers = s.recvs
	}
	peer := slices.Index(s.members, rank)
	return peer >= 0 && peer < len(numbers) && k.number <= numbers[peer]
}

// watch asks a rank whether it has returned. Asking only those that keep us waiting spares a large job a frame for every pair.
func (c *Call) watch(rank int) {
	if rank != anyone && c.key.context != Closing {
		c.ep.mu.Lock()
		defer c.ep.mu.Unlock()
		c.ep.later(rank, header{form: formWatch, context: c.key.context, number: c.key.number, length: c.key.lane})
	}
}

func (c *Call) abandonedBy(peer int) error {
	return fmt.Errorf("rank %d has returned, but rank %d still waits for it in %v #%d", peer, c.ep.rank, &c.out.signature, c.key.number)
}

// timedOut finds out which ranks have not started the call.
func (c *Call) timedOut(peer int) error {
	e := c.ep
	absent := []int{peer}
	if c.key.lane == 0 {
		absent = c.absentees()
	}
	cause := "all ranks have arrived, but the messages have not"
	if len(absent) == 1 && absent[0] != anyone {
		cause = fmt.Sprintf("rank %d has not arrived", absent[0])
	} else if len(absent) > 1 {
		cause = fmt.Sprintf("ranks %s have not arrived", text.List(absent))
	}
	return fmt.Errorf("%v #%d timed out on rank %d after %v: %s", &c.out.signature, c.key.number, e.rank, e.cfg.Timeout, cause)
}

func (c *Call) absentees() []int {
	e := c.ep
	e.mu.Lock()
	c.arrived = map[int]bool{e.rank: true}
	for _, member := range c.group.members {
		if member != e.rank {
			e.later(member, header{form: formQuery, context: c.key.context, number: c.key.number})
		}
	}
	e.mu.Unlock()
	select {
	case <-time.After(queryTime):
	case <-e.cfg.Context.Done():
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.group.members), func(member int) bool { return c.arrived[member] })
}

// recentKeys remembers the calls that finished last, so that their ranks do not count as absent.
type recentKeys struct {
	ring []key
	next int
}

func (r *recentKeys) add(k key) {
	const length = 4096
	if len(r.ring) < length {
		r.ring = append(r.ring, k)
		return
	}
	r.ring[r.next], r.next = k, (r.next+1)%length
}

func (r *recentKeys) has(k key) bool { return slices.Contains(r.ring, k) }
