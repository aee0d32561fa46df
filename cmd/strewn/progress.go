package main

import (
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/strewn-go/strewn/store"
)

// patience is how long a load or a save runs before its progress is shown.
const patience = 400 * time.Millisecond

// A meter shows rank 0's progress as a bar, which it wipes when the work is done.
type meter struct {
	out      io.Writer
	patience time.Duration

	mu     sync.Mutex
	start  time.Time
	bar    *progressbar.ProgressBar
	closed bool
}

func (m *meter) update(p store.Progress) {
	if p.Rank != 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case p.Ended:
		m.wipe()
	case p.Done == 0:
		m.start = time.Now()
	case !m.closed && time.Since(m.start) >= m.patience:
		if m.bar == nil {
			m.bar = m.newBar(p)
		}
		// A bar stays short of full until the other ranks and the disk are done too.
		_ = m.bar.Set(min(p.Done, p.Total-1))
	}
}

func (m *meter) newBar(p store.Progress) *progressbar.ProgressBar {
	verb := "loading "
	if p.Saving {
		verb = "saving "
	}
	return progressbar.NewOptions(p.Total,
		progressbar.OptionSetWriter(m.out),
		progressbar.OptionSetDescription(verb+escape(filepath.Base(p.Path), "")),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetWidth(30))
}

func (m *meter) wipe() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}

// close clears the line for what is printed next. A rank that a failed job
// has left behind may still report, and is then ignored.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wipe()
	m.closed = true
}
