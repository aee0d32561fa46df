// Package transport declares what carries bytes between the ranks of a job.
//
// A transport knows nothing of streams, communicators or collectives. It
// offers three things: small frames that arrive in order, bulk transfers that
// both ends have agreed on by such frames, and a window on the memory of ranks
// that are near. Package exchange builds messages out of them, so that
// matching, checking and failing work alike on every transport.
package transport

import "github.com/strewn-go/strewn/internal/kernel"

const (
	// MaxFrame is the most bytes in one frame.
	MaxFrame = 8<<10 + 128
	// MaxTag is the largest tag of a bulk transfer: the least that MPI promises, less a few for the transport's own use.
	MaxTag = 32760
	// MaxTransfer is the most bytes in one bulk transfer.
	MaxTransfer = 1 << 30
)

// A Receiver takes what a transport delivers. Its methods may be called from
// any goroutine, within Post or Poll too. They do not block, and do not call the transport.
type Receiver interface {
	// Deliver hands over a frame in two parts, which are valid only during the
	// call. Where they are divided means nothing, except that the head given to
	// Post is never divided. Frames from one rank arrive in the order of their Posts.
	Deliver(from int, head, body []byte)
	// Fault reports that the transport has failed for good.
	Fault(err error)
}

// A Completion learns that a transfer's memory is no longer in use. Complete
// is called once, under the same terms as a Receiver's methods. It is never
// called for a transfer that fails.
type Completion interface {
	Complete()
}

// A Transport is one rank's end of the network. It is safe for concurrent use,
// and no method but Close waits for another rank. Peers are never the rank itself.
type Transport interface {
	Rank() int
	Size() int

	// Attach names the receiver. It is called once, before any rank of this process posts.
	Attach(r Receiver)

	// Post sends head and body, which it copies, as one frame.
	Post(to int, head, body []byte)

	// Send and Recv start the two ends of a bulk transfer, whose lengths are
	// equal and not zero. Transfers with the same ranks and tag match in order.
	Send(to, tag int, data []byte, done Completion)
	Recv(from, tag int, data []byte, done Completion)

	// Near reports whether this rank and peer can see each other's exposed
	// memory. Both get the same answer, and nearness is transitive.
	Near(peer int) bool
	// Expose returns the address by which near ranks reach mem, if they can.
	// The caller keeps mem alive while they use it.
	Expose(mem []byte) (addr uint64, ok bool)
	// Resolve returns, for reading and writing, n bytes that a near rank exposed at addr.
	Resolve(peer int, addr uint64, n int) []byte

	// Close ends this rank's part once its frames have left, and drops frames
	// that arrive later. Every rank calls it. After a failed job, transfers may be unmatched.
	Close() error
}

// A Poller is a transport that moves only while it is called.
type Poller interface {
	// Poll delivers what has arrived and completes what has finished. It
	// returns at once if another goroutine is polling. Moved says that
	// something happened, and busy that frames or transfers wait for more polls.
	Poll() (moved, busy bool)
}

// A Pusher is a Poller whose senders can deliver their frames themselves. That
// is slower than polling for them, but lets the receiver sleep.
type Pusher interface {
	Poller
	// Push asks for that, or withdraws one such request. On return, all earlier frames have been delivered.
	Push(on bool)
	// Flush delivers what has been posted to a rank, whether or not that has asked.
	Flush(to int)
}

// A Block is a strided set of elements, taken in C order of Shape.
type Block struct {
	Shape []int
	kernel.View
}

// A Native is a transport with an all-to-all of its own over strided memory.
type Native interface {
	// Alltoallw sends the elements of sends[r], which are blocks of src, to each
	// rank r of the job, and receives rank r's into recvs[r], which are blocks
	// of dst. That includes the rank itself. All ranks call it in the same order.
	Alltoallw(itemSize int, dst []byte, recvs [][]Block, src []byte, sends [][]Block, done Completion)
}
