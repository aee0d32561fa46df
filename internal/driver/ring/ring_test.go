package ring

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
)

// A fake has two queues, and runs their commands as late and in as odd an order as their events allow.
type fake struct {
	queues  [2][]command // copies, and kernels
	ended   []bool       // by event
	buffers [][]byte     // by handle
	held    int          // events, buffers and pages
	pinned  int          // bytes
}

type command struct {
	after, event Event
	run          func()
}

func (f *fake) push(queue int, after Event, run func()) Event {
	f.ended = append(f.ended, false)
	f.held++
	f.queues[queue] = append(f.queues[queue], command{after, Event(len(f.ended)), run})
	return Event(len(f.ended))
}

// step runs the next command of a queue, if it can.
func (f *fake) step(queue int) bool {
	q := f.queues[queue]
	if len(q) == 0 || q[0].after != 0 && !f.Reached(q[0].after) {
		return false
	}
	q[0].run()
	f.ended[q[0].event-1], f.queues[queue] = true, q[1:]
	return true
}

func (f *fake) Alloc(n int) (driver.Memory, error) {
	f.held++
	f.buffers = append(f.buffers, make([]byte, n))
	return driver.Memory{Handle: uintptr(len(f.buffers) - 1), Size: n}, nil
}

func (f *fake) Free(driver.Memory) { f.held-- }

func (f *fake) AllocPinned(n int) ([]byte, func(), error) {
	mem := make([]byte, n)
	f.held, f.pinned = f.held+1, f.pinned+n
	return mem, func() {
		clear(mem)
		f.held, f.pinned = f.held-1, f.pinned-n
	}, nil
}

func (f *fake) Send(dst driver.Memory, src []byte, after Event) (Event, error) {
	return f.push(0, after, func() { copy(f.buffers[dst.Handle], src) }), nil
}

func (f *fake) Reached(e Event) bool { return f.ended[e-1] }

func (f *fake) Release(Event) { f.held-- }

// pass queues a kernel that checks its argument, which is n times b.
func pass(t *testing.T, f *fake, r *Ring, n int, b byte) {
	arg := bytes.Repeat([]byte{b}, n)
	err := r.Pass(arg, func(buffer uintptr, sent Event) (Event, error) {
		return f.push(1, sent, func() {
			if bytes.Count(f.buffers[buffer][:n], []byte{b}) != n {
				t.Fatalf("a kernel did not see its %d bytes of %d", n, b)
			}
		}), nil
	})
	if clear(arg); err != nil {
		t.Fatal(err)
	}
}

func TestKernelsSeeTheirOwnArguments(t *testing.T) {
	for _, slots := range []int{1, 2, 4, 8} {
		f, random := new(fake), rand.New(rand.NewPCG(uint64(slots), 0))
		r := New(f, slots)
		if f.held != 0 {
			t.Error("an unused ring has memory")
		}
		for i := range 600 {
			pass(t, f, r, 1+random.IntN(1<<(10+random.IntN(11))), byte(1+i%255))
			if failure := errors.New("no launch"); i%50 == 0 && r.Pass([]byte{0}, func(uintptr, Event) (Event, error) { return 0, failure }) != failure {
				t.Error("a launch's error was lost")
			}
			for range random.IntN(8) {
				f.step(random.IntN(2))
			}
		}
		for f.step(0) || f.step(1) {
		}
		if r.Close(); f.held != 0 || len(f.queues[1]) != 0 {
			t.Errorf("with %d slots, %d things leaked and %d kernels never ran", slots, f.held, len(f.queues[1]))
		}
	}
}

func TestCopiesRunAheadAndPagesAreReused(t *testing.T) {
	f := new(fake)
	r := New(f, 0)
	for range 200 {
		for range 10 {
			pass(t, f, r, 8<<10, 1)
		}
		ahead := 0
		for ; f.step(0); ahead++ {
		}
		if ahead != 4 {
			t.Fatalf("%d copies ran before any kernel, want 4", ahead)
		}
		for f.step(0) || f.step(1) {
		}
	}
	if len(f.buffers) != 4 || f.pinned > 2*pageBytes {
		t.Errorf("the ring took %d buffers and %d bytes of the host", len(f.buffers), f.pinned)
	}
}
