//go:build linux

package mpi

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/transport"
)

func emptyRing(t *testing.T) *ring {
	s, err := memory.NewSegment(ringSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	if err := s.Allocate(ringSize); err != nil {
		t.Fatal(err)
	}
	return newRing(s)
}

func TestRingRefusesWhenFull(t *testing.T) {
	r := emptyRing(t)
	for i := range numCells {
		if !r.put(0, nil, nil) {
			t.Fatalf("full after %d frames", i)
		}
	}
	if r.put(0, nil, nil) {
		t.Fatal("a frame overwrote an unread one")
	}
	r.take(func(int, []byte) {})
	if r.put(0, nil, make([]byte, spillSize+1)) || !r.put(0, nil, make([]byte, spillSize)) {
		t.Error("there should be room for one cell")
	}
}

func TestRingKeepsEachWritersOrder(t *testing.T) {
	const writers, frames = 3, 3000 // many laps
	frame := func(writer, i int) []byte {
		sizes := []int{0, 1, maxInline, maxInline + 1, spillSize + 1, transport.MaxFrame, 40}
		return bytes.Repeat([]byte{byte(i*writers + writer)}, sizes[i%len(sizes)])
	}
	r := emptyRing(t)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range frames {
				for f := frame(w, i); !r.put(w, f[:len(f)/3], f[len(f)/3:]); {
					runtime.Gosched()
				}
			}
		})
	}
	var next [writers]int
	wrong := 0
	for range writers * frames {
		for !r.take(func(w int, got []byte) {
			if !bytes.Equal(got, frame(w, next[w])) {
				wrong++
			}
			next[w]++
		}) {
			runtime.Gosched()
		}
	}
	if wg.Wait(); wrong > 0 || r.ready() {
		t.Errorf("%d wrong frames; more are ready: %v", wrong, r.ready())
	}
}
