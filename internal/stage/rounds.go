package stage

import (
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/exchange"
)

// Rounds runs an algorithm on a chunk at a time, while the next is downloaded and the last uploaded.
//
// Division is nil unless the data has a block for each peer. Then dst and src are each
// all the blocks, this peer's, or empty. A round has the same fraction of each block,
// in whole items, and sets division to match. Data of one chunk takes one round,
// of which peers need not know; with any more, all of them must call Rounds.
func Rounds(c *exchange.Call, dst, src Part, division *collective.Partition, itemSize int, run func(dst, src []byte)) {
	peers, own, blocks := 1, 0, collective.Even(max(dst.bytes(), src.bytes()))
	if division != nil {
		peers, own, blocks = c.Size(), c.Rank(), *division
	}
	total := blocks.Start(peers)
	rounds := max(1, ceilDiv(total, c.ChunkBytes()))
	window := func(round, peer int) (lo, hi int) {
		n := blocks.Start(peer+1) - blocks.Start(peer)
		each := ceilDiv(n/itemSize, rounds) * itemSize
		return min(round*each, n), min((round+1)*each, n)
	}
	chunk := func(round int, of Part) (parts []Part) {
		switch of.bytes() {
		case 0:
		case total:
			if rounds == 1 {
				return []Part{of}
			}
			for peer := range peers {
				parts = append(parts, of.Slice(blocks.Start(peer), blocks.Start(peer+1)).Slice(window(round, peer)))
			}
		default:
			parts = append(parts, of.Slice(window(round, own)))
		}
		return parts
	}

	out, in := newPort(c, bytesOf(chunk(0, src)), src), newPort(c, bytesOf(chunk(0, dst)), dst)
	defer in.Close()
	defer out.Close()
	if rounds > 1 && dst.overlaps(src) && !inStep(dst, src) {
		src = out.detach(src)[0]
	}
	out.fetch(chunk(0, src)...)
	for round := range rounds {
		if round+1 < rounds {
			out.fetch(chunk(round+1, src)...)
		}
		if division != nil {
			sizes := make([]int, peers)
			for peer := range sizes {
				lo, hi := window(round, peer)
				sizes[peer] = hi - lo
			}
			*division = collective.Uneven(sizes, 1)
		}
		results := chunk(round, dst)
		to, from := in.room(bytesOf(results)), out.take(bytesOf(chunk(round, src)))
		if c.Err() != nil {
			return
		}
		run(to, from)
		c.Flush()
		in.store(results...)
	}
}

// inStep reports, of two parts that overlap, whether a round writes only what it has read.
// Plain buffers that do not have been refused.
func inStep(dst, src Part) bool {
	switch {
	case dst.Selection != src.Selection:
		return false
	case dst.Index != nil:
		return dst.Buffer.Same(src.Buffer) && dst.Index.Same(src.Index)
	}
	return dst.Selection == nil || dst.Buffer.Same(src.Buffer)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
