package collective

import (
	"encoding/binary"

	"github.com/strewn-go/strewn/internal/exchange"
)

// Barrier returns once every peer has entered it. It takes log2(p) rounds (dissemination).
func Barrier(c *exchange.Call) {
	rank, size := c.Rank(), c.Size()
	for distance := 1; distance < size; distance *= 2 {
		c.Send((rank+distance)%size, nil)
		c.Recv((rank+size-distance)%size, nil)
	}
}

// Any is a [Barrier] that reports whether any peer passed true.
func Any(c *exchange.Call, mine bool) bool {
	rank, size := c.Rank(), c.Size()
	for distance := 1; distance < size; distance *= 2 {
		var word []byte
		if mine {
			word = yes
		}
		c.Send((rank+distance)%size, word)
		c.Borrow((rank+size-distance)%size, exchange.AnyLength, func(theirs []byte) { mine = mine || len(theirs) > 0 })
	}
	return mine
}

var yes = []byte{1}

// Share gives every peer the small values of all, which may differ in length,
// in log2(p) rounds (Bruck's algorithm). It returns nil if the job has failed.
func Share(c *exchange.Call, mine []byte) [][]byte {
	rank, size := c.Rank(), c.Size()
	// known holds the values of this rank and of those before it, nearest first, each after its length.
	known := binary.LittleEndian.AppendUint64(make([]byte, 0, size*(8+len(mine))), uint64(len(mine)))
	known = append(known, mine...)
	ends := append(make([]int, 0, size+1), 0, len(known))
	for distance := 1; distance < size; distance *= 2 {
		c.Send((rank+distance)%size, known[:ends[min(distance, size-distance)]])
		c.Borrow((rank+size-distance)%size, exchange.AnyLength, func(more []byte) { known = append(known, more...) })
		if c.Err() != nil {
			return nil
		}
		for end := ends[len(ends)-1]; end < len(known); {
			end += 8 + int(binary.LittleEndian.Uint64(known[end:]))
			ends = append(ends, end)
		}
	}
	c.Flush()
	all := make([][]byte, size)
	for i := range size {
		all[(rank+size-i)%size] = known[ends[i]+8 : ends[i+1] : ends[i+1]]
	}
	return all
}
