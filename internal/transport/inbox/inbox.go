// Package inbox is a lock-free ring of frames, with many writers and one
// reader, in memory that they share. A small frame costs one cache miss.
package inbox

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/strewn-go/strewn/internal/transport"
)

const (
	// Cells is the most frames that a ring holds.
	Cells = 2048
	// cellSize is two cache lines, which processors fetch as a pair.
	cellSize = 128
	// maxInline is the largest frame that fits in a cell, beside its header.
	maxInline = cellSize - 8
	// spillSize is each cell's share of the space for larger frames.
	spillSize = 256
)

const (
	// Size is the bytes of a ring's memory: one huge page.
	Size = 2 << 20
	// MaxWriters is how many writers a ring tells apart.
	MaxWriters = 1 << writerBits
)

// ringMemory is a rank's inbox, as it lies in shared memory. All its neighbours
// write to the one ring, so that finding it empty takes one look however many they are.
//
// Positions count cells and only grow. A writer claims cells by moving tail, fills
// them, and then stores the header of the first. A header names its lap, so those
// left from earlier laps need no clearing; and no frame's bytes ever lie where a header does.
type ringMemory struct {
	tail   atomic.Uint64 // the first position that no writer has claimed
	_      [cellSize - 8]byte
	head   atomic.Uint64 // the first position that the reader has not finished with
	nudged atomic.Bool
	_      [cellSize - 12]byte
	cells  [Cells]cell
	spill  [Cells*spillSize + transport.MaxFrame]byte // with room at the end, so that no frame wraps
}

type cell struct {
	header atomic.Uint64
	inline [maxInline]byte
}

// A header holds, from the top, the lap counted from 1, the writer and the frame's length.
const (
	lengthBits = 14
	writerBits = 16
	lapShift   = lengthBits + writerBits
)

// The compiler checks that a ring fits its segment, and a length its field.
const (
	_ = Size - unsafe.Sizeof(ringMemory{})
	_ = uint(1<<lengthBits - 1 - transport.MaxFrame)
)

// A Ring is one process's view of an inbox.
type Ring struct {
	*ringMemory
	owner    any           // keeps it mapped
	seenHead atomic.Uint64 // spares writers a look at the reader's cache line
}

// New returns the ring in mem, which is aligned to 8 bytes, starts as zeros, and lasts as long as its owner.
func New(mem []byte, owner any) *Ring {
	// Sound because a ringMemory holds no pointers, and fits.
	return &Ring{ringMemory: (*ringMemory)(unsafe.Pointer(&mem[:Size][0])), owner: owner}
}

// Nudged is a flag that any writer may raise for the reader.
func (r *Ring) Nudged() *atomic.Bool { return &r.nudged }

func lap(position uint64) uint64 { return position/Cells + 1 }

func cellsFor(n int) uint64 { return uint64(max(1, (n+spillSize-1)/spillSize)) }

func (r *Ring) frame(position uint64, n int) []byte {
	i := position % Cells
	if n <= maxInline {
		return r.cells[i].inline[:n:n]
	}
	return r.spill[i*spillSize:][:n:n]
}

// Put adds a frame if there is room. It is safe for concurrent use, by any processes.
func (r *Ring) Put(writer int, head, body []byte) bool {
	n := len(head) + len(body)
	var position uint64
	for {
		position = r.tail.Load()
		end := position + cellsFor(n)
		if end > r.seenHead.Load()+Cells {
			seen := r.head.Load()
			if r.seenHead.Store(seen); end > seen+Cells {
				return false
			}
		}
		if r.tail.CompareAndSwap(position, end) {
			break
		}
	}
	frame := r.frame(position, n)
	copy(frame[copy(frame, head):], body)
	r.cells[position%Cells].header.Store(lap(position)<<lapShift | uint64(writer)<<lengthBits | uint64(n))
	runtime.KeepAlive(r)
	return true
}

// Ready reports whether a frame waits. It is safe for concurrent use.
func (r *Ring) Ready() bool {
	position := r.head.Load()
	ready := r.cells[position%Cells].header.Load()>>lapShift == lap(position)
	runtime.KeepAlive(r)
	return ready
}

// Take hands the next frame to use, if there is one. Only one goroutine at a time calls it.
func (r *Ring) Take(use func(writer int, frame []byte)) bool {
	position := r.head.Load()
	header := r.cells[position%Cells].header.Load()
	if header>>lapShift != lap(position) {
		return false
	}
	n := int(header % (1 << lengthBits))
	use(int(header>>lengthBits%(1<<writerBits)), r.frame(position, n))
	r.head.Store(position + cellsFor(n))
	runtime.KeepAlive(r)
	return true
}
