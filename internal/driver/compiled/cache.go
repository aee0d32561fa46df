// Package compiled keeps a device's compiled kernels, in memory by signature and on disk by source.
package compiled

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/strewn-go/strewn/internal/driver"
)

// A Compiler makes kernels of type K for one device. It is called concurrently.
type Compiler[K any] interface {
	// Compile returns an error with the compiler's log if source is at fault.
	Compile(source string) (K, error)
	// Binary returns what Load takes. It may be slow, so it is called only if there is somewhere to keep that.
	Binary(K) ([]byte, error)
	Load(binary []byte) (K, error)
}

// A Renderer writes the source of a kernel.
type Renderer interface {
	Source() (string, error)
}

// A Cache holds the kernels of one device. It is safe for concurrent use.
type Cache[K any] struct {
	compiler Compiler[K]
	disk     disk

	mu      sync.RWMutex
	entries map[string]*entry[K]

	compiles, loads atomic.Int64
}

type entry[K any] struct {
	once   sync.Once
	kernel K
	err    error
}

// New returns an empty cache. Identity names all but the source that a binary
// depends on: the device, the version of its driver and the compiler's options.
func New[K any](c Compiler[K], identity string) *Cache[K] {
	return &Cache[K]{compiler: c, disk: disk{Folder(), identity}, entries: map[string]*entry[K]{}}
}

// Counts returns how many kernels have been compiled, and how many loaded from disk.
func (c *Cache[K]) Counts() (compiles, loads int64) { return c.compiles.Load(), c.loads.Load() }

// Get returns the kernel with a signature. The first caller renders and builds
// it, while any others wait. A failure is remembered, unless memory ran out.
func (c *Cache[K]) Get(signature []byte, r Renderer) (K, error) {
	c.mu.RLock()
	e := c.entries[string(signature)]
	c.mu.RUnlock()
	if e == nil {
		c.mu.Lock()
		if e = c.entries[string(signature)]; e == nil {
			e = new(entry[K])
			c.entries[string(signature)] = e
		}
		c.mu.Unlock()
	}
	e.once.Do(func() {
		if e.kernel, e.err = c.build(r); errors.Is(e.err, driver.ErrOutOfMemory) {
			c.mu.Lock()
			delete(c.entries, string(signature))
			c.mu.Unlock()
		}
	})
	return e.kernel, e.err
}

func (c *Cache[K]) build(r Renderer) (kernel K, err error) {
	source, err := r.Source()
	if err != nil {
		return kernel, err
	}
	if binary, ok := c.disk.read(source); ok {
		if kernel, err := c.compiler.Load(binary); err == nil {
			c.loads.Add(1)
			return kernel, nil
		}
	}
	c.compiles.Add(1)
	if kernel, err = c.compiler.Compile(source); err == nil {
		c.disk.write(source, func() ([]byte, error) { return c.compiler.Binary(kernel) })
	}
	return kernel, err
}
