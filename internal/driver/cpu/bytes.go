package cpu

import (
	"unsafe"

	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
)

const (
	// bytesPerTask is what one thread copies between two chances for messages to move.
	bytesPerTask = 1 << 20
	// bypassBytes is the least copy that is written past the cache, which several ranks share.
	bypassBytes = 4 << 20
)

// CopyBytes copies src to dst, which is as long, and is either src itself or apart from it.
func (e *Engine) CopyBytes(dst, src []byte) {
	if len(src) <= bytesPerTask {
		copy(dst, src)
		return
	}
	if &dst[0] == &src[0] {
		return
	}
	e.For((len(src)+bytesPerTask-1)/bytesPerTask, func(i int) {
		lo, hi := i*bytesPerTask, min((i+1)*bytesPerTask, len(src))
		if len(src) < bypassBytes {
			strided.Copy(e.Level, dst[lo:hi], src[lo:hi])
			return
		}
		e.Stream(dst[lo:hi], src[lo:hi])
		e.Fence()
	})
}

// Stream is the built-in copy for slices that are apart, past the cache, which
// saves reading dst first. The goroutine must call Fence before another reads dst.
func (e *Engine) Stream(dst, src []byte) {
	if n := min(len(dst), len(src)); n > 0 {
		// Sound because both slices hold n bytes.
		loops.At(e.Level).Stream(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), n)
	}
}

// Fence orders what Stream has written before all later writes.
func (e *Engine) Fence() { loops.At(e.Level).Fence() }
