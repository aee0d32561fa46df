package comm_test

import (
	"fmt"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
)

// benchmark times an operation with a Sync after each call, on two goroutine
// ranks. Allocations are those of both. Its buffers have blocks times each size.
func benchmark(b *testing.B, sizes []int, blocks int, call func(r *rank, dst, src *device.Buffer)) {
	for _, bytes := range sizes {
		b.Run(fmt.Sprintf("%dB", bytes), func(b *testing.B) {
			b.ReportAllocs()
			run(b, strewn.Config{Ranks: 2}, func(r *rank) {
				zeros := make([]float32, blocks*bytes/4)
				dst, src := device.FromSlice(r.s, zeros), device.FromSlice(r.s, zeros)
				for i := range b.N + 1 {
					if i == 1 && r.id == 0 {
						b.ResetTimer()
					}
					call(r, dst, src)
					if err := r.s.Sync(); err != nil {
						panic(err)
					}
				}
				if r.id == 0 {
					b.StopTimer()
				}
				dst.Free()
				src.Free()
			})
		})
	}
}

func BenchmarkBarrier(b *testing.B) {
	benchmark(b, []int{0}, 1, func(r *rank, _, _ *device.Buffer) { r.c.Barrier(r.s) })
}

func BenchmarkPingPong(b *testing.B) {
	benchmark(b, []int{8, 4 << 20}, 1, func(r *rank, dst, src *device.Buffer) {
		if r.id == 0 {
			r.c.Send(r.s, src, 1)
			r.c.Recv(r.s, dst, 1)
		} else {
			r.c.Recv(r.s, dst, 0)
			r.c.Send(r.s, src, 0)
		}
	})
}

func BenchmarkAllreduce(b *testing.B) {
	benchmark(b, []int{8, 4 << 10, 64 << 10, 1 << 20, 16 << 20}, 1, func(r *rank, dst, src *device.Buffer) {
		r.c.Allreduce(r.s, dst, src, comm.Sum)
	})
}

func BenchmarkAllreduceInPlace(b *testing.B) {
	benchmark(b, []int{8, 4 << 10, 64 << 10, 1 << 20, 16 << 20}, 1, func(r *rank, dst, _ *device.Buffer) {
		r.c.Allreduce(r.s, dst, dst, comm.Sum)
	})
}

func BenchmarkAlltoall(b *testing.B) {
	benchmark(b, []int{8, 64 << 10, 4 << 20}, 2, func(r *rank, dst, src *device.Buffer) { r.c.Alltoall(r.s, dst, src) })
}
