package collective

import "github.com/strewn-go/strewn/internal/exchange"

// A branch joins a peer to the part of a tree that holds the peers from lo up to hi.
type branch struct{ peer, lo, hi int }

// usualChildren is room for the children of a binomial tree of 65,536 peers.
const usualChildren = 16

// binomial returns this peer's branch to its parent, which is -1 at the root,
// and appends the branches to its children, the largest first. The tree halves
// ranges of peers rather than rotating them, so the blocks below a branch lie together.
func binomial(c *exchange.Call, root int, children []branch) (up branch, _ []branch) {
	rank := c.Rank()
	up = branch{-1, 0, c.Size()}
	for lo, hi := up.lo, up.hi; hi-lo > 1; {
		mid := (lo + hi + 1) / 2
		kept, given := branch{root, lo, mid}, branch{mid, mid, hi}
		if root >= mid {
			kept, given = branch{root, mid, hi}, branch{lo, lo, mid}
		}
		switch rank {
		case root:
			children = append(children, given)
		case given.peer:
			up = branch{root, given.lo, given.hi}
		}
		if given.lo <= rank && rank < given.hi {
			kept = given
		}
		root, lo, hi = kept.peer, kept.lo, kept.hi
	}
	return up, children
}

// star is [binomial] for the tree in which every other peer is a child of the root.
func star(c *exchange.Call, root int, children []branch) (up branch, _ []branch) {
	rank, size := c.Rank(), c.Size()
	if rank != root {
		return branch{root, rank, rank + 1}, children
	}
	for distance := 1; distance < size; distance++ {
		peer := (root + distance) % size
		children = append(children, branch{peer, peer, peer + 1})
	}
	return branch{-1, 0, size}, children
}

// treeFor returns the tree for gathering or scattering blocks, which are forwarded only if they are small.
func treeFor(c *exchange.Call, blocks Partition, root int, children []branch) (branch, []branch) {
	if blocks.Start(c.Size()) <= min(smallBytes*c.Size(), segmentBytes) {
		return binomial(c, root, children)
	}
	return star(c, root, children)
}
