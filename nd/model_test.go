package nd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/nd"
)

// A twin is an array and a plain model of it, which every rank holds whole.
// The values are small integers, so that all arithmetic on them is exact.
type twin struct {
	*nd.Array
	data           []float64
	offset         int
	shape, strides []int
}

func size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func newTwin(a *nd.Array, shape []int, values []float64) twin {
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = size(shape[axis+1:])
	}
	return twin{a, values, 0, shape, strides}
}

// places returns where in data the elements are, in C order, when broadcast to shape.
func (w twin) places(shape []int) []int {
	places := []int{w.offset}
	for axis, n := range shape {
		stride := 0
		if own := axis + len(w.shape) - len(shape); own >= 0 && w.shape[own] > 1 {
			stride = w.strides[own]
		}
		next := make([]int, 0, n*len(places))
		for _, place := range places {
			for i := range n {
				next = append(next, place+i*stride)
			}
		}
		places = next
	}
	return places
}

func (w twin) values(shape []int) []float64 {
	values := make([]float64, size(shape))
	for i, place := range w.places(shape) {
		values[i] = w.data[place]
	}
	return values
}

// check compares each rank's own shard with the model, so that replicas count too.
func (w twin) check() error {
	if !slices.Equal(w.Shape(), w.shape) {
		return fmt.Errorf("shape %v, want %v", w.Shape(), w.shape)
	}
	got, err := nd.ShardValues[float64](w.Real().AsType(dtype.Float64))
	if err != nil {
		return err
	}
	box, shard := w.Layout().Box(w.Job().Rank()), w
	shard.shape = box.Shape()
	for axis, lo := range box.Lo {
		shard.offset += lo * w.strides[axis]
	}
	for i, want := range shard.values(shard.shape) {
		if got[i] != want {
			return fmt.Errorf("%v: element %d of box %v is %v, want %v", w.Array, i, box, got[i], want)
		}
	}
	return nil
}

// A dealer makes the same random choices on every rank.
type dealer struct {
	*rand.Rand
	job *strewn.Job
}

func newDealer(job *strewn.Job, seed uint64) dealer {
	return dealer{rand.New(rand.NewPCG(seed, uint64(job.Size()))), job}
}

// shape returns a shape of up to about so many elements.
func (d dealer) shape(elements int) []int {
	shape := make([]int, 1+d.IntN(4))
	for i, axis := range d.Perm(len(shape)) {
		if shape[axis] = 1 + d.IntN(min(elements, 40)); i == len(shape)-1 {
			shape[axis] = elements/2 + 1
		}
		if elements /= shape[axis]; d.IntN(60) == 0 {
			shape[axis] = 0
		}
		elements = max(elements, 1)
	}
	return shape
}

func (d dealer) layout(shape []int) nd.Option {
	axes := d.Perm(len(shape))
	if len(shape) == 0 || d.IntN(3) > 0 {
		return nd.SplitAlong(axes[:min(len(axes), []int{0, 1, 1, 1, 1, 2, 2, 3}[d.IntN(8)])]...)
	}
	counts, left := make([]int, d.job.Size()), shape[axes[0]]
	for i, rank := range d.Perm(len(counts)) {
		if counts[rank] = d.IntN(left + 1); i == len(counts)-1 {
			counts[rank] = left
		}
		left -= counts[rank]
	}
	return nd.SplitUnevenly(axes[0], counts...)
}

func (d dealer) order() nd.Option {
	return []nd.Option{{}, {}, nd.COrder(), nd.FortranOrder()}[d.IntN(4)]
}

// array returns an array of a shape, in some layout and order, with values from 0 to 99.
func (d dealer) array(shape []int, t dtype.DType) twin {
	values := make([]float64, size(shape))
	for i := range values {
		values[i] = float64(d.IntN(100))
	}
	return newTwin(nd.FromSlice(d.job, values, shape, d.layout(shape), d.order()).AsType(t), shape, values)
}

// viewOfShape returns a view with the given shape of a larger array, strided, reversed and transposed at random.
func (d dealer) viewOfShape(shape []int, t dtype.DType) twin {
	perm, stored := d.Perm(len(shape)), make([]int, len(shape))
	for axis, n := range shape {
		stored[perm[axis]] = n*[]int{1, 1, 1, 2}[d.IntN(4)] + []int{0, 0, 1, 2}[d.IntN(4)]
	}
	return d.part(d.array(stored, t).transpose(perm), shape)
}

// part returns a view of w with a shape that is no larger along any axis.
func (d dealer) part(w twin, shape []int) twin {
	subscript := []nd.Index{nd.Ellipsis}
	w.strides = slices.Clone(w.strides)
	for axis, n := range shape {
		if n == 0 {
			subscript = append(subscript, nd.To(0))
			continue
		}
		step := 1 + d.IntN(min(3, w.shape[axis]/n))
		first := d.IntN(w.shape[axis] - (n-1)*step)
		last := first + (n-1)*step
		slice := nd.Range(first, last+1).Step(step)
		if d.IntN(4) == 0 {
			slice = nd.Range(last, first-1-w.shape[axis]).Step(-step)
			first, step = last, -step
		}
		subscript = append(subscript, slice)
		w.offset += first * w.strides[axis]
		w.strides[axis] *= step
	}
	w.Array, w.shape = w.At(subscript...), shape
	return w
}

func (w twin) transpose(perm []int) twin {
	v := twin{Array: w.Transpose(perm...), data: w.data, offset: w.offset}
	for _, axis := range perm {
		v.shape, v.strides = append(v.shape, w.shape[axis]), append(v.strides, w.strides[axis])
	}
	return v
}
