package nd

import (
	"cmp"
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/text"
)

// Concatenate joins arrays along axis 0, or the one that [Axis] names. Their other lengths must agree.
// The result has the dtype that holds them all, or that of [As]. It is replicated if they all are, and else balanced.
func Concatenate(arrays []*Array, opts ...Option) *Array {
	const op = "nd.Concatenate"
	lead, o := leader(op, arrays), gather(op, axisTopic|dtypeTopic, opts)
	defer lead.enter(op).leave()
	axis, _ := o.chosenAxis(op, len(arrays[0].shape))
	return concatenate(op, arrays, axis, o.dtype)
}

// Stack joins arrays of one shape along a new axis, which is the first unless [Axis] gives its place. It takes [As] too.
func Stack(arrays []*Array, opts ...Option) *Array {
	const op = "nd.Stack"
	lead, o := leader(op, arrays), gather(op, axisTopic|dtypeTopic, opts)
	defer lead.enter(op).leave()
	axis, _ := o.chosenAxis(op, len(arrays[0].shape)+1)
	layers := make([]*Array, len(arrays))
	for i, a := range arrays {
		if !slices.Equal(a.shape, arrays[0].shape) {
			fault.Panicf(op, "array %d has shape %s, but the first has %s", i, text.Tuple(a.shape), text.Tuple(arrays[0].shape))
		}
		layers[i] = a.expandDims(op, axis)
	}
	return concatenate(op, layers, axis, o.dtype)
}

// VStack joins arrays along axis 0, with vectors as rows. It takes [As].
func VStack(arrays []*Array, opts ...Option) *Array {
	return stackAs("nd.VStack", arrays, 0, opts, AtLeast2D)
}

// HStack joins arrays along axis 1, or vectors end to end. It takes [As].
func HStack(arrays []*Array, opts ...Option) *Array {
	return stackAs("nd.HStack", arrays, 1, opts, AtLeast1D)
}

// DStack joins arrays along axis 2, each as [AtLeast3D] gives it. It takes [As].
func DStack(arrays []*Array, opts ...Option) *Array {
	return stackAs("nd.DStack", arrays, 2, opts, AtLeast3D)
}

// ColumnStack joins arrays along axis 1, with vectors as columns. It takes [As].
func ColumnStack(arrays []*Array, opts ...Option) *Array {
	return stackAs("nd.ColumnStack", arrays, 1, opts, func(a *Array) *Array {
		if len(a.shape) < 2 {
			return AtLeast2D(a).T()
		}
		return a
	})
}

// stackAs joins a view of each array along an axis, or along the last if the first view has too few.
func stackAs(op string, arrays []*Array, axis int, opts []Option, view func(*Array) *Array) *Array {
	defer leader(op, arrays).enter(op).leave()
	views := make([]*Array, len(arrays))
	for i, a := range arrays {
		views[i] = view(a)
	}
	return concatenate(op, views, min(axis, len(views[0].shape)-1), gather(op, dtypeTopic, opts).dtype)
}

// Append joins values to the end of a along [Axis]. Without that it flattens both.
func Append(a, values *Array, opts ...Option) *Array {
	const op = "nd.Append"
	both := []*Array{a, values}
	defer leader(op, both).enter(op).leave()
	axis, ok := gather(op, axisTopic, opts).chosenAxis(op, len(a.shape))
	if !ok {
		both = []*Array{a.flattened(op), values.flattened(op)}
	}
	return concatenate(op, both, axis, 0)
}

// leader checks that arrays can be combined, and returns the one whose layout a result follows.
func leader(op string, arrays []*Array) *Array {
	if len(arrays) == 0 {
		fault.Panicf(op, "it needs at least one array")
	}
	lead := arrays[0]
	for _, a := range arrays {
		a.check(op)
		if lead.checkPartner(op, a); a.outranks(lead) {
			lead = a
		}
	}
	return lead
}

// concatenate joins arrays as dtype t, if that is not zero.
func concatenate(op string, arrays []*Array, axis int, t dtype.DType) *Array {
	first, common := arrays[0].shape, arrays[0].dtype
	arrays[0].checkNDim(op, 1)
	shape := slices.Clone(first)
	shape[axis] = 0
	for i, a := range arrays {
		if len(a.shape) != len(first) || !slices.Equal(a.shape[:axis], first[:axis]) || !slices.Equal(a.shape[axis+1:], first[axis+1:]) {
			fault.Panicf(op, "array %d of shape %s does not join the first, of shape %s, along axis %d", i, text.Tuple(a.shape), text.Tuple(first), axis)
		}
		if t != 0 && !dtype.CanCastSameKind(a.dtype, t) {
			fault.Panicf(op, "array %d of dtype %v does not fit a result of dtype %v; cast it first", i, a.dtype, t)
		}
		shape[axis], common = scaledLength(op, a.shape[axis], 1, shape[axis]), dtype.Promote(common, a.dtype)
	}
	model := *leader(op, arrays)
	model.dtype = cmp.Or(t, common)
	joined, at := model.resized(op, shape), 0
	for _, a := range arrays {
		if a.Size() > 0 {
			joined.slice(axis, at, 1, a.shape[axis]).assign(op, newOperand(op, a))
		}
		at += a.shape[axis]
	}
	return joined
}
