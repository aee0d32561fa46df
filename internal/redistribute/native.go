package redistribute

import (
	"github.com/strewn-go/strewn/internal/collective"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// alltoallw hands a move to the transport's own all-to-all.
func alltoallw(c *exchange.Call, p *plan, move *Move, turn exchange.Native) {
	collective.Barrier(c) // which compares every rank's signature, as MPI would not
	dst, src := p.places(move)
	blocks := func(parts []part, at place) [][]transport.Block {
		all := make([][]transport.Block, c.Size())
		for _, part := range appendPart(parts[:len(parts):len(parts)], c.Rank(), p.kept) {
			view := at.side(part.box).View
			all[part.peer] = []transport.Block{{
				Shape: permute(part.box.Shape(), p.order),
				View:  kernel.View{Offset: view.Offset, Strides: permute(view.Strides, p.order)},
			}}
		}
		return all
	}
	c.Alltoallw(turn, p.dtype.Size(), move.Dst.Buffer.Bytes(), blocks(p.recvs, dst), move.Src.Buffer.Bytes(), blocks(p.sends, src))
}

func permute(values, order []int) []int {
	permuted := make([]int, len(order))
	for i, axis := range order {
		permuted[i] = values[axis]
	}
	return permuted
}
