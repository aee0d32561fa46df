package nd

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/layout"
)

// Sum adds up the elements. It takes [Axis], [KeepDims] and [As]. Bools and
// small integers are added as 64-bit ones. Floats are added pairwise, so the error stays small.
func Sum(a *Array, opts ...Option) *Array {
	const op = "nd.Sum"
	defer a.enter(op).leave()
	r := newReducer(op, a, dtypeTopic, opts)
	t := a.dtype
	if t.Kind() == dtype.Unsigned {
		t = dtype.Uint64
	} else if !t.IsInexact() {
		t = dtype.Int64
	}
	t = cmp.Or(r.dtype, t)
	sum := r.reduce(kernel.Sum, t)
	if sum.dtype != t {
		return sum.asType(t)
	}
	return sum
}

// Mean returns the average, which is NaN for no elements. It takes [Axis],
// [KeepDims] and [As]. The mean of bools or integers is a float64.
func Mean(a *Array, opts ...Option) *Array {
	const op = "nd.Mean"
	defer a.enter(op).leave()
	r := newReducer(op, a, dtypeTopic, opts)
	t := a.dtype
	if !t.IsInexact() {
		t = dtype.Float64
	}
	t = cmp.Or(r.dtype, t)
	sum := r.reduce(kernel.Sum, t)

	e, wide := new(expression), dtype.Promote(t, dtype.Float64) // which holds the count exactly
	if !a.job.Device().HasFloat64() {
		wide = dtype.Promote(t, dtype.Float32)
	}
	total := e.cast(e.load(sum, sum), wide)
	count := e.constant(wide, kernel.Int(wide, int64(r.count)))
	e.cast(e.add(kernel.Instr{Func: kernel.Divide, Type: wide, Args: [3]uint8{total, count}}), t)
	return sum.like(t).define(e)
}

// Min returns the least element, or NaN if there is one. It takes [Axis] and
// [KeepDims]. There must be something to reduce.
func Min(a *Array, opts ...Option) *Array { return extreme("nd.Min", kernel.Min, a, opts) }

// Max returns the greatest element, like [Min].
func Max(a *Array, opts ...Option) *Array { return extreme("nd.Max", kernel.Max, a, opts) }

func extreme(op string, how kernel.Reduction, a *Array, opts []Option) *Array {
	defer a.enter(op).leave()
	r := newReducer(op, a, 0, opts)
	if r.count == 0 {
		fault.Panicf(op, "there is nothing to take the %v of along axes %s of shape %s", how, text.Tuple(r.axes), text.Tuple(a.shape))
	}
	return r.reduce(how, a.dtype)
}

// Sum is the function [Sum].
func (a *Array) Sum(opts ...Option) *Array { return Sum(a, opts...) }

// Mean is the function [Mean].
func (a *Array) Mean(opts ...Option) *Array { return Mean(a, opts...) }

// Min is the function [Min].
func (a *Array) Min(opts ...Option) *Array { return Min(a, opts...) }

// Max is the function [Max].
func (a *Array) Max(opts ...Option) *Array { return Max(a, opts...) }

// A reducer is an array and the checked options of a reduction.
type reducer struct {
	*Array
	dtype dtype.DType // asked for, if any
	axes  []int
	mask  uint64 // of axes
	kept  []int  // the axes of the result
	count int    // elements that go into each of the result's
}

func newReducer(op string, a *Array, more topic, opts []Option) reducer {
	o := gather(op, axisTopic|keepDimsTopic|more, opts)
	r := reducer{Array: a, dtype: o.dtype, axes: cOrder(len(a.shape)), count: 1}
	// NumPy lets all but the mean name the one axis that an array of none would have.
	lone := len(a.shape) == 0 && op != "nd.Mean" && len(o.axes) == 1 && (o.axes[0] == 0 || o.axes[0] == -1)
	if o.axes != nil && !lone {
		var err error
		r.axes, err = layout.Axes(len(a.shape), o.axes...)
		fault.Check(op, err)
	}
	for axis, n := range a.shape {
		reduced := slices.Contains(r.axes, axis)
		if reduced {
			r.mask |= 1 << axis
			r.count *= n
		}
		if !reduced || o.keepDims {
			r.kept = append(r.kept, axis)
		}
	}
	return r
}

// reduce casts the elements to t and reduces them. A sum of float16 is made, and returned, in float32.
//
// Each rank reduces its own shard, with any deferred work fused in. If that
// leaves partial results, those for the same box are then combined.
func (r *reducer) reduce(how kernel.Reduction, t dtype.DType) *Array {
	a, e := r.Array, new(expression)
	l, partial := r.resultLayout()
	if how == kernel.Sum && t.IsInexact() && !partial && !a.device().IsCPU() && hasReplicas(l) {
		// A device's sum rounds by what is fused into it, and one rank alone may have read its replica already.
		a.storage.read()
	}
	v := e.cast(e.load(a, a), t)
	if how == kernel.Sum && t == dtype.Float16 {
		t = dtype.Float32
		e.cast(v, t)
	}
	result, rank := newArray(a.job, t, l, a.order), a.job.Rank()

	if product(a.local) == 0 || partial && a.layout.Primary(rank) != rank {
		result.fill(how.Identity(t)).storage.read() // a replica's elements count once, on its primary
	} else {
		mask := r.mask
		call := kernel.Call{Shape: a.local, Out: kernel.Operand{View: result.view}, Order: a.order}
		work := e.work(how.String(), a.device(), call, result.storage.buffer, func(q driver.Queue, c *kernel.Call) error { return q.Reduce(how, mask, c) })
		a.team().Submit(work, e.access(result.storage))
	}
	if partial {
		result = result.viaHost("a reduction", func(host *Array) { host.combine(how) })
	}
	return result.rearrange(r.kept)
}

func hasReplicas(l *layout.Layout) bool {
	for rank := range l.Ranks() {
		if l.Primary(rank) != rank && !l.Box(rank).Empty() {
			return true
		}
	}
	return false
}

// resultLayout returns the layout of the result with the reduced axes kept, and whether ranks have only part of its values.
func (r *reducer) resultLayout() (l *layout.Layout, partial bool) {
	shape := slices.Clone(r.shape)
	for _, axis := range r.axes {
		shape[axis] = 1
	}
	split := r.layout.SplitAxes()
	remain := slices.DeleteFunc(slices.Clone(split), func(axis int) bool { return slices.Contains(r.axes, axis) })
	partial = len(remain) < len(split) || len(r.kept) == 0 && !r.layout.IsReplicated()
	if partial && len(remain) == 0 {
		return replicated(shape, r.job.Size()), true
	}
	l, err := r.layout.Project(shape)
	if err != nil {
		panic(err) // the shape is no larger than an array's
	}
	return l, partial
}

// combine queues the reduction of a's replicas, which are dense and differ so far, into each other.
func (a *Array) combine(how kernel.Reduction) {
	var peers []int
	for rank := range a.job.Size() {
		if a.layout.Primary(rank) == a.layout.Primary(a.job.Rank()) {
			peers = append(peers, rank)
		}
	}
	t, buffer := a.dtype, a.storage.buffer
	sig := exchange.Signature{Name: "array reduction", DType: t, Op: how, Count: int64(a.Size()), Digest: exchange.Digest(a.layout.Digest(), a.order...)}
	work := a.team().Group().Collective(sig, []*memory.Buffer{buffer}, func(c *exchange.Call) {
		c.Narrow(peers)
		collective.Allreduce(c, how, t, buffer.Bytes(), buffer.Bytes())
	})
	a.team().Submit(work, sched.Access{Writes: []*sched.Tracker{a.storage.write()}})
}
