package comm_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
)

// divisions returns two ways to divide about n elements among the ranks: evenly, and with empty blocks.
func (r *rank) divisions(n int) (even, uneven []int) {
	even, uneven = slices.Repeat([]int{n / r.size}, r.size), make([]int, r.size)
	for i := range uneven {
		uneven[i] = (i + n) % 3 * (n + r.size - 1) / r.size
	}
	return even, uneven
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (r *rank) checkBlocks(n, root int, inPlace bool) {
	if !inPlace {
		data := r.buffer(values(r.id, 0, n))
		r.c.Broadcast(r.s, data, root)
		expect(r, "Broadcast", data, values(root, 0, n))
	}
	even, uneven := r.divisions(n)
	r.checkGathers("", even, root, inPlace,
		func(dst, src *device.Buffer) { r.c.Gather(r.s, dst, src, root) },
		func(dst, src *device.Buffer) { r.c.Allgather(r.s, dst, src) },
		func(dst, src *device.Buffer) { r.c.Scatter(r.s, dst, src, root) })
	r.checkGathers("v", uneven, root, inPlace,
		func(dst, src *device.Buffer) { r.c.Gatherv(r.s, dst, src, uneven, root) },
		func(dst, src *device.Buffer) { r.c.Allgatherv(r.s, dst, src, uneven) },
		func(dst, src *device.Buffer) { r.c.Scatterv(r.s, dst, src, uneven, root) })
}

func (r *rank) checkGathers(suffix string, counts []int, root int, inPlace bool, gather, allgather, scatter func(dst, src *device.Buffer)) {
	var all []int32
	for rank, n := range counts {
		all = append(all, values(rank, 0, n)...)
	}
	lo, hi := sum(counts[:r.id]), sum(counts[:r.id+1])
	gathering := func() (whole, part *device.Buffer) {
		whole, part = r.buffer(blanks(len(all))), r.buffer(all[lo:hi])
		if inPlace {
			part = whole.Slice(lo, hi)
			device.Write(r.s, part, all[lo:hi])
		}
		return whole, part
	}

	whole, part := gathering()
	allgather(whole, part)
	expect(r, "Allgather"+suffix, whole, all)

	if r.id != root {
		gather(nil, part)
		part = r.buffer(blanks(hi - lo))
		scatter(part, nil)
		expect(r, "Scatter"+suffix, part, all[lo:hi])
		return
	}
	whole, part = gathering()
	gather(whole, part)
	expect(r, "Gather"+suffix, whole, all)
	if !inPlace {
		part = r.buffer(blanks(hi - lo))
	}
	scatter(part, whole)
	expect(r, "Scatter"+suffix, part, all[lo:hi])
	expect(r, "the source of Scatter"+suffix, whole, all)
}

func TestEveryRoot(t *testing.T) {
	for _, ranks := range []int{2, 4, 5, 6, 7, 11} {
		run(t, strewn.Config{Ranks: ranks, SharedMemory: -1}, func(r *rank) {
			for root := range r.size {
				for _, n := range []int{2 * r.size, 2100 * r.size} {
					r.checkBlocks(n, root, false)
					r.checkReductions(n, root, root%2 == 1)
				}
			}
			r.checkAlltoall(2*r.size, false)
		})
	}
}

func TestNoRankPassesABarrierEarly(t *testing.T) {
	const ranks, rounds = 5, 200
	var arrived atomic.Int32
	run(t, strewn.Config{Ranks: ranks}, func(r *rank) {
		for round := range int32(rounds) {
			r.s.Do(func() error { arrived.Add(1); return nil })
			r.c.Barrier(r.s)
			r.s.Do(func() error {
				if n := arrived.Load(); n < ranks*(round+1) {
					r.errorf("passed barrier %d after %d arrivals", round, n)
				}
				return nil
			})
		}
	})
}
