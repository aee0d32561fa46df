// Cg solves Poisson's equation on a square by conjugate gradients, on the
// layer below arrays: streams, buffers and messages.
//
// Each rank holds a band of rows. While the rows at its edges travel to its
// neighbours, it applies the stencil to the rows that do not need theirs. The
// scalars of the method stay in buffers, so the host queues many iterations
// ahead, and waits only to see whether it may stop.
//
//	STREWN_RANKS=4 go run ./examples/cg
//	STREWN_RANKS=4 STREWN_DEVICE=opencl go run ./examples/cg
package main

import (
	"fmt"
	"math"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/layout"
)

const (
	side       = 128 // unknowns along each edge; beyond them the solution is zero
	tolerance  = 1e-10
	checkEvery = 20 // iterations
)

// A solver is one rank's band.
type solver struct {
	world        *comm.Comm
	s            *device.Stream
	rows         int
	above, below int // ranks
	dots         *device.Buffer
}

// apply sets q to the Laplacian of p, whose first and last rows it fetches from the neighbours.
func (v *solver) apply(q, p *device.Buffer) {
	row := func(i int) *device.Buffer { return p.Slice(i*side, (i+1)*side) }
	halo := []*device.Event{
		v.world.StartRecv(v.s, row(0), v.above), v.world.StartRecv(v.s, row(v.rows+1), v.below),
		v.world.StartSend(v.s, row(1), v.above), v.world.StartSend(v.s, row(v.rows), v.below),
	}
	v.s.Launch(stencil, max(v.rows-2, 0), q, p, 1)
	v.s.Wait(halo...)
	v.s.Launch(stencil, 1, q, p, 0)
	v.s.Launch(stencil, 1, q, p, v.rows-1)
}

// dot sets sum to the product of a and b over all ranks. Every rank gets the same bits, so all stop together.
func (v *solver) dot(sum, a, b *device.Buffer) {
	v.s.Launch(rowDots, v.rows, v.dots, a, b)
	v.s.Launch(total, 1, sum, v.dots, v.rows)
	v.world.Allreduce(v.s, sum, sum, comm.Sum)
}

// solve returns x for which the Laplacian is r, which it spoils, and the iterations that it took.
func (v *solver) solve(r *device.Buffer) (x *device.Buffer, iterations int, err error) {
	s, n := v.s, r.Len()
	x, padded := device.FromSlice(s, make([]float64, n)), device.FromSlice(s, make([]float64, n+2*side))
	p, q := padded.Slice(side, side+n), s.NewBuffer(dtype.Float64, n)
	rr, rrBefore, pq := s.NewBuffer(dtype.Float64, 1), s.NewBuffer(dtype.Float64, 1), s.NewBuffer(dtype.Float64, 1)
	s.Copy(p, r)
	v.dot(rr, r, r)
	for iterations = 1; iterations <= side*side; iterations++ {
		v.apply(q, padded)
		v.dot(pq, p, q)
		s.Launch(advance, v.rows, x, r, p, q, rr, pq)
		rr, rrBefore = rrBefore, rr
		v.dot(rr, r, r)
		s.Launch(turn, v.rows, p, r, rr, rrBefore)
		if iterations%checkEvery == 0 {
			if norm, err := device.Read[float64](s, rr); err != nil || math.Sqrt(norm[0]) < tolerance {
				return x, iterations, err
			}
		}
	}
	return nil, 0, fmt.Errorf("no convergence in %d iterations", side*side)
}

// exact is the solution that the right-hand side is made from.
func exact(row, column int) float64 {
	if min(row, column) < 0 || max(row, column) >= side {
		return 0
	}
	return math.Sin(float64(row*column)/500) + float64(row)/side
}

func run(job *strewn.Job) error {
	if job.Size() > side {
		return fmt.Errorf("%d ranks are too many for %d rows", job.Size(), side)
	}
	first, end := layout.Share(side, job.Size(), job.Rank())
	v := &solver{world: job.World(), s: job.NewStream(), rows: end - first, above: comm.NoPeer, below: comm.NoPeer}
	if first > 0 {
		v.above = job.Rank() - 1
	}
	if end < side {
		v.below = job.Rank() + 1
	}
	v.dots = v.s.NewBuffer(dtype.Float64, v.rows)

	b := make([]float64, v.rows*side)
	for i := range b {
		r, c := first+i/side, i%side
		b[i] = 4*exact(r, c) - exact(r-1, c) - exact(r+1, c) - exact(r, c-1) - exact(r, c+1)
	}
	x, iterations, err := v.solve(device.FromSlice(v.s, b))
	if err != nil {
		return err
	}
	solution, err := device.Read[float64](v.s, x)
	if err != nil {
		return err
	}
	worst := 0.0
	for i, value := range solution {
		worst = max(worst, math.Abs(value-exact(first+i/side, i%side)))
	}
	errors := device.FromSlice(v.s, []float64{worst})
	v.world.Allreduce(v.s, errors, errors, comm.Max)
	largest, err := device.Read[float64](v.s, errors)
	if err == nil && job.Rank() == 0 {
		fmt.Printf("%d iterations; the largest error is below 1e-8: %v\n", iterations, largest[0] < 1e-8)
	}
	return err
}

func main() { strewn.Main(run) }
