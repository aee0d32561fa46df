// Package local is the transport between ranks that are goroutines of one process.
package local

import (
	"sync"
	"unsafe"

	"github.com/strewn-go/strewn/internal/transport"
)

// An end is one rank's transport. Frames are delivered within Post, so it needs no polling.
type end struct {
	rank     int
	all      []*end
	direct   bool
	receiver transport.Receiver

	mu      sync.Mutex
	waiting map[channel][]half // transfers to this rank of which one end has come
}

type channel struct{ from, tag int }

type half struct {
	data    []byte
	done    transport.Completion
	sending bool
}

// New returns the ends of n ranks. Unless direct is set they behave as if on
// different hosts, and see nothing of each other's memory.
//
// If each rank has a core of its own, polling is fastest, and the ends are [transport.Pusher]s.
func New(n int, direct, poll bool) []transport.Transport {
	all, ends := make([]*end, n), make([]transport.Transport, n)
	for rank := range all {
		all[rank] = &end{rank: rank, all: all, direct: direct, waiting: make(map[channel][]half)}
		ends[rank] = all[rank]
	}
	if poll {
		return newPolled(all)
	}
	return ends
}

func (t *end) Rank() int                   { return t.rank }
func (t *end) Size() int                   { return len(t.all) }
func (t *end) Attach(r transport.Receiver) { t.receiver = r }
func (t *end) Near(int) bool               { return t.direct }
func (t *end) Close() error                { return nil }

func (t *end) Post(to int, head, body []byte) {
	t.all[to].receiver.Deliver(t.rank, head, body)
}

func (t *end) Send(to, tag int, data []byte, done transport.Completion) {
	t.all[to].match(channel{t.rank, tag}, half{data, done, true})
}

func (t *end) Recv(from, tag int, data []byte, done transport.Completion) {
	t.match(channel{from, tag}, half{data, done, false})
}

// match leaves one end of a transfer to wait, or copies it if the other end is there.
func (t *end) match(c channel, h half) {
	t.mu.Lock()
	queue := t.waiting[c]
	if len(queue) == 0 || queue[0].sending == h.sending {
		t.waiting[c] = append(queue, h)
		t.mu.Unlock()
		return
	}
	src, dst := queue[0], h
	if t.waiting[c] = queue[1:]; len(queue) == 1 {
		delete(t.waiting, c)
	}
	t.mu.Unlock()
	if h.sending {
		src, dst = dst, src
	}
	copy(dst.data, src.data)
	src.done.Complete()
	dst.done.Complete()
}

// Expose returns the address of mem as it is.
func (t *end) Expose(mem []byte) (uint64, bool) {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(mem)))), t.direct
}

// Resolve turns an address back into memory. That is sound because the owner
// keeps the memory alive, and it cannot move: having passed through an
// interface it is not on a stack, and Go's heap stays in place.
func (t *end) Resolve(_ int, addr uint64, n int) []byte {
	p := uintptr(addr)
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&p)), n)
}
