// Package transporttest checks that a transport keeps the contract of package transport.
package transporttest

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/transport"
)

// A Launch starts a job of n ranks. In each process of the job it calls body once,
// with the transports of the ranks that live there, which body attaches and closes.
type Launch func(t *testing.T, n int, body func(ranks ...transport.Transport))

// Run checks jobs of the given sizes, each in a subtest; by default of 1, 2, 3 and 8 ranks.
//
// A transport that exposes only some memory names it with a method
// Segment() *memory.Segment. One that is a [transport.Native] is checked as that too.
func Run(t *testing.T, launch Launch, sizes ...int) {
	if len(sizes) == 0 {
		sizes = []int{1, 2, 3, 8}
	}
	for _, n := range sizes {
		t.Run(fmt.Sprintf("ranks=%d", n), func(t *testing.T) {
			launch(t, n, func(transports ...transport.Transport) {
				var ranks []*rank
				for _, tr := range transports {
					if tr.Size() != n || tr.Rank() < 0 || tr.Rank() >= n {
						t.Fatalf("rank %d of %d, in a job of %d", tr.Rank(), tr.Size(), n)
					}
					ranks = append(ranks, attach(t, tr))
				}
				var wg sync.WaitGroup
				for _, r := range ranks {
					wg.Go(r.run)
				}
				wg.Wait()
			})
		})
	}
}

// The checks share one job, since a job may be slow to start. The last one closes the transport.
var checks = []struct {
	name string
	run  func(*rank)
}{
	{"frames of every size", (*rank).checkFrameSizes},
	{"a flood of frames", (*rank).checkFlood},
	{"concurrent use", (*rank).checkConcurrentUse},
	{"transfers", (*rank).checkTransfers},
	{"nearness", (*rank).checkNearness},
	{"all-to-all", (*rank).checkAlltoallw},
	{"coming to rest", (*rank).checkRest},
	{"closing", (*rank).checkClose},
}

// patience only turns a hang into a report.
const patience = time.Minute

// A rank is one transport under test, and its receiver.
type rank struct {
	transport.Transport
	t     *testing.T
	check string
	peers []int
	pool  *memory.Pool

	mu    sync.Mutex
	inbox [][]frame // by sender
}

type frame struct {
	bytes   []byte
	divided int // where the transport divided it
}

func attach(t *testing.T, tr transport.Transport) *rank {
	r := &rank{Transport: tr, t: t, inbox: make([][]frame, tr.Size()), pool: memory.Default()}
	for peer := range tr.Size() {
		if peer != tr.Rank() {
			r.peers = append(r.peers, peer)
		}
	}
	if s, ok := tr.(interface{ Segment() *memory.Segment }); ok {
		r.pool = memory.NewPool(s.Segment(), 0)
	}
	tr.Attach(r)
	return r
}

func (r *rank) run() {
	for _, c := range checks {
		r.check = c.name
		r.barrier()
		c.run(r)
	}
}

// errorf reports a failure. The rank goes on, so that its peers do not hang.
func (r *rank) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf("rank %d, %s: %s", r.Rank(), r.check, fmt.Sprintf(format, args...))
}

func (r *rank) Deliver(from int, head, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inbox[from] = append(r.inbox[from], frame{append(append([]byte{}, head...), body...), len(head)})
}

func (r *rank) Fault(err error) { r.t.Errorf("rank %d: fault: %v", r.Rank(), err) }

func (r *rank) poll() (moved, busy bool) {
	if p, ok := r.Transport.(transport.Poller); ok {
		return p.Poll()
	}
	return false, false
}

// await polls until done says so. If it never does, the goroutine ends.
func (r *rank) await(what string, done func() bool) {
	r.t.Helper()
	deadline := time.Now().Add(patience)
	for idle := 0; !done(); idle++ {
		if moved, _ := r.poll(); moved {
			idle = 0
		} else if idle < 50 {
			runtime.Gosched()
		} else if time.Sleep(20 * time.Microsecond); time.Now().After(deadline) { // ranks may outnumber cores
			r.errorf("gave up waiting for %s", what)
			runtime.Goexit()
		}
	}
}

// next waits for the next frame from a peer.
func (r *rank) next(from int) (f frame) {
	r.t.Helper()
	r.await("a frame", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.inbox[from]) == 0 {
			return false
		}
		f, r.inbox[from] = r.inbox[from][0], r.inbox[from][1:]
		return true
	})
	return f
}

func (r *rank) barrier() {
	r.t.Helper()
	const word = "barrier"
	for _, peer := range r.peers {
		r.Post(peer, []byte(word), nil)
	}
	for _, peer := range r.peers {
		if got := r.next(peer).bytes; string(got) != word {
			r.errorf("a stray frame of %d bytes from rank %d", len(got), peer)
		}
	}
}

// A completion counts its calls.
type completion struct{ calls atomic.Int32 }

func (c *completion) Complete() { c.calls.Add(1) }

func (r *rank) complete(all ...*completion) {
	r.t.Helper()
	for _, c := range all {
		r.await("a completion", func() bool { return c.calls.Load() > 0 })
	}
	for _, c := range all {
		if n := c.calls.Load(); n != 1 {
			r.errorf("a completion was called %d times", n)
		}
	}
}
