package memory

import (
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A Segment is a sparse file in memory that its owner and the other processes of
// the host each map whole, so that an offset names the same byte for all. It has
// no name in any file system, and ends with the last process that maps it.
//
// A segment is unmapped by Close, or once it is unreachable. A pool keeps its segment reachable.
type Segment struct {
	mem     []byte
	handle  Handle
	limit   int
	file    mappedFile
	cleanup runtime.Cleanup
	pooled  atomic.Bool
}

// A Handle lets another process open a segment. It has a fixed size, for [encoding/binary].
type Handle struct {
	PID, FD int32
	Size    int64
	Token   [16]byte // random, so that the same numbers on another host or in another container do not match
}

type mappedFile struct {
	mapping
	fd int // -1 unless this process is the owner
}

// NewSegment returns a segment with no pages yet, of which a pool will use at
// most limit bytes. With limit 0, only the machine's memory limits it.
func NewSegment(limit int) (*Segment, error) {
	if limit <= 0 || limit > capacity() {
		limit = capacity()
	}
	// Twice the limit leaves room for gaps between ranges.
	size := roundUp(2*min(limit, maxMapping/2), hugePage)
	h := Handle{PID: int32(os.Getpid()), Size: int64(size)}
	rand.Read(h.Token[:])
	fd, err := createFile(h)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", err)
	}
	h.FD = int32(fd)
	m, err := mapFile(fd, size)
	if err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("mapping shared memory: %w", err)
	}
	return newSegment(h, min(limit, size), mappedFile{m, fd}), nil
}

// OpenSegment maps the segment of another process. It fails if that process is
// on another host, in another PID namespace, or not open to this one.
func OpenSegment(h Handle) (*Segment, error) {
	fd, err := openFile(h)
	if err != nil {
		return nil, fmt.Errorf("opening the shared memory of process %d: %w", h.PID, err)
	}
	defer unix.Close(fd)
	m, err := mapFile(fd, int(h.Size))
	if err != nil {
		return nil, fmt.Errorf("mapping the shared memory of process %d: %w", h.PID, err)
	}
	return newSegment(h, 0, mappedFile{m, -1}), nil
}

func newSegment(h Handle, limit int, file mappedFile) *Segment {
	s := &Segment{mem: file.mem, handle: h, limit: limit, file: file}
	s.cleanup = runtime.AddCleanup(s, mappedFile.close, file)
	return s
}

func (f mappedFile) close() {
	f.unmap()
	if f.fd >= 0 {
		unix.Close(f.fd)
	}
}

// Handle returns what another process needs to open s, while its owner has it open.
func (s *Segment) Handle() Handle { return s.handle }

// Bytes returns the whole segment. Only the parts that its owner has allocated may be touched.
func (s *Segment) Bytes() []byte { return s.mem }

// Offset returns where mem starts in s, if it lies within s.
func (s *Segment) Offset(mem []byte) (offset int, ok bool) {
	at := address(mem) - address(s.mem) // wraps around if mem lies below
	if len(mem) > len(s.mem) || at > uintptr(len(s.mem)-len(mem)) {
		return 0, false
	}
	return int(at), true
}

// Allocate puts zeroed pages behind the first n bytes, for an owner that uses s without a pool.
func (s *Segment) Allocate(n int) error {
	if n > s.limit {
		return fmt.Errorf("asked for %s of shared memory, and the limit is %s", formatSize(n), formatSize(s.limit))
	}
	return s.allocate(0, n, true)
}

// Close unmaps s now. Nothing in this process may use its memory afterwards.
func (s *Segment) Close() {
	if s.mem != nil {
		s.cleanup.Stop()
		s.file.close()
		s.mem = nil
	}
}
