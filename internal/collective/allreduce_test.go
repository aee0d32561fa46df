package collective_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/team"
)

// The suite of package comm checks the algorithms. These tests cover what only the other packages use.

// inCall runs body within one call on each of some goroutine ranks.
func inCall(t *testing.T, cfg strewn.Config, body func(c *exchange.Call)) {
	t.Helper()
	err := strewn.Run(t.Context(), cfg, func(job *strewn.Job) error {
		world := (*team.Team)(job.World())
		return world.Submit(world.Group().Collective(exchange.Signature{Name: "test"}, nil, body), sched.Access{}).Wait()
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAllreduceAmongSomePeers(t *testing.T) {
	groups, sums := [][]int{{5, 0, 3}, {1}, {4, 2}}, []int64{6 + 1 + 4, 2, 5 + 3}
	for _, shared := range []int{0, -1} {
		for _, n := range []int{0, 3, 500, 5000} {
			inCall(t, strewn.Config{Ranks: 6, SharedMemory: shared}, func(c *exchange.Call) {
				rank := c.Rank()
				group := slices.IndexFunc(groups, func(peers []int) bool { return slices.Contains(peers, rank) })
				x := slices.Repeat([]int64{int64(rank + 1)}, n)
				c.Narrow(groups[group])
				collective.Allreduce(c, kernel.Sum, dtype.Int64, kernel.Bytes(x), kernel.Bytes(x))
				if c.Flush(); !slices.Equal(x, slices.Repeat(sums[group:group+1], n)) {
					t.Errorf("rank %d, %d elements, shared memory %d: not all are %d", rank, n, shared, sums[group])
				}
			})
		}
	}
}

func TestShare(t *testing.T) {
	value := func(rank int) []byte { return bytes.Repeat(fmt.Append(nil, rank), rank%4*3000) }
	for _, shared := range []int{0, -1} {
		for ranks := 1; ranks <= 9; ranks++ {
			inCall(t, strewn.Config{Ranks: ranks, SharedMemory: shared}, func(c *exchange.Call) {
				all := collective.Share(c, value(c.Rank()))
				for rank := range ranks {
					if !bytes.Equal(all[rank], value(rank)) {
						t.Errorf("rank %d of %d has the wrong value for rank %d", c.Rank(), ranks, rank)
					}
				}
			})
		}
	}
}
