package device_test

import (
	"fmt"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
)

func Example() {
	scale := device.NewKernel("scale", func(lo, hi int, x []float32, by float32) {
		for i := lo; i < hi; i++ {
			x[i] *= by
		}
	})
	strewn.Main(func(job *strewn.Job) error {
		work, out := job.NewStream(), job.NewStream()
		x := device.FromSlice(work, []float32{2, 4, 6})
		work.Launch(scale, x.Len(), x, 0.5)
		out.Wait(work.Record())
		values, err := device.Read[float32](out, x)
		fmt.Println(values)
		return err
	})
	// Output: [1 2 3]
}
