package memory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
)

// A fakeDevice has so many bytes, whatever the pool believes.
type fakeDevice struct{ free, allocations int }

func (d *fakeDevice) allocate(n int) (driver.Memory, func(), error) {
	if n > d.free {
		return driver.Memory{}, nil, fmt.Errorf("%d bytes: %w", n, driver.ErrOutOfMemory)
	}
	d.free -= n
	d.allocations++
	return driver.Memory{Handle: uintptr(d.allocations), Size: n}, func() { d.free += n }, nil
}

func bindForeign(t *testing.T, p *Pool, n int) *Buffer {
	t.Helper()
	b := p.NewBuffer(n)
	if err := b.Bind(); err != nil || b.Memory().Handle == 0 || b.Memory().Size != n {
		t.Fatalf("%d bytes gave %+v: %v", n, b.Memory(), err)
	}
	return b
}

func TestAForeignPoolReusesSimilarSizes(t *testing.T) {
	d := &fakeDevice{free: 1 << 30}
	p := NewForeignPool(d.allocate, 1<<30, 1<<30)
	for i := range 100 {
		bindForeign(t, p, 1<<20+1+i).Release()
		bindForeign(t, p, i).Release()
	}
	if s := p.Stats(); d.allocations != 2 || s.Live != 0 || s.Cached != 1<<30-d.free {
		t.Errorf("%d allocations, and %+v", d.allocations, s)
	}
	b := bindForeign(t, p, 4<<20)
	before := d.free
	b.Discard(0, b.Len())
	if b.Release(); d.free != before+4<<20 {
		t.Error("a discarded buffer stayed in the pool")
	}
	if p.Trim(); d.free != 1<<30 {
		t.Errorf("Trim left %d bytes", 1<<30-d.free)
	}
}

func TestAForeignPoolMakesRoomBeforeItFails(t *testing.T) {
	d := &fakeDevice{free: 10 << 20}
	p := NewForeignPool(d.allocate, 1<<30, 1<<30)
	bindForeign(t, p, 4<<20).Release() // cached
	bindForeign(t, p, 3<<20)           // dropped
	kept := bindForeign(t, p, 8<<20)
	if err := p.NewBuffer(5 << 20).Bind(); !strings.Contains(fmt.Sprint(err), "out of memory: asked for 5.0 MiB") {
		t.Errorf("got %v", err)
	}
	kept.Release()
}
