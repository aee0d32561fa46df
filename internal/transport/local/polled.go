package local

import (
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/transport"
	"github.com/strewn-go/strewn/internal/transport/inbox"
)

// A polled transport leaves frames in the receiver's inbox. Each rank then
// matches its messages in its own cache, which is several times faster than
// having the sender reach in, as long as the receiver has a core to poll with.
type polled struct {
	*end
	peers []*polled
	inbox *inbox.Ring
	_     [128]byte // senders read the above, and the owner writes the below

	reading sync.Mutex
	_       [128]byte
	pushes  atomic.Int32
}

func newPolled(ends []*end) []transport.Transport {
	peers, all := make([]*polled, len(ends)), make([]transport.Transport, len(ends))
	for rank, e := range ends {
		peers[rank] = &polled{end: e, peers: peers, inbox: inbox.New(make([]byte, inbox.Size), nil)}
		all[rank] = peers[rank]
	}
	return all
}

func (t *polled) Post(to int, head, body []byte) {
	peer := t.peers[to]
	for !peer.inbox.Put(t.rank, head, body) {
		peer.empty()
	}
	if peer.pushes.Load() > 0 {
		peer.empty()
	}
}

func (t *polled) Poll() (moved, busy bool) {
	if !t.inbox.Ready() || !t.reading.TryLock() {
		return false, false
	}
	defer t.reading.Unlock()
	return t.deliver(), false
}

func (t *polled) Push(on bool) {
	if !on {
		t.pushes.Add(-1)
		return
	}
	t.pushes.Add(1)
	t.empty()
}

func (t *polled) Flush(to int) { t.peers[to].empty() }

func (t *polled) empty() {
	t.reading.Lock()
	defer t.reading.Unlock()
	t.deliver()
}

func (t *polled) deliver() (moved bool) {
	for t.inbox.Take(func(from int, frame []byte) { t.receiver.Deliver(from, frame, nil) }) {
		moved = true
	}
	return moved
}
