package nd

import "github.com/strewn-go/strewn/internal/sched"

// Hold keeps later work on a from starting until release is called.
func Hold(a *Array) (release func()) {
	gate := make(chan struct{})
	work := sched.Work{Kind: sched.Host, Run: func(*sched.Step) error { <-gate; return nil }}
	a.team().Submit(work, sched.Access{Writes: []*sched.Tracker{a.storage.write()}})
	return func() { close(gate) }
}
