package collective

import (
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/layout"
)

// Allreduce combines every peer's src into dst, which may be src. All peers get the same bits.
func Allreduce(c *exchange.Call, r kernel.Reduction, t dtype.DType, dst, src []byte) {
	rank, size := c.Rank(), c.Size()
	c.Engine().CopyBytes(dst, src)
	block := func(i int) []byte {
		lo, hi := layout.Share(len(dst)/t.Size(), size, (i+size)%size)
		return dst[lo*t.Size() : hi*t.Size()]
	}
	right, left := (rank+1)%size, (rank+size-1)%size
	for round := range size - 1 {
		c.Send(right, block(rank-round))
		sum := block(rank - round - 1)
		c.Borrow(left, len(sum), func(theirs []byte) { c.Engine().Combine(r, t, sum, theirs, sum) })
	}
	c.Flush()
	for round := range size - 1 {
		c.Send(right, block(rank+1-round))
		c.Await(c.Recv(left, block(rank-round)))
	}
}
