package kernel

import "slices"

// A View places the elements of some shape in memory.
type View struct {
	Offset  int   // bytes from the start of the memory to the element at index zero
	Strides []int // bytes from one index to the next, for each axis
}

// Dense returns the view that packs shape without gaps. Order lists the axes
// from the slowest in memory to the fastest; nil means C order.
func Dense(shape, order []int, itemSize int) View {
	strides := make([]int, len(shape))
	stride := itemSize
	for i := len(shape) - 1; i >= 0; i-- {
		axis := i
		if order != nil {
			axis = order[i]
		}
		strides[axis] = stride
		stride *= max(shape[axis], 1)
	}
	return View{Strides: strides}
}

// Shift returns the view whose index zero is v's index to-from.
func (v View) Shift(from, to []int) View {
	for axis, stride := range v.Strides {
		v.Offset += (to[axis] - from[axis]) * stride
	}
	return v
}

// Span returns the smallest range of bytes that holds every element of shape.
func (v View) Span(shape []int, itemSize int) (lo, hi int) {
	lo, hi = v.Offset, v.Offset+itemSize
	for axis, n := range shape {
		if n == 0 {
			return 0, 0
		}
		reach := (n - 1) * v.Strides[axis]
		lo, hi = lo+min(reach, 0), hi+max(reach, 0)
	}
	return lo, hi
}

// IsDense reports whether v packs shape without gaps in the given order (see [Dense]).
// Any view of an empty shape does.
func (v View) IsDense(shape, order []int, itemSize int) bool {
	if slices.Contains(shape, 0) {
		return true
	}
	stride := itemSize
	for i := len(shape) - 1; i >= 0; i-- {
		axis := i
		if order != nil {
			axis = order[i]
		}
		if shape[axis] != 1 && v.Strides[axis] != stride {
			return false
		}
		stride *= shape[axis]
	}
	return true
}
