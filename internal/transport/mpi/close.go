package mpi

import "slices"

// A tally is what one rank tells another when it closes.
type tally struct {
	sent  int64 // messages to that rank
	steps int64 // of the native all-to-alls
}

// Close waits for every rank to call it, and then leaves nothing pending in MPI,
// which could hang the library's end or make it complain. It finalizes MPI if Open initialized it.
func (t *Transport) Close() error {
	serial.Lock()
	if t.closing.Swap(true) {
		serial.Unlock()
		return nil
	}
	err := t.settle()
	if err == nil {
		delete(inUse, t)
	}
	serial.Unlock()
	if err != nil || t.finalize == nil {
		return err
	}
	return t.finalize()
}

func (t *Transport) settle() error {
	// Ranks that have not closed yet may need this one's frames.
	if err := t.await(func() bool { return t.far == nil || t.far.backlog == 0 }); err != nil {
		return err
	}
	tallies := make([]tally, t.size)
	for rank, sent := range t.sent {
		tallies[rank] = tally{sent, t.native.steps}
	}
	tallies, err := exchange(t, fnIalltoall, tallies)
	if err != nil {
		return err
	}

	// All are closing now, and whatever is left belongs to a failed job.
	t.muted = true
	var expected, steps int64
	for _, from := range tallies {
		expected, steps = expected+from.sent, max(steps, from.steps)
	}
	t.catchUp(steps)
	if err := t.cancelReceives(); err != nil {
		return err
	}
	// Sends cannot be cancelled, so they are received.
	if err := t.await(func() bool {
		if t.received < expected && !t.receiving() { // one at a time, as they may be large
			t.discardMessage()
		}
		return t.received == expected && len(t.requests.list) == 0
	}); err != nil {
		return err
	}
	// No rank may stop polling while another's transfer depends on it.
	if err := t.run(new(request), fnIbarrier, t.comm); err != nil {
		return err
	}
	t.dropNative()
	t.host.dropBacklogs()
	if _, err := t.lib.update(fnCommFree, t.native.comm); err != nil {
		return err
	}
	_, err = t.lib.update(fnCommFree, t.comm)
	return err
}

func (t *Transport) cancelReceives() error {
	for _, r := range t.requests.list {
		if r.receives {
			r.cancelled = true
			if _, err := t.lib.update(fnCancel, r.handle); err != nil {
				return err
			}
		}
	}
	return t.await(func() bool { return !t.receiving() })
}

func (t *Transport) receiving() bool {
	return slices.ContainsFunc(t.requests.list, func(r *request) bool { return r.receives })
}

// discardMessage starts to receive a message that nobody wants, if one has come.
func (t *Transport) discardMessage() {
	if from, tag, n, ok := t.probe(int(t.lib.anyTag)); ok {
		t.message(new(request), fnIrecv, from, tag, make([]byte, n))
	}
}

func (h *host) dropBacklogs() {
	for _, n := range h.neighbours {
		if n != nil {
			n.mu.Lock()
			n.backlog = nil
			h.flushLocked(n)
			n.mu.Unlock()
		}
	}
}
