package collective

import "github.com/strewn-go/strewn/internal/exchange"

// Scan combines the src of the peers up to this one into dst, which may be src.
func (o Op) Scan(c *exchange.Call, dst, src []byte) {
	r := newReducer(c, o)
	if pipelined(c, len(src)) {
		r.scanAlong(dst, src)
	} else {
		r.scanByDoubling(dst, src, 0)
	}
}

// ExclusiveScan is Scan of the peers before this one. The first gets the identity.
func (o Op) ExclusiveScan(c *exchange.Call, dst, src []byte) {
	r, rank := newReducer(c, o), c.Rank()
	if pipelined(c, len(src)) {
		r.exclusiveScanAlong(dst, src)
	} else {
		r.shift(dst, src)
		if rank > 0 {
			r.scanByDoubling(dst, dst, 1)
		}
	}
	if rank == 0 {
		if c.Flush(); c.Err() == nil {
			o.identity(dst)
		}
	}
}

// pipelined reports whether a scan of n bytes has enough pieces to keep a chain of all peers busy.
func pipelined(c *exchange.Call, n int) bool { return n > min(pieceBytes*c.Size()/2, segmentBytes) }

// shift moves each peer's src to the next one's dst.
func (r *reducer) shift(dst, src []byte) {
	rank := r.Rank()
	if rank+1 < r.Size() {
		if rank > 0 && same(dst, src) {
			saved := r.Scratch(len(src))
			src = saved[:copy(saved, src)]
		}
		r.Send(rank+1, src)
	}
	if rank > 0 {
		r.Await(r.Recv(rank-1, dst))
	}
}

// scanByDoubling is a scan among the peers from first on, in log2(p) rounds.
func (r *reducer) scanByDoubling(dst, src []byte, first int) {
	rank, size := r.Rank(), r.Size()
	if rank == first {
		r.alone(r.engine, dst, src)
		src = dst
	}
	for distance := 1; distance < size-first; distance *= 2 {
		var sent *exchange.Ticket
		if rank+distance < size {
			sent = r.Send(rank+distance, src)
		}
		if rank-distance >= first {
			r.absorb(dst, src, rank-distance, sent)
			src = dst
		}
	}
}

// scanAlong is a scan by a pipeline, in which each peer sends the data once.
func (r *reducer) scanAlong(dst, src []byte) {
	rank := r.Rank()
	var line pipeline
	for lo, hi := range pieces(len(src), pieceBytes, r.ItemSize()) {
		line.makeRoom(r.Call)
		if rank == 0 {
			r.alone(r.engine, dst[lo:hi], src[lo:hi])
		} else {
			r.absorb(dst[lo:hi], src[lo:hi], rank-1, nil)
		}
		line.send(r.Call, dst[lo:hi])
	}
}

// exclusiveScanAlong is scanAlong for ExclusiveScan. It leaves the first peer's dst alone.
func (r *reducer) exclusiveScanAlong(dst, src []byte) {
	rank, last := r.Rank(), r.Size()-1
	var line pipeline
	var stages []byte
	if 0 < rank && rank < last {
		stages = r.Scratch(pipelineDepth * pieceBytes)
	}
	for lo, hi := range pieces(len(src), pieceBytes, r.ItemSize()) {
		slot, onward := line.makeRoom(r.Call), src[lo:hi]
		if rank > 0 {
			r.Borrow(rank-1, hi-lo, func(before []byte) {
				if rank < last {
					onward = stages[slot*pieceBytes:][:hi-lo]
					r.combine(r.engine, onward, before, src[lo:hi])
				}
				r.alone(r.engine, dst[lo:hi], before)
			})
		}
		line.send(r.Call, onward)
	}
}

// pipelineDepth is how many pieces a peer may be ahead of the next.
const pipelineDepth = 4

// A pipeline is the pieces on their way to the next peer.
type pipeline struct {
	sent  [pipelineDepth]*exchange.Ticket
	count int
}

// makeRoom waits until another piece may be sent, and returns the place that it will have.
func (p *pipeline) makeRoom(c *exchange.Call) (slot int) {
	slot = p.count % pipelineDepth
	c.Await(p.sent[slot])
	return slot
}

func (p *pipeline) send(c *exchange.Call, piece []byte) {
	if next := c.Rank() + 1; next < c.Size() {
		p.sent[p.count%pipelineDepth] = c.Send(next, piece)
		p.count++
	}
}
