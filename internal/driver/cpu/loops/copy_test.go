//go:build unix

package loops

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// fenced returns memory between two pages that fault, as some copies read ahead.
func fenced(t *testing.T, n int) []byte {
	page := os.Getpagesize()
	mem := must(unix.Mmap(-1, 0, n+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE))
	t.Cleanup(func() { _ = unix.Munmap(mem) })
	if err := unix.Mprotect(mem[page:][:n], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return mem[page:][:n]
}

func TestCopyStaysWithinItsGrids(t *testing.T) {
	rng, source := rand.New(rand.NewPCG(5, 6)), fenced(t, 1<<20)
	copy(source, randomBits(rng, dtype.Uint8, len(source)))
	for range 6000 {
		size := 1 << rng.IntN(5)
		shape := []int{1 + rng.IntN(70), 1 + rng.IntN([]int{4, 70}[rng.IntN(2)])}
		view := func(broadcast bool) (v kernel.View, bytes int) {
			fast := min(rng.IntN(4), 1)
			v.Strides = make([]int, 2)
			v.Strides[fast] = size * max(rng.IntN(6)-2, 1)
			v.Strides[1-fast] = v.Strides[fast]*shape[fast] + size*rng.IntN(2)
			for axis := range v.Strides {
				if n := rng.IntN(8); n == 0 {
					v.Strides[axis] *= -1
				} else if n == 1 && broadcast {
					v.Strides[axis] = 0
				}
			}
			lo, hi := v.Span(shape, size)
			v.Offset = -lo
			return v, hi - lo
		}
		to, dstBytes := view(false)
		from, srcBytes := view(true)
		src := source[rng.IntN(2)*(len(source)-srcBytes):]
		want := make([]byte, dstBytes+vectorBytes)
		for row := range shape[0] {
			for col := range shape[1] {
				at := func(v kernel.View) int { return v.Offset + row*v.Strides[0] + col*v.Strides[1] }
				copy(want[at(to):], src[at(from):][:size])
			}
		}
		grid := func(mem []byte, v kernel.View) Grid {
			return Grid{unsafe.Pointer(&mem[v.Offset]), v.Strides[0], v.Strides[1]}
		}
		for _, level := range isa.Supported() {
			got := make([]byte, len(want))
			if At(level).Copy(size, grid(got, to), grid(src, from), shape[0], shape[1]); !bytes.Equal(got, want) {
				t.Fatalf("%v: %v elements of %d bytes are copied wrongly from %v to %v", level, shape, size, from, to)
			}
		}
	}
}

func TestFoldReadsOnlyItsRows(t *testing.T) {
	source, out := fenced(t, 1<<16), make([]byte, 1<<16)
	for i := range kernel.Elements[int16](source) {
		kernel.Elements[int16](source)[i] = 1
	}
	for cols := 1; cols <= 40; cols++ {
		for rows := 60; rows < 100; rows++ {
			src := unsafe.Pointer(&source[len(source)-2*rows*cols])
			At(isa.Best()).Fold(kernel.Sum, dtype.Int16, unsafe.Pointer(&out[0]), src, unsafe.Pointer(&out[1024]), rows, cols)
			if got := kernel.Elements[int16](out)[rows-1]; int(got) != cols {
				t.Fatalf("the last of %d rows of %d ones sums to %d", rows, cols, got)
			}
		}
	}
}

func TestStreamAtEveryAlignment(t *testing.T) {
	src := randomBits(rand.New(rand.NewPCG(7, 8)), dtype.Uint8, 300)
	for _, level := range isa.Supported() {
		for offset := range lineBytes {
			for _, n := range []int{1, 63, 64, 128, 300} {
				got, want := make([]byte, 512), make([]byte, 512)
				copy(want[offset:], src[:n])
				At(level).Stream(unsafe.Pointer(&got[offset]), unsafe.Pointer(&src[0]), n)
				if At(level).Fence(); !bytes.Equal(got, want) {
					t.Fatalf("%v: %d bytes at offset %d are wrong", level, n, offset)
				}
			}
		}
	}
}
