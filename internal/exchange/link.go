package exchange

import (
	"slices"
	"sync"
	"time"

	"github.com/strewn-go/strewn/internal/transport"
)

// A Link describes a simulated network card.
type Link struct {
	Latency        time.Duration
	BytesPerSecond float64 // zero means no limit
}

// A slowLink holds each frame back for as long as the message that it
// announces would take. It waits rather than works, as a real network does.
type slowLink struct {
	Link
	net transport.Transport

	mu      sync.Mutex
	queue   []heldFrame
	free    time.Time // when the last message has left the card
	closed  bool
	changed sync.Cond
	sender  sync.WaitGroup
}

type heldFrame struct {
	due        time.Time
	to         int
	head, body []byte
}

func newSlowLink(link Link, net transport.Transport) *slowLink {
	l := &slowLink{Link: link, net: net}
	l.changed.L = &l.mu
	l.sender.Go(l.send)
	return l
}

func (l *slowLink) post(to int, head, body []byte, payload int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.After(l.free) {
		l.free = now
	}
	if l.BytesPerSecond > 0 {
		l.free = l.free.Add(time.Duration(float64(payload) / l.BytesPerSecond * float64(time.Second)))
	}
	l.queue = append(l.queue, heldFrame{l.free.Add(l.Latency), to, slices.Clone(head), slices.Clone(body)})
	l.changed.Signal()
}

func (l *slowLink) send() {
	const longestNap = 50 * time.Millisecond // so that closing does not wait for a long message
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queue) > 0 || !l.closed {
		if len(l.queue) == 0 {
			l.changed.Wait()
			continue
		}
		f := l.queue[0]
		early := time.Until(f.due)
		if l.closed || early <= 0 {
			l.queue, early = l.queue[1:], 0
		}
		l.mu.Unlock()
		if early > 0 {
			time.Sleep(min(early, longestNap))
		} else {
			l.net.Post(f.to, f.head, f.body)
			if pusher, ok := l.net.(transport.Pusher); ok {
				pusher.Flush(f.to)
			}
		}
		l.mu.Lock()
	}
}

// close sends what is held at once.
func (l *slowLink) close() {
	l.mu.Lock()
	l.closed = true
	l.changed.Signal()
	l.mu.Unlock()
	l.sender.Wait()
}
