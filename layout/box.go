package layout

import (
	"fmt"
	"slices"
	"strings"
)

// A Box is the indices from Lo up to, but not including, Hi along each axis.
// A box of no axes holds one element.
type Box struct {
	Lo, Hi []int
}

// Whole returns the box of all indices of shape.
func Whole(shape []int) Box {
	b := newBox(len(shape))
	copy(b.Hi, shape)
	return b
}

func newBox(ndim int) Box { return boxOver(make([]int, 2*ndim)) }

// boxOver returns the box whose corners are the two halves of bounds.
func boxOver(bounds []int) Box {
	n := len(bounds) / 2
	return Box{bounds[:n:n], bounds[n:]}
}

// Shape returns the box's length along each axis.
func (b Box) Shape() []int {
	shape := make([]int, len(b.Lo))
	for axis := range shape {
		shape[axis] = b.Hi[axis] - b.Lo[axis]
	}
	return shape
}

// Size returns the number of elements in the box.
func (b Box) Size() int {
	size := 1
	for axis, lo := range b.Lo {
		size *= b.Hi[axis] - lo
	}
	return size
}

// Empty reports whether the box holds no element.
func (b Box) Empty() bool { return b.Size() == 0 }

// Equal reports whether two boxes hold the same elements. All empty boxes are equal.
func (b Box) Equal(other Box) bool {
	return slices.Equal(b.Lo, other.Lo) && slices.Equal(b.Hi, other.Hi) || b.Empty() && other.Empty()
}

// Contains reports whether every element of other is in b.
func (b Box) Contains(other Box) bool {
	for axis := range b.Lo {
		if other.Lo[axis] < b.Lo[axis] || other.Hi[axis] > b.Hi[axis] {
			return other.Empty()
		}
	}
	return true
}

// Intersect returns the elements that are in both boxes.
func (b Box) Intersect(other Box) Box {
	both := newBox(len(b.Lo))
	for axis := range b.Lo {
		both.Lo[axis] = max(b.Lo[axis], other.Lo[axis])
		both.Hi[axis] = max(both.Lo[axis], min(b.Hi[axis], other.Hi[axis]))
	}
	return both
}

// String writes the box as a subscript, such as "[0:4, 2:5]".
func (b Box) String() string {
	parts := make([]string, len(b.Lo))
	for axis := range parts {
		parts[axis] = fmt.Sprintf("%d:%d", b.Lo[axis], b.Hi[axis])
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
