package collective

import (
	"slices"

	"github.com/strewn-go/strewn/internal/exchange"
)

// Reduce combines every peer's src into the root's dst, which may be its src.
func (o Op) Reduce(c *exchange.Call, dst, src []byte, root int) {
	r, n := newReducer(c, o), len(src)
	if c.Size() == 1 {
		o.alone(r.engine, dst, src)
		return
	}
	byTree := n <= smallBytes || c.Size() == 2
	tree := star
	if byTree {
		tree = binomial
	}
	up, children := tree(c, root, nil)

	var scratch []byte
	if up.peer >= 0 && (!byTree || len(children) > 0) {
		scratch = c.Scratch(min(n, segmentBytes))
	}
	for lo, hi := range pieces(n, segmentBytes, o.ItemSize()) {
		if c.Flush(); c.Err() != nil {
			return
		}
		work := scratch[:min(hi-lo, len(scratch))]
		if up.peer < 0 {
			work = dst[lo:hi]
		}
		if byTree {
			r.reduceUp(work, src[lo:hi], up, children)
			continue
		}
		blocks := balanced(hi-lo, o.ItemSize(), c.Size())
		r.halve(work, src[lo:hi], blocks)
		c.Flush()
		gatherUp(c, blocks.blocks(work, up.lo, up.hi), blocks, up, children)
	}
}

// reduceUp passes the reduction of a subtree to its parent. A leaf needs no work.
func (r *reducer) reduceUp(work, src []byte, up branch, children []branch) {
	for _, child := range slices.Backward(children) {
		r.absorb(work, src, child.peer, nil)
		src = work
	}
	if up.peer >= 0 {
		r.Send(up.peer, src)
	}
}

// ReduceScatter combines a peer's block of every src into that peer's dst, which may be that block of its own.
func (o Op) ReduceScatter(c *exchange.Call, dst, src []byte, blocks Partition) {
	r, rank, size := newReducer(c, o), c.Rank(), c.Size()
	switch {
	case size == 1:
		o.alone(r.engine, dst, src)
	case size > 2 && len(src) <= min(smallBytes*size, segmentBytes):
		if work := c.Scratch(len(src)); c.Err() == nil {
			r.halve(work, src, blocks)
			copy(dst, blocks.block(work, rank))
		}
	default:
		partial := blocks.block(src, rank)
		for distance := 1; distance < size; distance++ {
			to, from := (rank+distance)%size, (rank+size-distance)%size
			theirs := blocks.block(src, to)
			for lo, hi := range pieces(len(theirs), segmentBytes, o.ItemSize()) {
				c.Send(to, theirs[lo:hi])
			}
			for lo, hi := range pieces(len(dst), segmentBytes, o.ItemSize()) {
				r.absorb(dst[lo:hi], partial[lo:hi], from, nil)
			}
			partial = dst
		}
	}
}
