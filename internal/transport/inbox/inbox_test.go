package inbox

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	"github.com/strewn-go/strewn/internal/transport"
)

func TestRingRefusesWhenFull(t *testing.T) {
	r := New(make([]byte, Size), nil)
	for i := range Cells {
		if !r.Put(0, nil, nil) {
			t.Fatalf("full after %d frames", i)
		}
	}
	if r.Put(0, nil, nil) {
		t.Fatal("a frame overwrote an unread one")
	}
	r.Take(func(int, []byte) {})
	if r.Put(0, nil, make([]byte, spillSize+1)) || !r.Put(0, nil, make([]byte, spillSize)) {
		t.Error("there should be room for one cell")
	}
}

func TestRingKeepsEachWritersOrder(t *testing.T) {
	const writers, frames = 3, 3000 // many laps
	frame := func(writer, i int) []byte {
		sizes := []int{0, 1, maxInline, maxInline + 1, spillSize + 1, transport.MaxFrame, 40}
		return bytes.Repeat([]byte{byte(i*writers + writer)}, sizes[i%len(sizes)])
	}
	r := New(make([]byte, Size), nil)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range frames {
				for f := frame(w, i); !r.Put(w, f[:len(f)/3], f[len(f)/3:]); {
					runtime.Gosched()
				}
			}
		})
	}
	var next [writers]int
	wrong := 0
	for range writers * frames {
		for !r.Take(func(w int, got []byte) {
			if !bytes.Equal(got, frame(w, next[w])) {
				wrong++
			}
			next[w]++
		}) {
			runtime.Gosched()
		}
	}
	if wg.Wait(); wrong > 0 || r.Ready() {
		t.Errorf("%d wrong frames; more are ready: %v", wrong, r.Ready())
	}
}
