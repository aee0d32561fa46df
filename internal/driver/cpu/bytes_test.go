package cpu

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
)

func TestCopyBytes(t *testing.T) {
	src := make([]byte, bypassBytes+99)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for _, level := range []isa.Level{isa.Portable, isa.Best()} {
		for _, n := range []int{0, 5, bytesPerTask + 1, bypassBytes + 77} {
			got, want := make([]byte, n+6), make([]byte, n+6)
			copy(want[3:], src[1:1+n])
			if (&Engine{Level: level, Threads: 2}).CopyBytes(got[3:3+n], src[1:1+n]); !bytes.Equal(got, want) {
				t.Errorf("%d bytes at level %v were copied wrongly", n, level)
			}
		}
	}
}
