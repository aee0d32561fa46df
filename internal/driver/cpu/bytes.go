package cpu

import "github.com/strewn-go/strewn/internal/driver/cpu/strided"

// bytesPerTask is what one thread copies between two chances for messages to move.
const bytesPerTask = 1 << 20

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
		strided.Copy(e.Level, dst[lo:hi], src[lo:hi])
	})
}
