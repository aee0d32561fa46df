package memory

import "errors"

// This file decides where a range of huge pages goes. Its methods are called
// with the pool locked, and unlock it while they wait for the system.

var errLimit = errors.New("the limit is reached")

// sharedArena returns the shared arena if its limit admits n more bytes.
func (p *Pool) sharedArena(n int) *arena {
	if len(p.arenas) == 0 {
		return nil
	}
	if a := p.arenas[0]; a.segment != nil && a.used+n <= a.segment.limit {
		return a
	}
	return nil
}

// findShared and findPrivate return the free extent of n bytes that has the most warm ones.
func (p *Pool) findShared(n int) (e extent, warm int, ok bool) {
	if a := p.sharedArena(n); a != nil {
		return a.find(n)
	}
	return extent{}, 0, false
}

func (p *Pool) findPrivate(n int) (best extent, warm int, ok bool) {
	for _, a := range p.arenas {
		if a.segment != nil {
			continue
		}
		if e, w, found := a.find(n); found && (!ok || w > warm) {
			best, warm, ok = e, w, true
		}
	}
	return best, warm, ok
}

// hasWarm reports whether obtain would find n bytes without touching a fresh page.
func (p *Pool) hasWarm(n int) bool {
	for {
		_, warm, ok := p.findShared(n)
		if !ok {
			_, warm, _ = p.findPrivate(n)
		}
		if warm == n || !p.freeIdleSlabs() {
			return warm == n
		}
	}
}

// admit checks that n more live bytes are within the limit, and collects before it says no.
func (p *Pool) admit(n int) error {
	if p.live+n > p.limit {
		p.collectAfresh()
	}
	if p.live+n > p.limit {
		return errLimit
	}
	return nil
}

// obtain claims n usable bytes, of which need count against the limit.
func (p *Pool) obtain(n, need int) (extent, error) {
	if err := p.admit(need); err != nil {
		return extent{}, err
	}
	if e, _, ok := p.findShared(n); ok {
		cold := p.claimShared(e)
		if len(cold) == 0 || p.allocateShared(cold, need) == nil {
			return e, nil
		}
		e.purge()
		e.free(false)
	}
	return p.claimPrivate(n)
}

// claimShared claims e, sheds what the segment's limit no longer admits, and returns the cold parts of e.
func (p *Pool) claimShared(e extent) []extent {
	cold := e.claim()
	a := e.arena
	a.shed(a.used + a.warm - a.segment.limit)
	return cold
}

// allocateShared puts pages behind extents. That is slow, so the pool is
// unlocked meanwhile, with n bytes counted as live to hold their place.
func (p *Pool) allocateShared(extents []extent, n int) (err error) {
	p.addLive(n)
	p.shedExcess()
	p.mu.Unlock()
	for _, e := range extents {
		if err = e.arena.segment.allocate(e.offset, e.size, true); err != nil {
			break
		}
	}
	p.mu.Lock()
	p.live -= n
	return err
}

func (p *Pool) claimPrivate(n int) (extent, error) {
	e, _, ok := p.findPrivate(n)
	if !ok {
		a, err := p.addArena(n)
		if err != nil {
			return p.reclaimPrivate(n, err)
		}
		e, _, _ = a.find(n)
	}
	e.claim()
	return e, nil
}

// reclaimPrivate is the last resort when the system refuses more address space.
func (p *Pool) reclaimPrivate(n int, refusal error) (extent, error) {
	p.collectAfresh()
	p.freeIdleSlabs()
	e, _, ok := p.findPrivate(n)
	if !ok {
		return extent{}, refusal
	}
	e.claim()
	return e, nil
}
