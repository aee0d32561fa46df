package mpi

import "github.com/strewn-go/strewn/internal/transport"

const (
	frameTag = transport.MaxTag + 1
	// numSlots is how many receives stand ready for frames.
	numSlots = 16
	// window is the most frames in flight to one rank. Each costs time in every
	// poll, so the rest wait in a backlog.
	window = 32
)

// farFrames carries frames through MPI. Serial guards it.
type farFrames struct {
	t *Transport

	// MPI matches receives in the order of their posting, but may finish them in
	// another. Taking the slots in turn keeps each sender's frames in order.
	slots [numSlots]slot
	next  int

	peers   []farPeer
	backlog int // frames, of all peers
}

type slot struct {
	request
	buf     []byte
	from, n int
	full    bool
}

type farPeer struct {
	inFlight int
	backlog  [][]byte
}

func newFarFrames(t *Transport) *farFrames {
	f := &farFrames{t: t, peers: make([]farPeer, t.size)}
	for i := range f.slots {
		s := &f.slots[i]
		s.buf, s.standing = make([]byte, transport.MaxFrame), true
		s.then = func(st status) {
			s.from, s.n, s.full = st.field(t.lib.sourceOffset), t.length(st), true
			f.deliver()
		}
		f.listen(s)
	}
	return f
}

func (f *farFrames) listen(s *slot) {
	s.ended = false
	f.t.message(&s.request, fnIrecv, int(f.t.lib.anySource), frameTag, s.buf)
}

func (f *farFrames) deliver() {
	for s := &f.slots[f.next]; s.full; s = &f.slots[f.next] {
		f.t.deliver(s.from, s.buf[:s.n])
		s.full, f.next = false, (f.next+1)%numSlots
		if !f.t.muted {
			f.listen(s)
		}
	}
}

func (f *farFrames) post(to int, head, body []byte) {
	frame := join(head, body)
	if p := &f.peers[to]; p.inFlight == window {
		p.backlog = append(p.backlog, frame)
		f.backlog++
		return
	}
	f.send(to, frame)
}

func (f *farFrames) send(to int, frame []byte) {
	p := &f.peers[to]
	p.inFlight++
	f.t.message(&request{then: func(status) {
		if p.inFlight--; len(p.backlog) > 0 {
			f.backlog--
			f.send(to, shift(&p.backlog))
		}
	}}, fnIsend, to, frameTag, frame)
}

// join returns a copy of a frame, in one piece.
func join(head, body []byte) []byte {
	return append(append(make([]byte, 0, len(head)+len(body)), head...), body...)
}

// shift removes the first element of a queue and returns it.
func shift[T any](queue *[]T) T {
	first := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return first
}
