// Package sched orders the work of one rank.
//
// Every kernel, copy and message is a [Step] in a graph, and runs once the
// steps before it have ended. Two things draw the edges: a [Stream], which
// puts each step after the last, and a [Tracker], which orders the steps that
// read and write one piece of data. A step that is not ready costs no
// goroutine and no memory beyond its description, so the cost of a step does
// not depend on how many are queued.
//
// Ready steps are taken by runner goroutines, which are made as needed: a step
// that waits for a peer, or a user's function that blocks, holds up nothing
// but what depends on it. A goroutine that waits for a step runs the short
// ones in its way itself, which saves two hand-offs on the path that decides latency.
package sched

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/trace"
)

// spareRunners is how many idle runners are kept, since their stacks have grown.
const spareRunners = 4

// messageWeight lets one word count messages in its upper half, and all steps in its lower.
const messageWeight = 1 << 32

func (k Kind) weight() int64 {
	if k == Message {
		return messageWeight + 1
	}
	return 1
}

// Config is what a Scheduler needs from its job.
type Config struct {
	// Context ends with the job. From then on no step starts, and every wait returns its cause.
	Context context.Context
	// Abort ends the job for a cause that arose on this rank.
	Abort func(error)
	Pool  *memory.Pool
	Trace *trace.Recorder // nil unless tracing
	Host  driver.Queue    // of the CPU; safe for concurrent use
	Ring  int             // for [driver.QueueConfig]
}

// A Scheduler runs the steps of one rank. It is safe for concurrent use.
type Scheduler struct {
	cfg Config

	// active is the weight of the steps that are ready or running. It changes under mu, and is read without it.
	active atomic.Int64

	mu        sync.Mutex
	admitted  uint64
	load      load
	changed   sync.Cond
	blocking  queue // ready Host and Message steps, which all run at once
	computing queue // ready Compute steps, which take turns
	computes  int   // running Compute steps
	builtins  int   // running Compute and Message steps, and watchers of lanes
	waking    bool  // a runner is on its way to the queues
	idle      int   // runners waiting on wake
	wake      sync.Cond
	closed    bool
	watched   map[*Step]struct{} // unfinished steps that have a channel
	failures  []*failure         // not yet read, as far as is known
	stranded  []*memory.Buffer   // of failed messages
	record    record
	rows      rows
	slab      []Step
	spare     []*Step
	waits     int64
	inline    Step // stands for work that runs in the caller

	lanes  []*lane
	issued uint64 // steps that have been in flight
}

// New returns a scheduler, which must be closed.
func New(cfg Config) *Scheduler {
	s := &Scheduler{cfg: cfg, watched: make(map[*Step]struct{})}
	s.load.users = make(map[*memory.Buffer]int)
	s.inline.sched = s
	s.changed.L, s.wake.L = &s.mu, &s.mu
	context.AfterFunc(cfg.Context, s.endWaits)
	return s
}

// Pool returns the pool that the rank's buffers come from.
func (s *Scheduler) Pool() *memory.Pool { return s.cfg.Pool }

// Err returns why the job has ended, or nil while it goes on.
func (s *Scheduler) Err() error {
	if s.cfg.Context.Err() == nil {
		return nil
	}
	return context.Cause(s.cfg.Context)
}

// Abort ends the job for a cause that arose on this rank.
func (s *Scheduler) Abort(err error) { s.cfg.Abort(err) }

// Yield lets this rank's messages move. Kernels call it between blocks, for
// under MPI there is often one thread for both.
func (s *Scheduler) Yield() {
	if s.active.Load() >= messageWeight {
		runtime.Gosched()
	}
}

// Contended reports whether a running step has others beside it that could use its core.
func (s *Scheduler) Contended() bool { return s.active.Load()%messageWeight > 1 }

// Drain waits for all queued work. It returns the first error that no wait has returned.
func (s *Scheduler) Drain() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.load.steps > 0 && s.Err() == nil {
		s.changed.Wait()
	}
	if err := s.Err(); err != nil {
		return err
	}
	for _, f := range s.failures {
		if !f.read.Swap(true) {
			return f.err
		}
	}
	return nil
}

// Close waits for built-in work that is still running, and ends the runners.
// The job's context must have ended. A user's function that has not returned is left behind.
func (s *Scheduler) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.wake.Broadcast()
	for s.builtins > 0 {
		s.changed.Wait()
	}
	s.closeLanes()
}

// Waits returns how often a caller has had to wait: for a step, or for room in the queue.
func (s *Scheduler) Waits() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waits
}

// ReleaseStranded gives back the memory of failed messages. Until it is
// called a peer may still use that memory, so all of them must have closed.
func (s *Scheduler) ReleaseStranded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	release(s.stranded)
	s.stranded = nil
}

// endWaits wakes every waiter, once the job has ended.
func (s *Scheduler) endWaits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for step := range s.watched {
		close(step.done)
	}
	clear(s.watched)
	s.changed.Broadcast()
}

// admit locks the scheduler and counts a new step, which the caller links and then commits.
func (s *Scheduler) admit(w *Work, stream *Stream) *Step {
	for _, b := range w.Buffers {
		b.Hold()
	}
	s.mu.Lock()
	for !s.load.hasRoom(w, stream != nil) && s.Err() == nil {
		s.waits++
		s.changed.Wait()
	}
	s.load.add(w)
	s.admitted++
	step := s.newStep()
	step.work, step.stream, step.order = *w, stream, s.admitted
	if !w.Device.IsCPU() {
		step.passage = new(passage)
	}
	return step
}

// newStep returns a blank step. Those of a deep queue come in slabs, since the
// collector takes far longer to follow a chain of separate objects.
func (s *Scheduler) newStep() (t *Step) {
	const deep, slab = 1024, 128
	if n := len(s.spare); n > 0 {
		t, s.spare = s.spare[n-1], s.spare[:n-1]
		return t
	}
	if s.load.steps < deep {
		return &Step{sched: s}
	}
	if len(s.slab) == 0 {
		s.slab = make([]Step, slab)
	}
	t, s.slab = &s.slab[0], s.slab[1:]
	t.sched = s
	return t
}

// recycle keeps a step that has ended for reuse, if nothing refers to it. That
// spares a loop which waits for each small message most of its garbage.
func (s *Scheduler) recycle(t *Step) {
	const spares = 4
	if t.stream != nil && t.stream.tail != t && !t.known && t.syncs == 0 && t.passage == nil && len(s.spare) < spares {
		t.stream, t.failure, t.done = nil, nil, nil
		t.ended.Store(false)
		s.spare = append(s.spare, t)
	}
}

// commit lets an admitted step run when its turn comes, and unlocks the scheduler.
func (s *Scheduler) commit(step *Step) {
	if step.waiting == 0 {
		s.makeReady(step)
		s.summon()
	}
	s.mu.Unlock()
}

func release(buffers []*memory.Buffer) {
	for _, b := range buffers {
		b.Release()
	}
}
