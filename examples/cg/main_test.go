package main

import (
	"context"
	"fmt"

	"github.com/strewn-go/strewn"
)

func Example() {
	for _, ranks := range []int{1, 3} {
		if err := strewn.Run(context.Background(), strewn.Config{Ranks: ranks}, run); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// 500 iterations; the largest error is below 1e-8: true
	// 500 iterations; the largest error is below 1e-8: true
}
