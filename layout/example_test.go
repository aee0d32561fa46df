package layout_test

import (
	"fmt"
	"log"

	"github.com/strewn-go/strewn/layout"
)

func ExampleBalanced() {
	l, err := layout.Balanced([]int{7, 5}, 3, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(l)
	for rank := range l.Ranks() {
		fmt.Println(rank, l.Box(rank))
	}
	// Output:
	// (7, 5) split along axis 0 over 3 ranks
	// 0 [0:3, 0:5]
	// 1 [3:5, 0:5]
	// 2 [5:7, 0:5]
}

// Reversing an axis moves no element, so the boxes are then out of rank order.
func ExampleLayout_Slice() {
	l, err := layout.Uneven([]int{10}, 0, []int{7, 3})
	if err != nil {
		log.Fatal(err)
	}
	reversed := l.Slice(0, 9, -1, 10)
	fmt.Println(reversed.Box(0), reversed.Box(1))
	// Output: [3:10] [0:3]
}
