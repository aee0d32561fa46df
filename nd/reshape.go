package nd

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/redistribute"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/layout"
)

// Reshape returns a's elements in another shape, one of whose lengths may be -1
// for whatever is left. They are counted in C order, or in [FortranOrder].
//
// The result always behaves as a copy. But where the elements can stay on
// their ranks and in their order in memory, it shares that memory with a until
// either is written. It is replicated if a is, and else balanced.
func Reshape(a *Array, shape []int, opts ...Option) *Array {
	return reshape("nd.Reshape", a, shape, opts)
}

// Ravel is [Reshape] to one axis.
func Ravel(a *Array, opts ...Option) *Array { return reshape("nd.Ravel", a, []int{-1}, opts) }

// Reshape is the function [Reshape], in C order.
func (a *Array) Reshape(shape ...int) *Array { return Reshape(a, shape) }

// Ravel is the function [Ravel].
func (a *Array) Ravel(opts ...Option) *Array { return Ravel(a, opts...) }

// Flatten is the function [Ravel] too, whose result behaves as a copy already.
func (a *Array) Flatten(opts ...Option) *Array { return Ravel(a, opts...) }

func reshape(op string, a *Array, shape []int, opts []Option) (b *Array) {
	defer a.enter(op).leave()
	o := gather(op, orderTopic, opts)
	shape = a.completeShape(op, shape)
	if o.order != nil && o.order(2)[0] == 1 {
		slices.Reverse(shape)
		b = a.T().reshaped(op, shape).T()
	} else {
		b = a.reshaped(op, shape)
	}
	switch {
	case b.storage != a.storage:
		return b
	case 2*b.localBytes() <= a.storage.buffer.Len(): // a write would copy, and b keep alive, far more than b
		return b.copyTo(b.layout, b.order)
	}
	return b.copyOnWrite()
}

// completeShape returns a shape for a's elements with any unknown length worked out.
func (a *Array) completeShape(op string, given []int) []int {
	shape := slices.Clone(given)
	unknown := slices.IndexFunc(shape, func(n int) bool { return n < 0 })
	if unknown >= 0 {
		if shape[unknown] = 1; slices.Min(shape) < 0 {
			fault.Panicf(op, "shape %s has more than one unknown length", text.Tuple(given))
		}
	}
	_, err := layout.Balanced(shape, 1)
	fault.Check(op, err)
	known := product(shape)
	if unknown >= 0 && known > 0 {
		shape[unknown] = a.Size() / known
	}
	if product(shape) != a.Size() || unknown >= 0 && known == 0 {
		fault.Panicf(op, "an array of shape %s cannot take shape %s", text.Tuple(a.shape), text.Tuple(given))
	}
	return shape
}

// reshaped returns a's elements in another shape. That may be a view of a on some ranks and not on others.
//
// If elements must move, they pass through an array of one axis. That is a
// itself, or the result, when its shards are ranges of the elements already.
func (a *Array) reshaped(op string, shape []int) *Array {
	kept, stays := a.layout.Reshape(shape)
	if stays && (kept.IsReplicated() || isEven(kept)) {
		return a.relabel(kept)
	}
	l := spread(op, shape, replicated(nil, a.job.Size()))
	if stays && kept.Largest() <= l.Largest() {
		return a.relabel(kept)
	}
	b, line := newArray(a.job, a.dtype, l, nil), []int{a.Size()}
	from, fromRanges := a.layout.Reshape(line)
	to, toRanges := l.Reshape(line)
	switch {
	case len(shape) == 0:
		return a.copyTo(replicated(a.shape, a.job.Size()), nil).relabel(l)
	case fromRanges && toRanges:
		b.relabel(to).copyFrom(a.relabel(from))
	case fromRanges:
		b.foldFrom(a.relabel(from))
	case toRanges:
		b.relabel(to).unfoldFrom(a)
	default:
		flat := newArray(a.job, a.dtype, spread(op, line, replicated(nil, a.job.Size())), nil)
		flat.unfoldFrom(a)
		b.foldFrom(flat)
		flat.storage.consume(op)
	}
	return b
}

// flattened is reshaped to one axis, for reading only.
func (a *Array) flattened(op string) *Array {
	if len(a.shape) == 1 {
		return a
	}
	return a.reshaped(op, []int{a.Size()})
}

// relabel returns a's elements under a layout from [layout.Layout.Reshape], dense
// and in C order. It is a view if this rank's shard lies so already, and else a copy.
func (a *Array) relabel(l *layout.Layout) *Array {
	if !a.view.IsDense(a.local, nil, a.dtype.Size()) {
		a = a.copyTo(a.layout, nil)
	}
	v := a.withLayout(l)
	v.order, v.view.Strides = cOrder(l.NDim()), kernel.Dense(v.local, nil, a.dtype.Size()).Strides
	return v
}

// unfoldFrom fills a dense array of one axis with the elements of src.
func (a *Array) unfoldFrom(src *Array) {
	for _, windows := range a.foldings(src.shape, false) {
		a.moveShards(windows, src, src.shard(), cOrder(len(src.shape)))
	}
}

// foldFrom fills a with the elements of a dense array of one axis.
func (a *Array) foldFrom(flat *Array) {
	for _, windows := range flat.foldings(a.shape, true) {
		a.moveShards(a.shard(), flat, windows, a.order)
	}
}

// foldings returns the shards of a dense array of one axis as windows on another shape. A range
// of elements is up to two boxes for each axis of that, so it takes as many sets of windows.
// If they are to be a source, replicas are left out.
func (a *Array) foldings(shape []int, source bool) []redistribute.Shard {
	var sets [][]layout.Box
	var mine []layout.Box
	for rank := range a.job.Size() {
		if source && a.layout.Primary(rank) != rank {
			continue
		}
		held := a.layout.Box(rank)
		boxes := redistribute.Boxes(layout.Whole(shape), cOrder(len(shape)), held.Lo[0], held.Hi[0])
		// All ranks move their largest boxes at the same time.
		slices.SortStableFunc(boxes, func(x, y layout.Box) int { return cmp.Compare(y.Size(), x.Size()) })
		for i, box := range boxes {
			if i == len(sets) {
				sets = append(sets, noWindows(len(shape), a.job.Size()))
			}
			sets[i][rank] = box
		}
		if rank == a.job.Rank() {
			mine = boxes
		}
	}
	shards := make([]redistribute.Shard, len(sets))
	for i, boxes := range sets {
		view := kernel.Dense(shape, nil, a.dtype.Size())
		if i < len(mine) {
			view.Offset = a.view.Offset - a.layout.Box(a.job.Rank()).Lo[0]*a.dtype.Size()
			view = view.Shift(make([]int, len(shape)), mine[i].Lo)
		}
		shards[i] = redistribute.Shard{Layout: redistribute.NewWindows(shape, boxes), Buffer: a.storage.buffer, View: view}
	}
	return shards
}

// noWindows returns an empty box for each rank.
func noWindows(ndim, ranks int) []layout.Box {
	return slices.Repeat([]layout.Box{layout.Whole(make([]int, ndim))}, ranks)
}

// moveShards queues a redistribution to a shard in the storage of a, which is new, from one in that of src.
func (a *Array) moveShards(to redistribute.Shard, src *Array, from redistribute.Shard, order []int) {
	move := redistribute.Move{DType: a.dtype, Device: a.device(), Order: order, Dst: to, Src: from}
	a.team().Submit(a.team().Mover().Copy(move), a.accessFrom(src))
}

// accessFrom returns the access of a step that writes a and reads src.
func (a *Array) accessFrom(src *Array) sched.Access {
	return sched.Access{Reads: []*sched.Tracker{src.storage.read()}, Writes: []*sched.Tracker{a.storage.write()}}
}
