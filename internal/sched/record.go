package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/trace"
)

// A Label names a step in traces and in the record of recent operations.
type Label struct {
	Name   string
	Bytes  int         // about how many it reads or writes on this rank
	Number uint64      // of a message in its sequence, from 1
	Peer   int32       // of a send or receive, from 1
	DType  dtype.DType // if it has just one
}

func (l Label) String() string {
	var b strings.Builder
	b.WriteString(l.Name)
	if l.Number > 0 {
		fmt.Fprintf(&b, " #%d", l.Number)
	}
	if l.Peer > 0 {
		fmt.Fprintf(&b, " with rank %d", l.Peer-1)
	}
	if l.DType.Valid() {
		fmt.Fprintf(&b, " (%d bytes of %v)", l.Bytes, l.DType)
	}
	return b.String()
}

func (l Label) args() trace.Args {
	args := trace.Args{"bytes": l.Bytes}
	if l.Number > 0 {
		args["number"] = l.Number
	}
	if l.DType.Valid() {
		args["dtype"] = l.DType.String()
	}
	return args
}

const (
	historyLength = 6  // operations remembered for each stream
	recentStreams = 16 // streams remembered beyond those with a running step
)

// A history is a ring of the steps that were last started on a stream.
type history struct {
	entries [historyLength]struct {
		label   Label
		running *Step
	}
	started int
	running int
	listed  bool
}

// A record keeps the histories that would explain a failure.
type record struct {
	streams int // made so far
	arrays  history
	recent  []*Stream
}

func (r *record) historyOf(t *Step) *history {
	if t.stream == nil {
		return &r.arrays
	}
	return &t.stream.history
}

func (r *record) begin(t *Step) {
	if t.work.Run == nil {
		return
	}
	h := r.historyOf(t)
	e := &h.entries[h.started%historyLength]
	e.label, e.running = t.work.Label, t
	h.started++
	h.running++
	if t.stream == nil || h.listed {
		return
	}
	h.listed = true
	r.recent = append(r.recent, t.stream)
	if len(r.recent) == cap(r.recent) { // rarely enough to cost each step a constant
		old := len(r.recent) - recentStreams
		r.recent = slices.DeleteFunc(r.recent, func(q *Stream) bool {
			old--
			q.history.listed = old < 0 || q.history.running > 0
			return !q.history.listed
		})
		r.recent = slices.Grow(r.recent, len(r.recent))
	}
}

func (r *record) end(t *Step) {
	if t.work.Run == nil {
		return
	}
	h := r.historyOf(t)
	h.running--
	for i := range h.entries {
		if e := &h.entries[i]; e.running == t {
			e.running = nil
		}
	}
}

// Record returns the last operations that each recently used stream started, a line for each stream.
func (s *Scheduler) Record() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	if s.record.arrays.started > 0 {
		lines = append(lines, "arrays: "+s.record.arrays.String())
	}
	for _, q := range s.record.recent {
		lines = append(lines, q.String()+": "+q.history.String())
	}
	return lines
}

func (h *history) String() string {
	var parts []string
	for i := max(0, h.started-historyLength); i < h.started; i++ {
		e := h.entries[i%historyLength]
		part := e.label.String()
		if e.running != nil {
			part += " [running]"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// rows hands out the rows of a trace. A stream has one of its own. Array work
// and forked steps, which may overlap, take the first free row of a common set.
type rows struct {
	made int
	free []trace.Row
}

func (r *rows) take(rec *trace.Recorder, t *Step) trace.Row {
	switch q := t.stream; {
	case rec == nil:
		return trace.Host
	case q != nil && !t.forked:
		if q.row == trace.Host {
			q.row = rec.NewRow(q.String())
		}
		return q.row
	case len(r.free) == 0:
		r.made++
		return rec.NewRow(fmt.Sprintf("automatic stream %d", r.made))
	}
	row := slices.Min(r.free)
	r.free = slices.DeleteFunc(r.free, func(other trace.Row) bool { return other == row })
	return row
}

func (r *rows) give(row trace.Row, t *Step) {
	if row != trace.Host && (t.stream == nil || t.forked) {
		r.free = append(r.free, row)
	}
}
