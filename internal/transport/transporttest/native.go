package transporttest

import (
	"bytes"
	"math/rand/v2"

	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// A plan is one rank's arguments to an all-to-all.
type plan struct {
	src          []byte
	dstSize      int
	sends, recvs [][]transport.Block
}

// planOf makes up the plan of any rank, so that each can work out what it should receive.
func planOf(seed, itemSize, me, size int) (p plan) {
	rng := rand.New(rand.NewPCG(uint64(seed), uint64(me)))
	var srcSize int
	for peer := range size {
		var sends, recvs []transport.Block
		for _, shape := range shapesOf(seed, me, peer) {
			sends = append(sends, place(rng, shape, itemSize, &srcSize, true))
		}
		for _, shape := range shapesOf(seed, peer, me) {
			recvs = append(recvs, place(rng, shape, itemSize, &p.dstSize, false))
		}
		p.sends, p.recvs = append(p.sends, sends), append(p.recvs, recvs)
	}
	p.src = pattern(srcSize, seed, me)
	return p
}

func shapesOf(seed, from, to int) [][]int {
	rng := rand.New(rand.NewPCG(uint64(seed), uint64(1000+from*100+to)))
	shapes := make([][]int, rng.IntN(3))
	for i := range shapes {
		for range rng.IntN(4) {
			shapes[i] = append(shapes[i], []int{0, 1, 2, 2, 3, 3, 4, 5, 7, 19}[rng.IntN(10)])
		}
		if len(shapes[i]) == 1 && rng.IntN(4) == 0 {
			shapes[i][0] = 9001 // beyond what libraries send eagerly
		}
	}
	return shapes
}

// place lays shape out at *end, which it advances: in any order of axes, each
// perhaps padded, reversed or, in a source, repeated.
func place(rng *rand.Rand, shape []int, itemSize int, end *int, source bool) transport.Block {
	v := kernel.View{Offset: *end, Strides: make([]int, len(shape))}
	stride := itemSize
	for _, axis := range rng.Perm(len(shape)) {
		if rng.IntN(4) == 0 {
			stride += itemSize
		}
		switch n := max(shape[axis], 1); {
		case source && rng.IntN(10) == 0:
		case rng.IntN(3) == 0:
			v.Offset += (n - 1) * stride
			v.Strides[axis], stride = -stride, stride*n
		default:
			v.Strides[axis], stride = stride, stride*n
		}
	}
	*end += stride
	return transport.Block{Shape: shape, View: v}
}

// offsets lists where the elements of blocks are, in order.
func offsets(blocks []transport.Block) (all []int) {
	var walk func(offset int, shape, strides []int)
	walk = func(offset int, shape, strides []int) {
		if len(shape) == 0 {
			all = append(all, offset)
			return
		}
		for i := range shape[0] {
			walk(offset+i*strides[0], shape[1:], strides[1:])
		}
	}
	for _, b := range blocks {
		walk(b.Offset, b.Shape, b.Strides)
	}
	return all
}

// checkAlltoallw has several all-to-alls in flight at a time.
func (r *rank) checkAlltoallw() {
	native, ok := r.Transport.(transport.Native)
	if !ok {
		return
	}
	itemSizes := []int{1, 2, 8, 16}
	for batch := range max(1, 128/(r.Size()*r.Size())) {
		var done []*completion
		var got, want [][]byte
		for i, itemSize := range itemSizes {
			seed := batch*len(itemSizes) + i
			p := planOf(seed, itemSize, r.Rank(), r.Size())
			done, got, want = append(done, new(completion)), append(got, pattern(p.dstSize)), append(want, pattern(p.dstSize))
			native.Alltoallw(itemSize, got[i], p.recvs, p.src, p.sends, done[i])
			for peer := range r.Size() {
				theirs := planOf(seed, itemSize, peer, r.Size())
				from := offsets(theirs.sends[r.Rank()])
				for j, to := range offsets(p.recvs[peer]) {
					copy(want[i][to:to+itemSize], theirs.src[from[j]:])
				}
			}
		}
		r.complete(done...)
		for i, itemSize := range itemSizes {
			if !bytes.Equal(got[i], want[i]) {
				r.errorf("wrong data in batch %d, with items of %d bytes", batch, itemSize)
			}
		}
	}
}
