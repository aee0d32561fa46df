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
	// after 30 steps, the largest error is below 1e-4: true
	// after 30 steps, the largest error is below 1e-4: true
}
