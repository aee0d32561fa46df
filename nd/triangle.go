package nd

import (
	"cmp"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
)

// Eye returns a matrix of zeros with ones on a diagonal: the main one if k is
// zero, and one above it if k is positive. It takes the options of [Empty].
func Eye(job *strewn.Job, rows, columns, k int, opts ...Option) *Array {
	const op = "nd.Eye"
	defer leave(enter(op, job))
	o := gather(op, layoutTopic|orderTopic|dtypeTopic, opts)
	a := create(op, job, cmp.Or(o.dtype, dtype.Float64), []int{rows, columns}, o).fill(kernel.Scalar{})
	lo := a.layout.Box(job.Rank()).Lo
	k = min(max(k, -rows), columns) + lo[0] - lo[1] // within the shard
	row, column, strides := max(-k, 0), max(k, 0), a.view.Strides
	if n := min(a.local[0]-row, a.local[1]-column); n > 0 {
		diagonal, e := *a, new(expression)
		diagonal.local = []int{n}
		diagonal.view = kernel.View{Offset: row*strides[0] + column*strides[1], Strides: []int{strides[0] + strides[1]}}
		e.constant(a.dtype, kernel.Int(a.dtype, 1))
		diagonal.overwrite(e)
	}
	return a
}

// Tril returns a copy of a with zeros above the diagonal k of its last two axes,
// counted as by [Eye]. A vector stands for the square matrix whose rows it is.
func Tril(a *Array, k int) *Array { return triangle("nd.Tril", kernel.LessEqual, a, k) }

// Triu is [Tril] with the zeros below the diagonal.
func Triu(a *Array, k int) *Array { return triangle("nd.Triu", kernel.GreaterEqual, a, k) }

func triangle(op string, keeps kernel.Func, a *Array, k int) *Array {
	defer a.enter(op).leave()
	f := &formula{op: op}
	f.where(f.call(keeps, f.call(kernel.Subtract, f.input(2, dtype.Int64), f.input(1, dtype.Int64)), k), a, false)
	switch len(a.shape) {
	case 0:
		fault.Panicf(op, "an array of no axes has no diagonals")
	case 1:
		f.shape = []int{a.shape[0], a.shape[0]}
	}
	result := f.newResult(op, a.dtype)
	return result.define(f.lower(func(e *expression, input int) value {
		if input == 0 {
			return e.load(a, result)
		}
		axis, view := len(f.shape)-3+input, kernel.View{Strides: make([]int, len(f.shape))}
		view.Strides[axis] = dtype.Int64.Size()
		return e.read(result.counter(result.layout.Box(a.job.Rank()).Lo[axis], 1, result.local[axis]).input(view))
	}))
}
