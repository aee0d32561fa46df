package sched

import "github.com/strewn-go/strewn/internal/memory"

// A step that needs fresh memory on a device first waits for those before it
// on its lane if they have bound this fraction of the device's, which they may be about to release.
const flightShare = 16

// Bind binds the buffers of a running step.
func (t *Step) Bind() error {
	if p := t.passage; p != nil {
		if p.bound = unbound(t.work.Buffers); p.bound > 0 {
			most := t.work.Device.Driver().Info().Memory / flightShare
			t.awaitFlights(func(l *lane) bool { return l == p.lane && l.bound > most })
		}
	}
	return t.insist(func() error { return bind(t.work.Buffers) })
}

// Scratch returns n bytes of a pool for the running step, which keeps them until it ends.
func (t *Step) Scratch(pool *memory.Pool, n int) (b *memory.Buffer, err error) {
	if err := t.insist(func() error { b, err = pool.Scratch(n); return err }); err != nil {
		return nil, err
	}
	t.extra().scratch = append(t.extra().scratch, b)
	return b, nil
}

// Keep binds a buffer for the running step, which takes over a reference to it, and releases that when it ends.
func (t *Step) Keep(b *memory.Buffer) error {
	t.extra().scratch = append(t.extra().scratch, b)
	return t.insist(b.Bind)
}

// insist takes memory. Before it gives up, it lets the steps in flight release theirs.
func (t *Step) insist(take func() error) error {
	if take() == nil {
		return nil
	}
	t.awaitFlights(func(*lane) bool { return true })
	return take()
}

// awaitFlights waits for the steps now in flight on each lane, oldest first, for
// as long as that is crowded. A kernel gives up its place to others meanwhile.
func (t *Step) awaitFlights(crowded func(*lane) bool) {
	s := t.sched
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.issued
	for i := 0; i < len(s.lanes); i++ {
		for l := s.lanes[i]; len(l.flight) > 0 && l.flight[0].passage.issued <= last && crowded(l) && s.Err() == nil; {
			done := l.flight[0].channel()
			if t.work.Kind == Compute {
				s.computes--
				s.summon()
			}
			s.mu.Unlock()
			<-done
			s.mu.Lock()
			if t.work.Kind == Compute {
				s.computes++
			}
		}
	}
}

func bind(buffers []*memory.Buffer) error {
	for _, b := range buffers {
		if err := b.Bind(); err != nil {
			return err
		}
	}
	return nil
}

func unbound(buffers []*memory.Buffer) (bytes int) {
	for _, b := range buffers {
		if !b.Bound() {
			bytes += max(b.Len(), 1)
		}
	}
	return bytes
}
