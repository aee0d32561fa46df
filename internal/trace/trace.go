// Package trace records what a rank does, and writes it in the Trace Event
// format that Perfetto and Chrome read. Each rank is a process there, with one
// thread for the host and one for each stream.
package trace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// MaxSpans is the most spans that one rank keeps. Later ones are counted and dropped.
const MaxSpans = 1 << 20

// A Row is one line of a rank's timeline. Its spans must not overlap.
type Row int

// Host is the row of the rank's own goroutine.
const Host Row = 0

// Args annotate a span.
type Args map[string]any

type event struct {
	Name     string  `json:"name"`
	Category string  `json:"cat,omitempty"`
	Phase    string  `json:"ph"`
	Start    float64 `json:"ts"` // microseconds
	Duration float64 `json:"dur"`
	Rank     int     `json:"pid"`
	Row      Row     `json:"tid"`
	Args     Args    `json:"args,omitempty"`
}

// A Recorder collects the spans of one rank. It is safe for concurrent use.
type Recorder struct {
	rank int

	mu      sync.Mutex
	epoch   time.Time
	rows    []string
	spans   []event
	dropped int
}

// New returns a recorder whose clock starts at epoch.
func New(rank int, epoch time.Time) *Recorder {
	return &Recorder{rank: rank, epoch: epoch, rows: []string{"host"}}
}

// Restart drops the spans so far and starts the clock now. Ranks that leave a
// barrier and call it have clocks that agree to about one message's latency.
func (r *Recorder) Restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.epoch, r.spans = time.Now(), nil
}

// NewRow adds a row.
func (r *Recorder) NewRow(name string) Row {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rows = append(r.rows, name)
	return Row(len(r.rows) - 1)
}

// Span records something that began at start and ends now.
func (r *Recorder) Span(row Row, category, name string, start time.Time, args Args) {
	r.Between(row, category, name, start, time.Now(), args)
}

// Between records something that has ended.
func (r *Recorder) Between(row Row, category, name string, start, end time.Time, args Args) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.spans) == MaxSpans {
		r.dropped++
		return
	}
	r.spans = append(r.spans, event{name, category, "X", micros(start.Sub(r.epoch)), micros(end.Sub(start)), r.rank, row, args})
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Encode returns the rank's part of a trace, for [Write].
func (r *Recorder) Encode() ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	title := fmt.Sprintf("rank %d", r.rank)
	if r.dropped > 0 {
		title += fmt.Sprintf(" (the last %d spans were dropped)", r.dropped)
	}
	events := []event{{Name: "process_name", Phase: "M", Rank: r.rank, Args: Args{"name": title}}}
	for row, name := range r.rows {
		events = append(events, event{Name: "thread_name", Phase: "M", Rank: r.rank, Row: Row(row), Args: Args{"name": name}})
	}
	list, err := json.Marshal(append(events, r.spans...))
	if err != nil {
		return nil, err
	}
	return list[1 : len(list)-1], nil // without the brackets
}

// Write joins the parts of several ranks into one trace.
func Write(w io.Writer, parts [][]byte) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	out.WriteString(`{"traceEvents":[`)
	for i, part := range parts {
		if i > 0 {
			out.WriteString(",\n")
		}
		out.Write(part)
	}
	out.WriteString("]}\n")
	return out.Flush()
}
