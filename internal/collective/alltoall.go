package collective

import "github.com/strewn-go/strewn/internal/exchange"

// eagerRounds is how many rounds of an all-to-all are under way at once, where memory allows.
const eagerRounds = 32

// Partner returns whom this peer meets in a round of an all-to-all, which has one for each peer.
func Partner(c *exchange.Call, round int) int { return (round + c.Size() - c.Rank()) % c.Size() }

// pairwise has this peer send to and receive from each peer, itself included.
// In each round it meets a partner, which meets it too. Sends run up to ahead
// rounds before receives, and peers need not agree on that. Each batch of
// rounds ends before the next starts, so it may reuse memory.
func pairwise(c *exchange.Call, ahead int, send, recv func(peer int), keep func()) {
	rank, size := c.Rank(), c.Size()
	for first := 0; first < size && c.Err() == nil; first += ahead {
		end, meetsItself := min(first+ahead, size), false
		for round := first; round < end; round++ {
			if peer := Partner(c, round); peer != rank {
				send(peer)
			} else {
				meetsItself = true
			}
		}
		if meetsItself {
			keep()
		}
		for round := first; round < end; round++ {
			if peer := Partner(c, round); peer != rank {
				recv(peer)
			}
		}
		c.Flush()
	}
}

// Alltoall copies block j of peer i's src to block i of peer j's dst, which may be its src.
func Alltoall(c *exchange.Call, dst, src []byte) {
	size := c.Size()
	n := len(src) / size
	if size > 4 && n <= bruckBytes {
		bruck(c, dst, src, n)
		return
	}
	var spare []byte
	if same(dst, src) && size > 1 {
		spare = c.Scratch(min(len(src), segmentBytes))
	}
	for lo, hi := range pieces(n, segmentBytes, 1) {
		swap(c, spare, hi-lo,
			func(peer int) []byte { return dst[peer*n+lo : peer*n+hi] },
			func(peer int) []byte { return src[peer*n+lo : peer*n+hi] })
	}
}

// Alltoallv is Alltoall for blocks of any sizes. If dst is src, the partitions
// must be equal. Empty blocks are sent too, so that every count is checked.
func Alltoallv(c *exchange.Call, dst []byte, recvs Partition, src []byte, sends Partition) {
	var spare []byte
	largest := 0
	if same(dst, src) {
		for peer := range c.Size() {
			if peer != c.Rank() {
				largest = max(largest, len(sends.block(src, peer)))
			}
		}
		spare = c.Scratch(max(largest, min(largest*c.Size(), segmentBytes)))
	}
	swap(c, spare, largest,
		func(peer int) []byte { return recvs.block(dst, peer) },
		func(peer int) []byte { return sends.block(src, peer) })
}

// swap exchanges a block with each peer. If there is spare memory, the blocks
// are replaced, and leave by way of it. It has room for the largest.
func swap(c *exchange.Call, spare []byte, largest int, dst, src func(peer int) []byte) {
	ahead, sent := eagerRounds, 0
	if len(spare) > 0 {
		ahead = min(ahead, len(spare)/largest)
	}
	send := func(peer int) {
		block := src(peer)
		if len(spare) > 0 {
			saved := spare[sent%ahead*largest:][:len(block)]
			c.Engine().CopyBytes(saved, block)
			block, sent = saved, sent+1
		}
		c.Send(peer, block)
	}
	recv := func(peer int) { c.Recv(peer, dst(peer)) }
	pairwise(c, ahead, send, recv, func() { c.Engine().CopyBytes(dst(c.Rank()), src(c.Rank())) })
}

// bruck is Alltoall in log2(p) rounds, for blocks of n bytes. A block that must
// go some distance around the ring moves once for each bit of that distance.
func bruck(c *exchange.Call, dst, src []byte, n int) {
	rank, size := c.Rank(), c.Size()
	scratch := c.Scratch(len(src) + size/2*n)
	if n == 0 || c.Err() != nil {
		return
	}
	byDistance, parcel := scratch[:len(src)], scratch[len(src):]
	copy(byDistance[copy(byDistance, src[rank*n:]):], src)
	for bit := 1; bit < size; bit *= 2 {
		packed := 0
		for first := bit; first < size; first += 2 * bit {
			packed += copy(parcel[packed:], byDistance[first*n:min(first+bit, size)*n])
		}
		sent := c.Send((rank+bit)%size, parcel[:packed])
		c.Borrow((rank+size-bit)%size, packed, func(theirs []byte) {
			for first := bit; first < size; first += 2 * bit {
				theirs = theirs[copy(byDistance[first*n:min(first+bit, size)*n], theirs):]
			}
		})
		if c.Await(sent); c.Err() != nil {
			return
		}
	}
	for distance := range size {
		copy(dst[(rank+size-distance)%size*n:], byDistance[distance*n:(distance+1)*n])
	}
}
