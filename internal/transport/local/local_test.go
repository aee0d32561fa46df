package local

import (
	"fmt"
	"testing"

	"github.com/strewn-go/strewn/internal/transport"
	"github.com/strewn-go/strewn/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	for _, c := range []struct{ direct, poll bool }{{true, true}, {true, false}, {false, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			transporttest.Run(t, func(_ *testing.T, n int, body func(...transport.Transport)) {
				body(New(n, c.direct, c.poll)...)
			})
		})
	}
}
