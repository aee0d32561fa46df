package comm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
)

// onRanks runs a program on goroutine ranks, and prints what each returns, in rank order.
func onRanks(n int, program func(job *strewn.Job, s *device.Stream) (any, error)) {
	results := make([]any, n)
	err := strewn.Run(context.Background(), strewn.Config{Ranks: n}, func(job *strewn.Job) (err error) {
		results[job.Rank()], err = program(job, job.NewStream())
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	for rank, result := range results {
		fmt.Printf("rank %d: %v\n", rank, result)
	}
}

func Example() {
	err := strewn.Run(context.Background(), strewn.Config{Ranks: 4}, func(job *strewn.Job) error {
		s := job.NewStream()
		x := device.FromSlice(s, []float64{1, float64(job.Rank())})
		job.World().Allreduce(s, x, x, comm.Sum) // returns at once
		sums, err := device.Read[float64](s, x)  // waits
		if job.Rank() == 0 {
			fmt.Println(sums)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [4 6]
}

// Each rank has two cells of a line, with a ghost cell at either end.
func ExampleComm_StartSend() {
	onRanks(3, func(job *strewn.Job, s *device.Stream) (any, error) {
		world, own := job.World(), int32(10*(job.Rank()+1))
		cells := device.FromSlice(s, []int32{0, own + 1, own + 2, 0})
		left, right := job.Rank()-1, job.Rank()+1
		if left < 0 {
			left = comm.NoPeer
		}
		if right == job.Size() {
			right = comm.NoPeer
		}
		halo := []*device.Event{
			world.StartRecv(s, cells.Slice(0, 1), left),
			world.StartRecv(s, cells.Slice(3, 4), right),
			world.StartSend(s, cells.Slice(1, 2), left),
			world.StartSend(s, cells.Slice(2, 3), right),
		}
		// A kernel launched here would run while the halo travels.
		s.Wait(halo...)
		return device.Read[int32](s, cells)
	})
	// Output:
	// rank 0: [0 11 12 21]
	// rank 1: [12 21 22 31]
	// rank 2: [22 31 32 0]
}

// The root deals out the columns of a 2 x 3 matrix.
func ExampleDatatype() {
	column := comm.Element(dtype.Int32).Vector(2, 1, 3)
	columns := column.Resized(1).Contiguous(3) // each starts one element after the last

	onRanks(3, func(job *strewn.Job, s *device.Stream) (any, error) {
		var src comm.Data
		if job.Rank() == 0 {
			src = columns.Of(device.FromSlice(s, []int32{1, 2, 3, 4, 5, 6}))
		}
		mine := s.NewBuffer(dtype.Int32, 2)
		job.World().Scatter(s, mine, src, 0)
		return device.Read[int32](s, mine)
	})
	// Output:
	// rank 0: [1 4]
	// rank 1: [2 5]
	// rank 2: [3 6]
}

// A 2 x 4 matrix goes from a row on each rank to two columns on each.
func ExampleComm_Alltoallw() {
	e := comm.Element(dtype.Int32)
	sends := []comm.Datatype{e.Contiguous(2), e.Contiguous(2).At(2)}
	recvs := []comm.Datatype{e.Vector(2, 1, 2), e.Vector(2, 1, 2).At(1)} // column by column

	onRanks(2, func(job *strewn.Job, s *device.Stream) (any, error) {
		first := int32(10 * (job.Rank() + 1))
		row, columns := device.FromSlice(s, []int32{first, first + 1, first + 2, first + 3}), s.NewBuffer(dtype.Int32, 4)
		job.World().Alltoallw(s, columns, recvs, row, sends)
		return device.Read[int32](s, columns)
	})
	// Output:
	// rank 0: [10 20 11 21]
	// rank 1: [12 22 13 23]
}

// Every rank learns which has the largest error.
func ExampleLocated() {
	errs := []float64{0.2, 0.9, 0.4}
	onRanks(3, func(job *strewn.Job, s *device.Stream) (any, error) {
		owner := device.FromSlice(s, []int64{int64(job.Rank())})
		worst := comm.Located(device.FromSlice(s, []float64{errs[job.Rank()]}), owner)
		job.World().Allreduce(s, worst, worst, comm.Max)
		return device.Read[int64](s, owner)
	})
	// Output:
	// rank 0: [1]
	// rank 1: [1]
	// rank 2: [1]
}

// The ranks form a 2 x 2 grid, and gather along its rows.
func ExampleComm_Split() {
	onRanks(4, func(job *strewn.Job, s *device.Stream) (any, error) {
		row, err := job.World().Split(job.Rank()/2, 0)
		if err != nil {
			return nil, err
		}
		all := s.NewBuffer(dtype.Int64, row.Size())
		row.Allgather(s, all, device.FromSlice(s, []int64{int64(job.Rank())}))
		return device.Read[int64](s, all)
	})
	// Output:
	// rank 0: [0 1]
	// rank 1: [0 1]
	// rank 2: [2 3]
	// rank 3: [2 3]
}
