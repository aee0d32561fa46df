package exchange

import (
	"bytes"
	"fmt"
	"strings"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A Signature is what all ranks of a collective must agree on. Fields that do not apply are zero.
type Signature struct {
	Count  int64  // of elements
	Digest uint64 // of whatever else must agree, such as layouts or lists of counts
	Root   int32  // from 1
	DType  dtype.DType
	Op     kernel.Reduction
	Name   string // of 18 bytes at most
}

// Varies is the Count of a collective whose ranks have counts of their own.
const Varies = -1

// A wireSignature is a Signature without pointers.
type wireSignature struct {
	count  int64
	digest uint64
	root   int32
	dtype  dtype.DType
	op     kernel.Reduction
	name   [18]byte
}

func (w *wireSignature) set(s *Signature) {
	*w = wireSignature{count: s.Count, digest: s.Digest, root: s.Root, dtype: s.DType, op: s.Op}
	copy(w.name[:], s.Name)
}

// describe writes the call, with its digest if that is what sets it apart from the other.
func (w wireSignature) describe(other wireSignature) string {
	var args []string
	if w.count == Varies {
		args = append(args, w.dtype.String())
	} else if w.dtype.Valid() {
		args = append(args, fmt.Sprintf("%d x %v", w.count, w.dtype))
	}
	if w.op != 0 {
		args = append(args, w.op.String())
	}
	if w.root != 0 {
		args = append(args, fmt.Sprintf("root %d", w.root-1))
	}
	if digest := other.digest; digest != w.digest {
		if other.digest = w.digest; other == w {
			args = append(args, fmt.Sprintf("counts or layouts with digest %08x", uint32(w.digest^w.digest>>32)))
		}
	}
	return fmt.Sprintf("%s(%s)", bytes.TrimRight(w.name[:], "\x00"), strings.Join(args, ", "))
}

func (w wireSignature) String() string { return w.describe(w) }

// A form says what a frame is.
type form uint8

const (
	formEager  form = iota // a message, which is the body
	formOffer              // a message, at the sender's address
	formBulk               // a message, which follows as transfers under the tag in address
	formParts              // a message of the length in address, which follows as several
	formCheck              // only the signature
	formAck                // the message with this ticket has been taken
	formCredit             // the send with this number may go ahead

	// These belong to no call.
	formAbort   // the job has failed; the body says why
	formWatch   // will you do your part in this call, whose lane is the length?
	formLeft    // no, the program here has returned
	formQuery   // have you started the call?
	formArrived // yes
)

// A header starts every frame. All ranks run one binary, so it travels as it lies in memory.
type header struct {
	context, number uint64
	length          int64
	address         uint64
	ticket          uint32 // from 1, if the message is to be acknowledged
	form            form
	paired          bool // of a send and its receive, rather than a collective
	_               [2]byte
	signature       wireSignature
}

// bytes is sound because a header holds no pointers.
func (h *header) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(h)), unsafe.Sizeof(*h))
}

// readHeader returns the header at the start of a frame, and the bytes after it.
func readHeader(frame []byte) (h header, rest []byte) {
	const size = unsafe.Sizeof(h)
	*(*[size]byte)(unsafe.Pointer(&h)) = [size]byte(frame) // sound for the same reason
	return h, frame[size:]
}

// A key identifies a call on one rank.
type key struct {
	context, number uint64
	// lane is 0 for a collective, r+1 for a receive from the job's rank r, and -(r+1) for a send to it.
	lane int64
}

// keyAt returns the key of the call that a frame from the given rank is meant for.
func (h *header) keyAt(from int) key {
	k := key{h.context, h.number, 0}
	if h.paired {
		if k.lane = int64(from) + 1; h.form == formAck || h.form == formCredit {
			k.lane = -k.lane
		}
	}
	return k
}

// A note is a frame that has arrived for a call.
type note struct {
	header
	from int // a rank of the job
	body []byte
}
