package mpi

import "github.com/strewn-go/strewn/internal/transport"

const (
	frameTag = transport.MaxTag + 1
	// window is the most frames in flight to one rank, and the most accepted in
	// one poll. Each request costs time in every poll, so the rest wait in a backlog.
	window = 32
)

// farFrames carries frames through MPI. Serial guards it.
//
// Frames are found by probing. Standing receives for each peer would make a poll
// slower with every rank, and in MPICH 5 over UCX a receive from MPI_ANY_SOURCE
// may never complete if its message came first.
type farFrames struct {
	t       *Transport
	peers   []farPeer
	backlog int // frames, of all peers
}

type farPeer struct {
	inFlight int
	backlog  [][]byte
	arriving []*arrival // MPI matches frames in order, but may finish them in another
}

type arrival struct {
	frame []byte
	whole bool
}

// accept starts to receive the frames that have come.
func (f *farFrames) accept() {
	for range window {
		from, _, n, ok := f.t.probe(frameTag)
		if !ok {
			return
		}
		p, a := &f.peers[from], &arrival{frame: make([]byte, n)}
		p.arriving = append(p.arriving, a)
		f.t.message(&request{then: func() {
			for a.whole = true; len(p.arriving) > 0 && p.arriving[0].whole; {
				f.t.deliver(from, shift(&p.arriving).frame)
			}
		}}, fnIrecv, from, frameTag, a.frame)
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
	f.t.message(&request{then: func() {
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
