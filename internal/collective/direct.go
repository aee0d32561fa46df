package collective

import (
	"slices"

	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
)

const (
	// tileElements is the unit of a direct reduction. So many are whole cache
	// lines whatever their size, so no two peers write to one line.
	tileElements = 64
	// tileBytes is how much is reduced before it is copied out, from the first-level cache.
	tileBytes = 8 << 10
	// bypassBytes is the size of all destinations together from which they are written past the cache.
	bypassBytes = 8 << 20
)

// A window is a peer's two buffers.
type window struct{ dst, src []byte }

// allreduceDirectly is an allreduce among near peers. Each reduces one block of
// all sources, and writes it to all destinations, so that every byte is read
// once and written once, with no scratch memory. It reports false, on all
// peers, if one of them cannot expose its buffers.
func (o Op) allreduceDirectly(c *exchange.Call, dst, src []byte) bool {
	rank, size, n := c.Rank(), c.Size(), len(src)
	const dstWord, srcWord, okWord, words = 0, 1, 2, 3
	table := make([]uint64, words*size)
	mine := table[words*rank:]
	var dstOK, srcOK bool
	mine[dstWord], dstOK = c.Expose(dst)
	mine[srcWord], srcOK = c.Expose(src)
	if dstOK && srcOK {
		mine[okWord] = 1
	}
	if spread(c, kernel.Bytes(table), Even(8*words)); c.Err() != nil {
		return true
	}
	windows := make([]window, 0, 8) // from this peer's on, around the ring
	for i := range size {
		peer := (rank + i) % size
		switch theirs := table[words*peer:]; {
		case theirs[okWord] == 0:
			return false
		case peer == rank:
			windows = append(windows, window{dst, src})
		default:
			windows = append(windows, window{c.Resolve(peer, theirs[dstWord], n), c.Resolve(peer, theirs[srcWord], n)})
		}
	}

	unit := tileElements * o.ItemSize()
	blocks := balanced(n+unit-1, unit, size)
	bounds := func(peer int) (lo, hi int) { return min(blocks.Start(peer), n), min(blocks.Start(peer+1), n) }
	lo, hi := bounds(rank)
	if e, step := c.Engine(), pieceBytes/unit*unit; hi-lo <= step {
		o.reduceWindows(e, windows, lo, hi)
	} else {
		shared := slices.Clone(windows) // so that a small call's stay on the stack
		e.For((hi-lo+step-1)/step, func(task int) { o.reduceWindows(e, shared, lo+task*step, min(lo+(task+1)*step, hi)) })
	}
	Barrier(c)

	for peer := range size {
		if peerLo, peerHi := bounds(peer); peer != rank {
			moved := hi - lo + peerHi - peerLo
			c.CountDirect(peer, moved, moved)
		}
	}
	return true
}

// reduceWindows reduces a range of all sources into that range of all destinations.
func (o Op) reduceWindows(e *cpu.Engine, windows []window, start, end int) {
	own, unit := windows[0], tileElements*o.ItemSize()
	if tile := tileBytes / unit * unit; len(own.src)*len(windows) >= bypassBytes && !same(own.dst, own.src) && end-start > tile {
		// The first tile of dst is the stage for the others, and gets its own values last.
		for lo := start + tile; lo < end; lo += tile {
			stage := own.dst[start:][:min(tile, end-lo)]
			o.reduceTile(e, stage, windows, lo)
			for _, w := range windows {
				e.Stream(w.dst[lo:], stage)
			}
		}
		e.Fence()
		end = start + tile
	}
	for lo, hi := range pieces(end-start, tileBytes, unit) {
		result := own.dst[start+lo : start+hi]
		o.reduceTile(e, result, windows, start+lo)
		for _, w := range windows[1:] {
			copy(w.dst[start+lo:], result)
		}
	}
}

// reduceTile fills result with the reduction of all sources from an offset on.
func (o Op) reduceTile(e *cpu.Engine, result []byte, windows []window, offset int) {
	partial := windows[0].src[offset:][:len(result)]
	for _, w := range windows[1:] {
		o.combine(e, result, partial, w.src[offset:][:len(result)])
		partial = result
	}
}
