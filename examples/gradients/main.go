// Gradients fits a model by data-parallel gradient descent, and averages the
// gradients as training frameworks do: in buckets, each on its way while the next is computed.
//
// Each rank has its own measurement of the weights, and its loss is the squared
// distance from that. So the weights must converge on the mean of the measurements.
//
//	STREWN_RANKS=4 STREWN_TRACE=trace.json go run ./examples/gradients
//	STREWN_RANKS=4 STREWN_DEVICE=opencl go run ./examples/gradients
package main

import (
	"fmt"
	"math"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
)

const (
	buckets    = 8
	bucketSize = 1 << 16
	steps      = 30
	rate       = 0.25
)

// The Go of a kernel runs on the CPU, and its C on other devices.
var (
	gradient = device.NewKernel("gradient", func(lo, hi int, g, weights, measured []float32, share float32) {
		for i := lo; i < hi; i++ {
			g[i] = 2 * (weights[i] - measured[i]) * share
		}
	}).WithC(`
		DEVICE void gradient(long i, long n, GLOBAL float *g, GLOBAL float *weights, GLOBAL float *measured, float share) {
			g[i] = 2 * (weights[i] - measured[i]) * share;
		}`)

	descend = device.NewKernel("descend", func(lo, hi int, weights, g []float32, by float32) {
		for i := lo; i < hi; i++ {
			weights[i] -= by * g[i]
		}
	}).WithC(`
		DEVICE void descend(long i, long n, GLOBAL float *weights, GLOBAL float *g, float by) {
			weights[i] -= by * g[i];
		}`)
)

// truth is the mean of the ranks' measurements of a weight.
func truth(i int) float64 { return math.Sin(float64(i)) }

func run(job *strewn.Job) error {
	work, net := job.NewStream(), job.NewStream()
	values, bias := make([]float32, buckets*bucketSize), float64(job.Rank())-float64(job.Size()-1)/2
	weights, g := device.FromSlice(work, values), work.NewBuffer(dtype.Float32, len(values))
	for i := range values {
		values[i] = float32(truth(i) + bias)
	}
	measured := device.FromSlice(work, values)
	bucket := func(b *device.Buffer, i int) *device.Buffer { return b.Slice(i*bucketSize, (i+1)*bucketSize) }

	// The host queues all the steps without waiting for any.
	for range steps {
		var averaged [buckets]*device.Event
		for i := range buckets {
			work.Launch(gradient, bucketSize, bucket(g, i), bucket(weights, i), bucket(measured, i), 1/float64(job.Size()))
			net.Wait(work.Record())
			job.World().Allreduce(net, bucket(g, i), bucket(g, i), comm.Sum) // overlaps the next Launch
			averaged[i] = net.Record()
		}
		for i := range buckets {
			work.Wait(averaged[i])
			work.Launch(descend, bucketSize, bucket(weights, i), bucket(g, i), rate)
		}
	}

	fitted, err := device.Read[float32](work, weights)
	worst := 0.0
	for i, w := range fitted {
		worst = max(worst, math.Abs(float64(w)-truth(i)))
	}
	if err == nil && job.Rank() == 0 {
		fmt.Printf("after %d steps, the largest error is below 1e-4: %v\n", steps, worst < 1e-4)
	}
	return err
}

func main() { strewn.Main(run) }
