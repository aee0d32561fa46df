package collective

import (
	"slices"

	"github.com/strewn-go/strewn/internal/datatype"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/transport"
)

// A Selection is memory, and the part of it that concerns each peer.
type Selection struct {
	Mem   []byte
	Types []*datatype.Type
}

// Packed returns a copy of the selected elements in scratch memory, so that
// their own may be overwritten. It reports false if the job has failed.
func (s Selection) Packed(c *exchange.Call) (Selection, bool) {
	total, _ := s.bytes()
	packed := Selection{c.Scratch(total), make([]*datatype.Type, len(s.Types))}
	if c.Err() != nil {
		return s, false
	}
	at := 0
	for peer, t := range s.Types {
		t.Pack(c.Engine(), packed.Mem[at:at+t.Bytes()], s.Mem)
		packed.Types[peer] = t.PackedAt(at)
		at += t.Bytes()
	}
	return packed, true
}

// bytes returns the size of all parts, and of the largest that needs packing.
func (s Selection) bytes() (total, largest int) {
	for _, t := range s.Types {
		total += t.Bytes()
		if _, _, dense := t.Run(); !dense {
			largest = max(largest, t.Bytes())
		}
	}
	return total, largest
}

// Alltoallw copies part j of peer i's src to part i of peer j's dst. The two must not overlap.
func Alltoallw(c *exchange.Call, dst, src Selection) {
	e := c.Engine()
	_, largest := src.bytes()
	ahead, packed := min(eagerRounds, c.Size()), 0
	var stages []byte
	if largest > 0 {
		ahead = max(1, min(ahead, segmentBytes/largest))
		stages = c.Scratch(ahead * largest)
	}
	var landing []byte // for one part at a time, of those that cannot be read where they lie
	if _, largest := dst.bytes(); largest > exchange.EagerBytes && !c.AllNear() {
		landing = c.Scratch(largest)
	}
	pack := func(t *datatype.Type) []byte {
		if lo, hi, dense := t.Run(); dense {
			return src.Mem[lo:hi]
		}
		stage := stages[packed%ahead*largest:][:t.Bytes()]
		packed++
		t.Pack(e, stage, src.Mem)
		return stage
	}
	send := func(peer int) { c.Send(peer, pack(src.Types[peer])) }
	recv := func(peer int) {
		t := dst.Types[peer]
		if lo, hi, dense := t.Run(); dense {
			c.Recv(peer, dst.Mem[lo:hi])
			return
		}
		in := c.Accept(peer, t.Bytes(), landing)
		if theirs, ok := in.Bytes(); ok {
			t.Unpack(e, dst.Mem, theirs)
			in.Release()
		}
	}
	pairwise(c, ahead, send, recv, func() { dst.Types[c.Rank()].Unpack(e, dst.Mem, pack(src.Types[c.Rank()])) })
}

// AlltoallwNatively is Alltoallw by the transport's own, for elements of itemSize bytes.
// It does nothing and reports false, on all peers, if one of them calls [Decline] instead.
func AlltoallwNatively(c *exchange.Call, turn exchange.Native, itemSize int, dst, src Selection) bool {
	// The transport checks nothing, so no peer enters it until all have compared their counts.
	size := c.Size()
	offered, coming := make([]int64, size), make([]int64, size)
	recvs, sends := make([][]transport.Block, size), make([][]transport.Block, size)
	for peer := range size {
		offered[peer] = int64(src.Types[peer].Count())
		recvs[peer], sends[peer] = dst.Types[peer].Blocks(), src.Types[peer].Blocks()
	}
	Alltoall(c, kernel.Bytes(coming), kernel.Bytes(offered))
	if slices.Contains(coming, objection) {
		turn.Pass()
		return false
	}
	for peer, n := range coming {
		if expected := dst.Types[peer].Count(); int(n) != expected && c.Err() == nil {
			c.Miscount(peer, int(n)*itemSize, expected*itemSize)
		}
	}
	Barrier(c)
	c.Alltoallw(turn, itemSize, dst.Mem, recvs, src.Mem, sends)
	return true
}

// objection is sent in place of a count by a peer that declines.
const objection = -1

// Decline is [AlltoallwNatively] for a peer whose memory the transport cannot reach.
func Decline(c *exchange.Call, turn exchange.Native) {
	Alltoall(c, make([]byte, 8*c.Size()), kernel.Bytes(slices.Repeat([]int64{objection}, c.Size())))
	turn.Pass()
}
