// Package host offers the host's cores as a [driver.Device], whose queues do their work at once.
package host

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
	"github.com/strewn-go/strewn/internal/kernel"
)

var errNoHandles = errors.New("the CPU has no native handles; wrap a Go slice, or use an OpenCL device")

type device struct {
	engine *cpu.Engine
	info   driver.Info
}

// New returns the device that runs on an engine, and may allocate so many bytes at once.
func New(engine *cpu.Engine, memory int) driver.Device {
	return &device{engine, driver.Info{
		Type: "cpu", Name: fmt.Sprintf("%s (%v)", runtime.GOARCH, engine.Level), Driver: runtime.Version(),
		Cores: engine.Threads, Memory: memory, MaxBuffer: memory, Float64: true,
	}}
}

func (d *device) Info() *driver.Info { return &d.info }

func (d *device) Counters() driver.Counters { return driver.Counters{} }

func (d *device) Partition(int) ([]driver.Device, error) {
	return nil, errors.New("the CPU has no sub-devices; run several ranks to share its cores")
}

func (d *device) Native() (context, device uintptr, err error) { return 0, 0, errNoHandles }

func (d *device) WrapMemory(uintptr, int) (driver.Memory, error) {
	return driver.Memory{}, errNoHandles
}

func (d *device) Alloc(n int) (driver.Memory, error) {
	if n < 1 || n > d.info.MaxBuffer {
		return driver.Memory{}, fmt.Errorf("cannot allocate %d bytes on the CPU, whose buffers have from 1 to %d bytes", n, d.info.MaxBuffer)
	}
	mem, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return driver.Memory{}, fmt.Errorf("cannot allocate %d bytes on the CPU (%w): %w", n, err, driver.ErrOutOfMemory)
	}
	return driver.Memory{Bytes: mem, Size: n}, nil
}

func (d *device) Free(m driver.Memory) { unix.Munmap(m.Bytes) }

func (d *device) AllocPinned(n int) (mem []byte, free func(), err error) {
	m, err := d.Alloc(n)
	return m.Bytes, func() { d.Free(m) }, err
}

func (d *device) NewQueue(config driver.QueueConfig) (driver.Queue, error) {
	if config.Native != 0 {
		return nil, errNoHandles
	}
	return &queue{engine: d.engine, timed: config.Timed}, nil
}

// Queue returns a queue on an engine. Having no state, it is safe for concurrent use.
func Queue(engine *cpu.Engine) driver.Queue { return &queue{engine: engine} }

type queue struct {
	engine *cpu.Engine
	timed  bool
	span   fence // of the work since the last fence
}

// do runs work, and notes when if the queue is timed.
func (q *queue) do(work func()) error {
	if q.timed && q.span.start.IsZero() {
		q.span.start = time.Now()
	}
	if work(); q.timed {
		q.span.end = time.Now()
	}
	return nil
}

func (q *queue) Wait(f driver.Fence) error {
	if _, ok := f.(fence); !ok {
		return errors.New("a queue of the CPU cannot wait for a fence of another device")
	}
	return nil
}

func (q *queue) Map(c *kernel.Call) error { return q.do(func() { q.engine.Map(c) }) }

func (q *queue) Reduce(r kernel.Reduction, axes uint64, c *kernel.Call) error {
	return q.do(func() { q.engine.Reduce(r, axes, c) })
}

func (q *queue) Copy(itemSize int, moves []kernel.Move, mems []driver.Memory) error {
	bytes := make([][]byte, len(mems))
	for i, m := range mems {
		bytes[i] = m.Bytes
	}
	return q.do(func() { q.engine.Copy(strided.NewPlan(q.engine.Level, itemSize, moves), bytes) })
}

func (q *queue) Upload(dst driver.Memory, offset int, src []byte) error {
	if err := dst.Check(offset, len(src)); err != nil {
		return err
	}
	return q.do(func() { q.engine.CopyBytes(dst.Bytes[offset:][:len(src)], src) })
}

func (q *queue) Download(dst []byte, src driver.Memory, offset int) error {
	if err := src.Check(offset, len(dst)); err != nil {
		return err
	}
	return q.do(func() { q.engine.CopyBytes(dst, src.Bytes[offset:][:len(dst)]) })
}

func (q *queue) Launch(k *driver.Source, _ int, _ []driver.Arg) error {
	return fmt.Errorf("kernel %q is in C, which the CPU cannot run; write it as a Go function, or use an OpenCL device", k.Name)
}

func (q *queue) Record() (driver.Fence, error) {
	f := q.span
	q.span = fence{}
	return f, nil
}

func (q *queue) Native() uintptr { return 0 }

func (q *queue) Close() {}

// A fence is reached from the start.
type fence struct{ start, end time.Time }

func (fence) Wait() error { return nil }

func (fence) Reached() bool { return true }

func (f fence) Times() (start, end time.Time) { return f.start, f.end }

func (fence) Release() {}
