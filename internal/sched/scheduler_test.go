package sched

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/strewn-go/strewn/internal/memory"
)

func newScheduler(t *testing.T) (*Scheduler, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := New(Config{Context: ctx, Abort: cancel, Pool: memory.NewPool(nil, 1<<30)})
	t.Cleanup(func() { cancel(nil); s.Close() })
	return s, cancel
}

// gated returns a user's function that blocks until the gate is closed, and then returns err.
func gated(gate <-chan struct{}, err error) Work {
	return Work{Label: Label{Name: "gated"}, Kind: Host, Run: func(*Step) error { <-gate; return err }}
}

func nothing(kind Kind) Work {
	return Work{Label: Label{Name: "nothing", Bytes: 1 << 20}, Kind: kind, Run: func(*Step) error { return nil }}
}

func reads(data ...*Tracker) Access  { return Access{Reads: data} }
func writes(data ...*Tracker) Access { return Access{Writes: data} }

func TestDataOrdersSteps(t *testing.T) {
	s, _ := newScheduler(t)
	var a, b Tracker
	gate := make(chan struct{})
	slowReader := s.Submit(gated(gate, errors.New("a reader's error spoils nothing")), reads(&a))
	if err := errors.Join(s.Submit(nothing(Compute), reads(&a)).Wait(), s.Submit(nothing(Compute), writes(&b)).Wait()); err != nil {
		t.Fatal(err)
	}
	writer := s.Submit(nothing(Compute), writes(&a))
	reader := s.Submit(nothing(Compute), reads(&a))
	if s.Submit(nothing(Compute), writes(&b)).Wait(); writer.Ended() || reader.Ended() {
		t.Error("a write passed an earlier read")
	}
	close(gate)
	if err := reader.Wait(); err != nil || !writer.Ended() || !slowReader.Ended() {
		t.Errorf("the last read ended with %v, or out of order", err)
	}
	if s.Drain() == nil || s.Drain() != nil {
		t.Error("Drain should report the unread error, once")
	}
}

func TestAMessageWithFailedInputEndsTheJob(t *testing.T) {
	s, _ := newScheduler(t)
	broken, gate, q := errors.New("broken"), make(chan struct{}), s.NewStream(nil)
	q.Enqueue(gated(gate, broken))
	q.Enqueue(nothing(Message))
	close(gate)
	if err := q.Sync(); err != broken || s.Err() != broken {
		t.Errorf("the stream has %v and the job %v", err, s.Err())
	}
}

func TestAFailedMessageKeepsItsMemory(t *testing.T) {
	s, _ := newScheduler(t)
	b := s.Pool().NewBuffer(1 << 20)
	step := s.NewStream(nil).Fork(Work{Kind: Message, Buffers: []*memory.Buffer{b}, Run: func(*Step) error { return errors.New("lost") }})
	b.Release()
	step.Wait()
	s.Close()
	before := s.Pool().Stats().Live
	s.ReleaseStranded()
	if after := s.Pool().Stats().Live; before == 0 || after != 0 {
		t.Errorf("%d bytes were live while a peer could use them, and %d afterwards", before, after)
	}
}

func TestTheEndOfTheJobEndsEveryWait(t *testing.T) {
	s, cancel := newScheduler(t)
	gate, cause, q := make(chan struct{}), errors.New("cancelled"), s.NewStream(nil)
	defer close(gate)
	q.Enqueue(gated(gate, nil))
	step := q.Tail()
	done, errs := step.Done(), make(chan error)
	for _, wait := range []func() error{step.Wait, q.Sync, s.Drain} {
		go func() { errs <- wait() }()
	}
	cancel(cause)
	<-done
	for range 3 {
		if err := <-errs; err != cause {
			t.Errorf("got %v", err)
		}
	}
}

func TestPanicsAndGoexitEndTheJob(t *testing.T) {
	for want, run := range map[string]func(){"scheduler_test.go": func() { panic("oh") }, "ended its goroutine": runtime.Goexit} {
		s, _ := newScheduler(t)
		err := s.NewStream(nil).Fork(Work{Kind: Host, Run: func(*Step) error { run(); return nil }}).Wait()
		if err == nil || s.Err() == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEnqueueingWaitsOnlyAtALimit(t *testing.T) {
	for name, c := range map[string]struct {
		fit  int
		work func(*Scheduler) Work
	}{
		"steps":    {MaxSteps - 1, func(*Scheduler) Work { return Work{} }},
		"captured": {4, func(*Scheduler) Work { return Work{Captured: MaxCaptured / 4} }},
		"held":     {20, func(s *Scheduler) Work { return Work{Buffers: []*memory.Buffer{s.Pool().NewBuffer(1 << 20)}} }},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newScheduler(t)
			s.LimitHeld(20 << 20)
			gate, data := make(chan struct{}), writes(new(Tracker))
			first := s.Submit(gated(gate, nil), data)
			for range c.fit {
				s.Submit(c.work(s), data)
			}
			extra := c.work(s)
			extra.Kind = Host
			s.mu.Lock()
			room, onStream := s.load.hasRoom(&extra, false), s.load.hasRoom(&extra, true)
			s.mu.Unlock()
			go close(gate)
			if s.Submit(extra, data); room || !first.Ended() || onStream != (name == "held") {
				t.Error("one step too many was queued, or a stream would wait for buffers")
			}
			if err := s.Drain(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheRecordKeepsAStuckStream(t *testing.T) {
	s, _ := newScheduler(t)
	gate, started := make(chan struct{}), make(chan struct{})
	defer close(gate)
	s.NewStream(nil).Enqueue(Work{Label: Label{Name: "stuck", Number: 7}, Kind: Host, Run: func(*Step) error { close(started); <-gate; return nil }})
	<-started
	for range 1000 {
		s.NewStream(nil).Fork(nothing(Compute)).Wait()
	}
	lines := s.Record()
	if !slices.Contains(lines, "stream 1: stuck #7 [running]") || !slices.Contains(lines, "stream 1001: nothing") || len(lines) > 100 {
		t.Errorf("the record is %q", lines)
	}
}
