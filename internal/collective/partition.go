package collective

import "iter"

// A Partition cuts memory into one block for each peer, in their order and without gaps.
type Partition struct {
	offsets           []int // of each block and of the end, or nil if the blocks are even
	unit, each, extra int   // even blocks have each units, and the first extra of them one more
}

// Even returns the partition into blocks of so many bytes.
func Even(bytes int) Partition { return Partition{unit: bytes, each: 1} }

// Uneven returns the partition into blocks of counts elements. It keeps no reference to them.
func Uneven(counts []int, itemSize int) Partition {
	offsets := make([]int, len(counts)+1)
	for i, n := range counts {
		offsets[i+1] = offsets[i] + n*itemSize
	}
	return Partition{offsets: offsets}
}

// balanced returns the partition of so many bytes into blocks of whole units that differ by at most one.
func balanced(bytes, unit, peers int) Partition {
	return Partition{unit: unit, each: bytes / unit / peers, extra: bytes / unit % peers}
}

// Start returns the offset of a peer's block. One peer beyond the last gives the total.
func (p Partition) Start(peer int) int {
	if p.offsets != nil {
		return p.offsets[peer]
	}
	return p.unit * (peer*p.each + min(peer, p.extra))
}

// blocks returns the blocks of the peers from lo up to hi.
func (p Partition) blocks(mem []byte, lo, hi int) []byte { return mem[p.Start(lo):p.Start(hi)] }

func (p Partition) block(mem []byte, peer int) []byte { return p.blocks(mem, peer, peer+1) }

// arc yields the bounds of n blocks around a ring of size peers, from first
// on: two ranges if they wrap around, and none that is empty.
func (p Partition) arc(first, n, size int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		first := (first%size + size) % size
		for _, peers := range [2][2]int{{first, min(first+n, size)}, {0, max(first+n-size, 0)}} {
			if lo, hi := p.Start(peers[0]), p.Start(peers[1]); lo < hi && !yield(lo, hi) {
				return
			}
		}
	}
}

// pieces yields the bounds that cut n bytes into pieces of whole elements, each of at most limit bytes.
func pieces(n, limit, itemSize int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		step := n
		if n > limit {
			step = limit - limit%itemSize
		}
		for lo := 0; lo < n && yield(lo, min(lo+step, n)); lo += step {
		}
	}
}

// same reports whether a and b, which are either apart or start together, do the latter.
func same(a, b []byte) bool { return len(a) > 0 && len(b) > 0 && &a[0] == &b[0] }
