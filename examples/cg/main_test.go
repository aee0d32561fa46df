package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/jobtest"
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

func TestOnOpenCL(t *testing.T) {
	const want = "the largest error is below 1e-8: true"
	if got := jobtest.Output(t, strewn.Config{Ranks: 3, Device: jobtest.OpenCL(t)}, run); !strings.Contains(got, want) {
		t.Errorf("printed %q, which lacks %q", got, want)
	}
}
