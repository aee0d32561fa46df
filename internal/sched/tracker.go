package sched

import (
	"slices"
	"time"
)

// inlineBytes is the most that a Compute step may touch and still run in the
// caller, when nothing is in its way. Handing it over would take longer.
const inlineBytes = 64 << 10

// A Tracker orders the steps that use one piece of data: a read follows the
// last write, and a write follows that and every read since. The error of a
// failed write passes to all later steps. The zero Tracker is ready for use.
//
// Like the array that it belongs to, it is used by one goroutine at a time.
type Tracker struct {
	writer  *Step
	readers []*Step
}

// Access lists the data that a step uses.
type Access struct {
	Reads, Writes []*Tracker
	// After is a step to follow for a reason other than data. Its error does not pass on.
	After *Step
}

// Submit queues work behind only what its data depends on. Tiny Compute work
// on the CPU may run at once instead; Submit then returns nil.
func (s *Scheduler) Submit(w Work, a Access) *Step {
	if w.Kind == Compute && w.Device.IsCPU() && w.Bytes <= inlineBytes && a.clear() && s.Err() == nil && s.cfg.Trace == nil && bind(w.Buffers) == nil {
		err := w.Run(&s.inline)
		if err == nil {
			return nil
		}
		w.Run = func(*Step) error { return err }
	}
	if s.cfg.Trace != nil {
		defer s.traceEnqueue(w.Name, time.Now())
	}
	t := s.admit(&w, nil)
	t.after(a.After, false)
	for _, data := range a.Reads {
		t.after(data.writer, true)
		data.addReader(t)
	}
	for _, data := range a.Writes {
		for _, reader := range data.readers {
			t.after(reader, false)
		}
		t.after(data.writer, true)
		data.writer, data.readers = t, nil
	}
	s.commit(t)
	return t
}

// clear reports whether nothing is in the way of the access.
func (a Access) clear() bool {
	for _, data := range a.Reads {
		if !data.writer.succeeded() {
			return false
		}
	}
	for _, data := range a.Writes {
		if data.forgetEnded(); !data.writer.succeeded() || len(data.readers) > 0 {
			return false
		}
	}
	return a.After.Ended()
}

func (data *Tracker) addReader(t *Step) {
	if n := len(data.readers); n == cap(data.readers) {
		data.readers = slices.DeleteFunc(data.readers, (*Step).Ended)
		data.readers = slices.Grow(data.readers, len(data.readers)) // so that the scans stay rare
	}
	data.readers = append(data.readers, t)
}

// forgetEnded drops the ended readers at the end of the list, which is all of them if none is pending.
func (data *Tracker) forgetEnded() {
	n := len(data.readers)
	for n > 0 && data.readers[n-1].Ended() {
		n--
	}
	data.readers = slices.Delete(data.readers, n, len(data.readers))
}

// Wait waits until the data may be read, and returns the error of the work that wrote it.
func (data *Tracker) Wait() error { return data.writer.Wait() }

// WaitIdle waits until the data may be written.
func (data *Tracker) WaitIdle() error {
	for _, reader := range data.readers {
		if <-reader.Done(); !reader.Ended() {
			return reader.sched.Err()
		}
	}
	data.readers = nil
	return data.Wait()
}
