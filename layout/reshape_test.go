package layout_test

import (
	"slices"
	"testing"

	"github.com/strewn-go/strewn/layout"
)

// positions returns the places in C order of the elements that a rank holds.
func positions(l *layout.Layout, rank int) []int {
	all, box := []int{0}, l.Box(rank)
	for axis, n := range l.Shape() {
		var next []int
		for _, outer := range all {
			for i := box.Lo[axis]; i < box.Hi[axis]; i++ {
				next = append(next, outer*n+i)
			}
		}
		all = next
	}
	return all
}

func TestReshapeKeepsElementsOnTheirRanks(t *testing.T) {
	shapes := [][]int{{24}, {2, 12}, {12, 2}, {4, 6}, {6, 4}, {3, 8}, {2, 3, 4}, {4, 2, 3}, {1, 24, 1}, {2, 2, 2, 3}}
	for ranks := 1; ranks <= 6; ranks++ {
		var all []*layout.Layout
		for _, shape := range shapes {
			for _, axes := range [][]int{{}, {0}, {1}, {2}, {0, 1}, {0, 2}} {
				if l, err := layout.Balanced(shape, ranks, axes...); err == nil {
					all = append(all, l)
				}
			}
		}
		agree := func(a, b *layout.Layout) bool {
			for rank := range ranks {
				if !slices.Equal(positions(a, rank), positions(b, rank)) {
					return false
				}
			}
			return true
		}
		for _, from := range all {
			for _, to := range all {
				if got, ok := from.Reshape(to.Shape()); ok && !agree(from, got) || !ok && agree(from, to) {
					t.Fatalf("%v in the shape of %v: got %v, %v", from, to, got, ok)
				}
			}
			if _, ok := from.Reshape([]int{25}); ok {
				t.Fatalf("%v took another size", from)
			}
		}
	}
}
