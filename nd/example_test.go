package nd_test

import (
	"context"
	"fmt"
	"log"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/nd"
)

func Example() {
	err := strewn.Run(context.Background(), strewn.Config{Ranks: 2}, func(job *strewn.Job) error {
		t := nd.FromSlice(job, []float64{1, 10, 2, 20, 6, 60}, []int{3, 2})
		anomaly := t.Sub(t.Mean(nd.Axis(0))).Resplit(1) // queued; returns at once
		values, err := nd.Values[float64](anomaly)
		if job.Rank() == 0 {
			fmt.Println(anomaly)
			fmt.Println(values)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// float64 (3, 2) split along axis 1 over 2 ranks
	// [-2 -20 -1 -10 3 30]
}

func ExampleArray_Set() {
	strewn.Main(func(job *strewn.Job) error {
		a := nd.Zeros(job, []int{2, 4})
		a.Set(7, 0, nd.All().Step(2))         // a[0, ::2] = 7
		a.Set(a.At(0, nd.All().Step(-1)), -1) // a[-1] = a[0, ::-1]
		values, err := nd.Values[float64](a)
		fmt.Println(values)
		return err
	})
	// Output: [7 0 7 0 0 7 0 7]
}

func ExampleTry() {
	strewn.Main(func(job *strewn.Job) error {
		a, b := nd.Ones(job, []int{7, 5}), nd.Ones(job, []int{7, 4})
		fmt.Println(nd.Try(func() { a.Add(b) }))
		return nil
	})
	// Output: nd.Add: shapes (7, 5) and (7, 4) do not broadcast
}
