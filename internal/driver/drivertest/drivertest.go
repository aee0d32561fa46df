// Package drivertest is the conformance suite that every driver runs.
package drivertest

import (
	"math/rand/v2"
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
)

// Options fit the suite to how fast a device compiles and runs.
type Options struct {
	Elements int // the most in one array
	Launches int // in a steady loop
	Rounds   int // of random geometry for each program
	// Every tries each reduction on each dtype, and more random programs: some hundreds of kernels in place of forty.
	Every bool
	// NoSource says that the device refuses kernels in C.
	NoSource bool
	// Oclgrind allows for that simulator. Its log ignores
	// #line, and it rounds a 64-bit integer twice on the way to float32.
	Oclgrind bool
}

// Run checks d against the contract of package driver.
func Run(t *testing.T, d driver.Device, o Options) {
	for i, check := range []struct {
		name   string
		run    func(*suite)
		source bool
	}{
		{"Transfers", (*suite).transfers, false},
		{"Refusals", (*suite).refusals, false},
		{"Fences", (*suite).fences, false},
		{"Lifetimes", (*suite).lifetimes, false},
		{"Arithmetic", (*suite).arithmetic, false},
		{"Maps", (*suite).maps, false},
		{"Copies", (*suite).copies, false},
		{"Reductions", (*suite).reductions, false},
		{"ReductionGeometry", (*suite).reductionGeometry, false},
		{"Accuracy", (*suite).accuracy, false},
		{"ManyAxes", (*suite).manyAxes, false},
		{"SteadyLoop", (*suite).steadyLoop, false},
		{"Arguments", (*suite).arguments, true},
		{"BadKernels", (*suite).badKernels, true},
		{"Ring", (*suite).ring, true},
		{"Functions", (*suite).everyFunction, false},
	} {
		if !check.source || !o.NoSource {
			t.Run(check.name, func(t *testing.T) { check.run(newSuite(t, d, o, i)) })
		}
	}
}

// A suite is the state of one check.
type suite struct {
	*testing.T
	*rand.Rand
	Options
	device driver.Device
	queue  driver.Queue
}

func newSuite(t *testing.T, d driver.Device, o Options, seed int) *suite {
	s := &suite{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 4)), Options: o, device: d}
	s.queue = s.newQueue(driver.QueueConfig{})
	t.Cleanup(s.queue.Close)
	return s
}

func (s *suite) must(err error) {
	if err != nil {
		s.Helper()
		s.Fatal(err)
	}
}

func (s *suite) newQueue(config driver.QueueConfig) driver.Queue {
	q, err := s.device.NewQueue(config)
	s.must(err)
	return q
}

func (s *suite) record(q driver.Queue) driver.Fence {
	f, err := q.Record()
	s.must(err)
	return f
}

func (s *suite) finish(q driver.Queue) {
	f := s.record(q)
	s.must(f.Wait())
	f.Release()
}

// upload returns a copy of data on the device, which is freed at the end of the check.
func (s *suite) upload(data []byte) driver.Memory {
	m, err := s.device.Alloc(max(len(data), 1))
	s.must(err)
	s.Cleanup(func() { s.device.Free(m) })
	s.must(s.queue.Upload(m, 0, data))
	s.finish(s.queue)
	return m
}

func (s *suite) download(m driver.Memory, n int) []byte {
	data := make([]byte, n)
	s.must(s.queue.Download(data, m, 0))
	s.finish(s.queue)
	return data
}
