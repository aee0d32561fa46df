package sched

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/registry"
	"github.com/strewn-go/strewn/internal/trace"
)

// A Stream runs steps in order. After a step fails, it skips the rest until Sync has reported the error.
type Stream struct {
	sched  *Scheduler
	id     int
	device *registry.Device
	native *lane // nil unless the stream is a library's own queue
	closed atomic.Bool

	// Guarded by sched.mu.
	tail    *Step
	history history
	row     trace.Row // zero until the trace needs one
}

// NewStream returns a stream for a device. It holds no resources beyond its own few bytes.
func (s *Scheduler) NewStream(d *registry.Device) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.streams++
	return &Stream{sched: s, id: s.record.streams, device: d}
}

// WrapQueue returns a stream whose work on a device all goes to a library's own queue.
func (s *Scheduler) WrapQueue(d *registry.Device, native uintptr) (*Stream, error) {
	queue, err := d.Driver().NewQueue(driver.QueueConfig{Native: native, Timed: s.cfg.Trace != nil, Ring: s.cfg.Ring})
	if err != nil {
		return nil, err
	}
	q := s.NewStream(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	q.native = s.newLane(d)
	q.native.queue, q.native.native = queue, true
	return q, nil
}

// Device returns the stream's device.
func (q *Stream) Device() *registry.Device { return q.device }

// Scheduler returns the scheduler that runs the stream.
func (q *Stream) Scheduler() *Scheduler { return q.sched }

func (q *Stream) String() string { return "stream " + strconv.Itoa(q.id) }

// Close makes [Stream.Check] refuse the stream. What is queued still runs.
func (q *Stream) Close() { q.closed.Store(true) }

// Check panics, in the name of op, unless the stream takes more work.
func (q *Stream) Check(op string) {
	if q == nil {
		fault.Panicf(op, "the stream is nil; make one with Job.NewStream")
	}
	if q.closed.Load() {
		fault.Panicf(op, "%v is closed", q)
	}
}

// Enqueue queues work behind all that is on the stream.
func (q *Stream) Enqueue(w Work) { q.add(&w, true) }

// Fork queues work that starts behind all that is on the stream, but holds nothing back until the stream Joins it.
func (q *Stream) Fork(w Work) *Step { return q.add(&w, false) }

func (q *Stream) add(w *Work, inLine bool) *Step {
	s := q.sched
	if s.cfg.Trace != nil {
		defer s.traceEnqueue(w.Name, time.Now())
	}
	if w.Device.IsCPU() {
		q.catchUp()
	}
	t := s.admit(w, q)
	t.after(q.tail, true)
	if t.known, t.forked = !inLine, !inLine; inLine {
		q.tail = t
	}
	s.commit(t)
	return t
}

// catchUp has a stream on a library's queue take in what the library has put there itself.
func (q *Stream) catchUp() {
	if q.native != nil {
		q.add(&Work{Device: q.device}, true)
	}
}

// Join holds later work on the stream back until the steps have ended. Their errors pass to the stream.
func (q *Stream) Join(op string, steps ...*Step) {
	pending := false
	for _, step := range steps {
		if step != nil && step.sched != q.sched {
			fault.Panicf(op, "the event belongs to another rank; only messages order two ranks")
		}
		pending = pending || !step.succeeded()
	}
	if !pending {
		return
	}
	s := q.sched
	t := s.admit(&Work{Device: q.device}, q)
	t.after(q.tail, true)
	for _, step := range steps {
		t.after(step, true)
	}
	q.tail = t
	s.commit(t)
}

// Tail returns the step that ends when all that is now on the stream has.
func (q *Stream) Tail() *Step {
	q.catchUp()
	q.sched.mu.Lock()
	defer q.sched.mu.Unlock()
	if q.tail != nil {
		q.tail.known = true
	}
	return q.tail
}

// Sync waits for the stream's work and returns its error, after which the stream runs work again.
func (q *Stream) Sync() error {
	q.catchUp()
	s := q.sched
	s.mu.Lock()
	var err error
	if tail := q.tail; tail != nil {
		tail.syncs++
		err = tail.await()
		if tail.syncs--; q.tail == tail && tail.ended.Load() {
			q.tail = nil
			s.recycle(tail)
		}
	}
	s.mu.Unlock()
	if err == nil {
		return s.Err()
	}
	return err
}

func (s *Scheduler) traceEnqueue(name string, start time.Time) {
	s.cfg.Trace.Span(trace.Host, "enqueue", name, start, nil)
}
