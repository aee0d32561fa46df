package memory

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver"
)

// A Buffer is a counted reference to memory that may not be bound yet. Callers
// keep it reachable while they use its bytes: the pool takes back the memory of
// a buffer that is not.
type Buffer struct {
	pool  *Pool
	size  int
	refs  atomic.Int32
	bound atomic.Bool // publishes mem and block

	mu     sync.Mutex // orders binding, committing and discarding
	mem    []byte
	handle uintptr // of a device's memory
	block  *block  // nil for Go memory
}

// NewBuffer returns a buffer of n bytes, with one reference and no memory yet.
func (p *Pool) NewBuffer(n int) *Buffer {
	if n < 0 {
		panic(fmt.Sprintf("memory: a buffer of %d bytes", n))
	}
	b := &Buffer{pool: p, size: n}
	b.refs.Store(1)
	return b
}

// Scratch returns a bound buffer of n bytes that its owner must release. The
// pool does not watch it, so it is never a reason to run the garbage collector.
func (p *Pool) Scratch(n int) (*Buffer, error) {
	b := p.NewBuffer(n)
	if err := b.attach(request{size: n}); err != nil {
		return nil, err
	}
	return b, nil
}

// Len returns the size in bytes.
func (b *Buffer) Len() int { return b.size }

// Bytes returns the memory of a bound buffer.
func (b *Buffer) Bytes() []byte { return b.mem }

// Memory returns a bound buffer as its driver knows it.
func (b *Buffer) Memory() driver.Memory {
	return driver.Memory{Bytes: b.mem, Handle: b.handle, Size: b.size}
}

// Bound reports whether b has its memory.
func (b *Buffer) Bound() bool { return b.bound.Load() }

// Bind gives b its memory, unless it has it already. The contents are undefined.
// The memory is aligned to 64 bytes, or to 16 if there are fewer than 64.
func (b *Buffer) Bind() error {
	if b.bound.Load() {
		return nil
	}
	return b.bind(request{size: b.size})
}

func (b *Buffer) bind(r request) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bound.Load() {
		return nil
	}
	if b.refs.Load() <= 0 {
		panic("memory: a released buffer was bound")
	}
	r.owner = b
	return b.attach(r)
}

func (b *Buffer) attach(r request) error {
	n := r.size
	switch {
	case b.pool.foreign != nil:
		blk, err := b.pool.take(request{size: max(n, 1), owner: r.owner})
		if err != nil {
			return err
		}
		b.block, b.handle, b.mem = blk, blk.allocation.handle, blk.mem[:min(n, len(blk.mem))]
	case n < 64: // Go aligns an object to any power of two that divides its size
		b.mem = make([]byte, roundUp(n, 16))[:n:n]
	case n <= maxTiny:
		b.mem = make([]byte, roundUp(n, 64))[:n:n]
	default:
		blk, err := b.pool.take(r)
		if err != nil {
			return err
		}
		b.block, b.mem = blk, blk.mem[:n:n]
	}
	b.bound.Store(true)
	return nil
}

// Hold adds a reference. The caller has one already.
func (b *Buffer) Hold() {
	if b.refs.Add(1) <= 1 {
		panic("memory: a released buffer was held")
	}
}

// Release drops a reference. The last one returns the memory to the pool.
func (b *Buffer) Release() {
	refs := b.refs.Add(-1)
	if refs > 0 {
		return
	}
	if refs < 0 {
		panic("memory: a buffer was released too often")
	}
	if b.Wrapped() {
		return
	}
	if b.block != nil {
		b.pool.give(b.block)
	}
	// These stores also keep b reachable until the pool has stopped watching it.
	b.block, b.mem, b.handle = nil, nil, 0
	b.bound.Store(false)
}
