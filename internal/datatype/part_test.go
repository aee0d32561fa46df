package datatype

import (
	"slices"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/transport"
)

func TestEveryPartHasItsElementsInOrder(t *testing.T) {
	box, err := Element(dtype.Int16).Strided(20, []int{2, 3, 4}, []int{50, -7, 1})
	if err != nil {
		t.Fatal(err)
	}
	boxes, err := box.Indexed([]int{5, 0, 3}, []int{1, 2, 1})
	if err != nil {
		t.Fatal(err)
	}
	offsets := func(blocks []transport.Block) (all []int) {
		for _, b := range blocks {
			eachOffset(b.Offset, b.Shape, b.Strides, func(offset int) { all = append(all, offset) })
		}
		return all
	}
	all := offsets(boxes.Blocks())
	for hi := range len(all) + 1 {
		for lo := range hi + 1 {
			if got := offsets(boxes.part(lo, hi)); !slices.Equal(got, all[lo:hi]) {
				t.Fatalf("elements %d:%d are at %v, want %v", lo, hi, got, all[lo:hi])
			}
		}
	}
}
