package collective

import (
	"slices"

	"github.com/strewn-go/strewn/internal/exchange"
)

// Broadcast copies the root's data to every peer's.
func Broadcast(c *exchange.Call, data []byte, root int) {
	var up branch
	children := make([]branch, 0, usualChildren)
	switch {
	case len(data) <= smallBytes || c.Size() <= 2:
		up, children = binomial(c, root, children)
	case c.AllNear(): // all read the root's memory at once
		up, children = star(c, root, children)
	default:
		blocks := balanced(len(data), 1, c.Size())
		up, children = binomial(c, root, children)
		scatterDown(c, blocks.blocks(data, up.lo, up.hi), blocks, up, children)
		c.Flush()
		spread(c, data, blocks)
		return
	}
	if up.peer >= 0 {
		c.Await(c.Recv(up.peer, data))
	}
	for _, child := range children {
		c.Send(child.peer, data)
	}
}

// below returns the blocks from lo up to hi within held, which starts with those of up.
func below(held []byte, blocks Partition, up branch, lo, hi int) []byte {
	base := blocks.Start(up.lo)
	return held[blocks.Start(lo)-base : blocks.Start(hi)-base]
}

// holder returns memory for the blocks of a branch: all at the root, and own at a leaf.
func holder(c *exchange.Call, all, own []byte, blocks Partition, up branch) (held []byte, ok bool) {
	switch {
	case up.peer < 0:
		return all, true
	case up.hi-up.lo == 1:
		return own, true
	}
	held = c.Scratch(blocks.Start(up.hi) - blocks.Start(up.lo))
	return held, c.Err() == nil
}

// Scatter copies each block of the root's src to its peer's dst. The root's may be its own block.
func Scatter(c *exchange.Call, dst, src []byte, blocks Partition, root int) {
	up, children := treeFor(c, blocks, root, make([]branch, 0, usualChildren))
	if held, ok := holder(c, src, dst, blocks, up); ok {
		scatterDown(c, held, blocks, up, children)
		c.Engine().CopyBytes(dst, below(held, blocks, up, c.Rank(), c.Rank()+1))
	}
}

func scatterDown(c *exchange.Call, held []byte, blocks Partition, up branch, children []branch) {
	if up.peer >= 0 {
		c.Await(c.Recv(up.peer, held))
	}
	for _, child := range children {
		c.Send(child.peer, below(held, blocks, up, child.lo, child.hi))
	}
}

// Gather copies each peer's src to its block of the root's dst. The root's may be that block.
func Gather(c *exchange.Call, dst, src []byte, blocks Partition, root int) {
	up, children := treeFor(c, blocks, root, make([]branch, 0, usualChildren))
	if held, ok := holder(c, dst, src, blocks, up); ok {
		c.Engine().CopyBytes(below(held, blocks, up, c.Rank(), c.Rank()+1), src)
		gatherUp(c, held, blocks, up, children)
	}
}

func gatherUp(c *exchange.Call, held []byte, blocks Partition, up branch, children []branch) {
	for _, child := range slices.Backward(children) {
		c.Recv(child.peer, below(held, blocks, up, child.lo, child.hi))
	}
	if up.peer >= 0 {
		c.Flush()
		c.Send(up.peer, held)
	}
}

// Allgather copies each peer's src to its block of every dst. Src may be that block.
func Allgather(c *exchange.Call, dst, src []byte, blocks Partition) {
	c.Engine().CopyBytes(blocks.block(dst, c.Rank()), src)
	spread(c, dst, blocks)
}

// spread is an allgather in place, which doubles the blocks that a peer has in
// each round (Bruck's algorithm, without its rotation). It receives each block
// once, so it suits all sizes. All have arrived when it returns.
func spread(c *exchange.Call, all []byte, blocks Partition) {
	rank, size := c.Rank(), c.Size()
	for known := 1; known < size; known *= 2 {
		n := min(known, size-known)
		for lo, hi := range blocks.arc(rank-n+1, n, size) {
			c.Send((rank+known)%size, all[lo:hi])
		}
		arriving := make([]*exchange.Ticket, 0, 2)
		for lo, hi := range blocks.arc(rank-known-n+1, n, size) {
			arriving = append(arriving, c.Recv((rank+size-known)%size, all[lo:hi]))
		}
		for _, t := range arriving {
			c.Await(t)
		}
	}
}
