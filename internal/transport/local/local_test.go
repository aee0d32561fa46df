package local

import (
	"fmt"
	"testing"

	"github.com/strewn-go/strewn/internal/transport"
	"github.com/strewn-go/strewn/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	for _, direct := range []bool{true, false} {
		t.Run(fmt.Sprint("direct=", direct), func(t *testing.T) {
			transporttest.Run(t, func(_ *testing.T, n int, body func(...transport.Transport)) {
				var ranks []transport.Transport
				for _, end := range New(n, direct) {
					ranks = append(ranks, end)
				}
				body(ranks...)
			})
		})
	}
}
