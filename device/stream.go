package device

import (
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/handle"
	"github.com/strewn-go/strewn/internal/sched"
)

// A Stream is a queue of work that runs in order. Job.NewStream makes one, and
// there may be any number. It is safe for concurrent use.
//
// A nil Stream is empty and takes no work.
type Stream handle.Stream

func (s *Stream) inner() *handle.Stream { return (*handle.Stream)(s) }

// Device returns where the stream's kernels run, and where its new buffers are.
func (s *Stream) Device() *Device {
	if q := s.inner().Queue(); q != nil {
		return (*Device)(q.Device())
	}
	return CPU()
}

// Do queues a call of f, on a goroutine of its own. F may block, which holds
// back only this stream. Its error marks the stream, and its panic ends the job.
func (s *Stream) Do(f func() error) {
	const op = "device.Stream.Do"
	if f == nil {
		fault.Panicf(op, "the function is nil")
	}
	s.inner().Open(op).Enqueue(sched.Work{
		Label: sched.Label{Name: "function"},
		Kind:  sched.Host,
		Run:   func(*sched.Step) error { return f() },
	})
}

// Record returns an event that happens when the work now on the stream has ended.
func (s *Stream) Record() *Event {
	q := s.inner().Queue()
	if q == nil {
		return nil
	}
	return (*Event)(q.Tail())
}

// Wait holds the stream's later work back until the events have happened.
// The caller does not wait. An event's error passes to the stream.
func (s *Stream) Wait(events ...*Event) {
	const op = "device.Stream.Wait"
	steps := make([]*sched.Step, 0, 8)
	for _, e := range events {
		steps = append(steps, e.step())
	}
	s.inner().Open(op).Join(op, steps...)
}

// Sync waits for the stream's work. It returns the error that marked the
// stream, if any, and the stream then runs new work again.
func (s *Stream) Sync() error {
	q := s.inner().Queue()
	if q == nil {
		return nil
	}
	return q.Sync()
}

// Close makes the stream refuse more work. It does not wait: what is queued
// still runs, and Sync and Record still work. Closing is optional.
func (s *Stream) Close() {
	if q := s.inner().Queue(); q != nil {
		q.Close()
	}
}

// String returns the stream's name in traces and errors.
func (s *Stream) String() string {
	if q := s.inner().Queue(); q != nil {
		return q.String()
	}
	return "no stream"
}

// An Event is the end of some queued work. It holds no resource, and is safe
// for concurrent use. A nil or zero Event has happened.
type Event sched.Step

func (e *Event) step() *sched.Step {
	if t := (*sched.Step)(e); t != nil && t.Scheduler() != nil {
		return t
	}
	return nil
}

// Wait waits for the event and returns the error of its work, or the job's if that ends first.
func (e *Event) Wait() error { return e.step().Wait() }

// Done returns a channel that is closed when Wait would return.
func (e *Event) Done() <-chan struct{} { return e.step().Done() }
