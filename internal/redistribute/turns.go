package redistribute

import (
	"slices"
	"sync"
)

// turns is a lock that goes to the waiter with the lowest number. That follows
// the program's order, in which intermediate results are soonest dropped.
type turns struct {
	mu      sync.Mutex
	taken   bool
	waiting []waiter
}

type waiter struct {
	number uint64
	turn   chan struct{}
}

func (t *turns) take(number uint64) {
	t.mu.Lock()
	if !t.taken {
		t.taken = true
		t.mu.Unlock()
		return
	}
	w := waiter{number, make(chan struct{})}
	later := slices.IndexFunc(t.waiting, func(other waiter) bool { return other.number > number })
	if later < 0 {
		later = len(t.waiting)
	}
	t.waiting = slices.Insert(t.waiting, later, w)
	t.mu.Unlock()
	<-w.turn
}

func (t *turns) pass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken = len(t.waiting) > 0; t.taken {
		close(t.waiting[0].turn)
		t.waiting = t.waiting[1:]
	}
}
