package device

import "github.com/strewn-go/strewn/internal/handle"

// A Kernel is a user's function over a range of indices: in Go for the CPU, in
// C for other devices, or both. It is immutable, and may be shared by streams and ranks.
type Kernel handle.Kernel

func (k *Kernel) inner() *handle.Kernel { return (*handle.Kernel)(k) }

// NewKernel returns the kernel that calls fn on all of a rank's cores, and goes by name in traces and errors.
//
// Fn's first two parameters are ints: it must do the indices from the first up
// to the second. The rest take the arguments of [Stream.Launch]. It may return an error.
//
//	scale := device.NewKernel("scale", func(lo, hi int, x []float32, by float32) {
//		for i := lo; i < hi; i++ {
//			x[i] *= by
//		}
//	})
func NewKernel(name string, fn any) *Kernel {
	return (*Kernel)(handle.NewKernel(name).WithFunc("device.NewKernel", fn))
}

// NewCKernel returns the kernel whose C source defines a function called name,
// which a device calls once for each index i below n:
//
//	scale := device.NewCKernel("scale", `
//		DEVICE void scale(long i, long n, GLOBAL float *x, float by) { x[i] *= by; }`)
//
// A buffer's parameter is marked GLOBAL, and a struct's is PARAMS Type *p, with
// Type defined in the source to match the Go struct. The source is compiled
// when a launch first starts; if that fails, the stream's error holds the compiler's log.
func NewCKernel(name, source string) *Kernel {
	return (*Kernel)(handle.NewKernel(name).WithSource("device.NewCKernel", source))
}

// WithC returns a kernel that also has C source, as for [NewCKernel], and so runs on every device.
func (k *Kernel) WithC(source string) *Kernel {
	return (*Kernel)(k.inner().WithSource("device.Kernel.WithC", source))
}

// WithGrain returns a kernel whose Go function does n indices in each call, from
// a multiple of n on, in place of 32,768. Messages move between calls, so one should
// take some tens of microseconds: choose a smaller grain if an index is much work.
func (k *Kernel) WithGrain(n int) *Kernel {
	return (*Kernel)(k.inner().WithGrain("device.Kernel.WithGrain", n))
}

// Launch queues a kernel for the indices from 0 up to n, on the stream's device.
//
// A *Buffer, which must be on that device, goes to a parameter that is a slice
// or GLOBAL pointer of its element type. The kernel must not keep it. An int or
// float64 goes to any numeric parameter that can hold it. Other arguments must
// have their parameter's type, and are copied now: a slice with its elements,
// and anything else as by assignment. C takes no slices, but structs of any size.
func (s *Stream) Launch(k *Kernel, n int, args ...any) {
	const op = "device.Stream.Launch"
	inner := append(make([]any, 0, 8), args...)
	for i, arg := range args {
		if b, ok := arg.(*Buffer); ok {
			inner[i] = b.inner()
		}
	}
	q := s.inner().Open(op)
	q.Enqueue(k.inner().Work(op, q.Device(), s.inner().Engine(), n, inner))
}
