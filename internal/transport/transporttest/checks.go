package transporttest

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/strewn-go/strewn/internal/transport"
)

// pattern returns n bytes that depend on the keys alone.
func pattern(n int, keys ...int) []byte {
	var seed uint64
	for _, key := range keys {
		seed = seed*1_000_003 + uint64(key)
	}
	source := rand.NewPCG(seed, 0)
	// A period that is prime shows any misplaced piece, and is quick to make.
	period := make([]byte, min(n, 251))
	for i := range period {
		period[i] = byte(source.Uint64())
	}
	return bytes.Repeat(period, n/251+1)[:n]
}

// postAll posts a frame of each size to every peer before it takes any.
func (r *rank) postAll(sizes []int) {
	headOf := func(i int) int { return min(sizes[i], i%5*16) }
	for i, n := range sizes {
		for _, peer := range r.peers {
			data := pattern(n, r.Rank(), peer, i)
			r.Post(peer, data[:headOf(i)], data[headOf(i):])
			clear(data) // Post has copied it
		}
	}
	for _, peer := range r.peers {
		wrong := -1
		for i, n := range sizes {
			f := r.next(peer)
			if wrong < 0 && (!bytes.Equal(f.bytes, pattern(n, peer, r.Rank(), i)) || f.divided < headOf(i)) {
				wrong = i
			}
		}
		if wrong >= 0 {
			r.errorf("frame %d from rank %d, of %d bytes, is wrong or has its head divided", wrong, peer, sizes[wrong])
		}
	}
}

func (r *rank) checkFrameSizes() {
	sizes := []int{511, 512, 513, 4096, transport.MaxFrame - 1, transport.MaxFrame}
	for n := range 260 {
		sizes = append(sizes, n)
	}
	r.postAll(sizes)
}

// checkFlood posts more than a transport is likely to have room for, with large
// frames among small ones, which must not overtake them.
func (r *rank) checkFlood() {
	sizes := make([]int, 4000/r.Size())
	for i := range sizes {
		sizes[i] = []int{8, transport.MaxFrame, 1, 300, 64}[i%5]
	}
	r.postAll(sizes)
}

func (r *rank) checkConcurrentUse() {
	const writers, frames = 3, 100
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for _, peer := range r.peers {
				var sent, received completion
				got := make([]byte, 100)
				r.Send(peer, w, pattern(len(got), r.Rank(), w), &sent)
				r.Recv(peer, w, got, &received)
				for i := range frames {
					r.Post(peer, []byte{byte(w), byte(i)}, nil)
					r.poll()
				}
				if r.complete(&sent, &received); !bytes.Equal(got, pattern(len(got), peer, w)) {
					r.errorf("wrong data from rank %d", peer)
				}
			}
		})
	}
	wg.Wait()
	for _, peer := range r.peers {
		var seen [writers]byte
		for range writers * frames {
			f := r.next(peer).bytes
			if f[1] != seen[f[0]] {
				r.errorf("frame %d of a goroutine of rank %d came in place of frame %d", f[1], peer, seen[f[0]])
			}
			seen[f[0]] = f[1] + 1
		}
	}
}

// checkTransfers starts either end first. Receives start in another order than
// sends, but for those with the same tag.
func (r *rank) checkTransfers() {
	transfers := []struct{ tag, n int }{{0, 1}, {7, 300_000}, {7, 300_000}, {7, 5}, {transport.MaxTag, 9000}}
	recvOrder := []int{4, 1, 2, 0, 3}
	for round := range 2 {
		var all []*completion
		track := func() *completion {
			all = append(all, new(completion))
			return all[len(all)-1]
		}
		got := map[[2]int][]byte{}
		ends := []func(peer int){func(peer int) {
			for i, x := range transfers {
				r.Send(peer, x.tag, pattern(x.n, r.Rank(), peer, i, round), track())
			}
		}, func(peer int) {
			for _, i := range recvOrder {
				got[[2]int{peer, i}] = make([]byte, transfers[i].n)
				r.Recv(peer, transfers[i].tag, got[[2]int{peer, i}], track())
			}
		}}
		for _, start := range []func(int){ends[round], ends[1-round]} {
			for _, peer := range r.peers {
				start(peer)
			}
			r.barrier()
		}
		r.complete(all...)
		for key, data := range got {
			if peer, i := key[0], key[1]; !bytes.Equal(data, pattern(len(data), peer, r.Rank(), i, round)) {
				r.errorf("transfer %d from rank %d is wrong", i, peer)
			}
		}
	}
}

func (r *rank) checkNearness() {
	group := make([]byte, r.Size())
	group[r.Rank()] = 1
	var near []int
	for _, peer := range r.peers {
		if r.Near(peer) {
			group[peer], near = 1, append(near, peer)
		}
	}
	for _, peer := range r.peers {
		r.Post(peer, group, nil)
	}
	for _, peer := range r.peers {
		if theirs := r.next(peer).bytes; r.Near(peer) != (theirs[r.Rank()] == 1) || r.Near(peer) && !bytes.Equal(theirs, group) {
			r.errorf("near to %v, while rank %d is near to %v", group, peer, theirs)
		}
	}

	// Each near rank reads its part of this one's memory, and overwrites it.
	const n = 5000
	buf, err := r.pool.Scratch(n * r.Size())
	if err != nil {
		r.errorf("%v", err)
		return
	}
	defer buf.Release()
	part := func(peer int) []byte { return buf.Bytes()[peer*n:][:n] }
	for _, peer := range near {
		copy(part(peer), pattern(n, r.Rank(), peer))
		addr, ok := r.Expose(part(peer))
		if !ok {
			r.errorf("pooled memory cannot be exposed")
		}
		r.Post(peer, binary.LittleEndian.AppendUint64(nil, addr), nil)
	}
	for _, peer := range near {
		mem := r.Resolve(peer, binary.LittleEndian.Uint64(r.next(peer).bytes), n)
		if !bytes.Equal(mem, pattern(n, peer, r.Rank())) {
			r.errorf("wrong data in the memory of rank %d", peer)
		}
		slices.Reverse(mem)
	}
	r.barrier()
	for _, peer := range near {
		if slices.Reverse(part(peer)); !bytes.Equal(part(peer), pattern(n, r.Rank(), peer)) {
			r.errorf("what rank %d wrote did not arrive", peer)
		}
	}
}

// checkRest sees that a transport with nothing to do says so, or a job could never be idle.
func (r *rank) checkRest() {
	r.await("Poll to report rest", func() bool {
		moved, busy := r.poll()
		return !moved && !busy
	})
}

// checkClose ends as a failed job does. Rank 0 closes first, and its frames must still arrive.
func (r *rank) checkClose() {
	const frames = 200
	last := pattern(transport.MaxFrame)
	var unmatched completion
	for _, peer := range r.peers {
		for range frames {
			r.Post(peer, last, nil)
		}
		r.Send(peer, 1, make([]byte, 10), new(completion)) // may complete, being small
		r.Send(peer, 2, make([]byte, 1<<20), new(completion))
		r.Recv(peer, 3, make([]byte, 1<<20), &unmatched)
	}
	if native, ok := r.Transport.(transport.Native); ok && r.Rank() > 0 {
		blocks := make([][]transport.Block, r.Size())
		blocks[0] = []transport.Block{{}}
		native.Alltoallw(8, make([]byte, 8), blocks, make([]byte, 8), blocks, &unmatched)
	}
	for i := 0; i < frames && r.Rank() > 0; i++ {
		if !bytes.Equal(r.next(0).bytes, last) {
			r.errorf("a last frame of rank 0 is wrong")
		}
	}
	if err := r.Close(); err != nil {
		r.errorf("%v", err)
	}
	if unmatched.calls.Load() > 0 {
		r.errorf("a receive that nobody sent to was completed")
	}
}
