package redistribute

import (
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/cpu/strided"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/stage"
)

// A packer gets a pipeline's pieces between the shards and the host memory that messages use.
// In its moves, memory 0 is the destination, 1 the source, and the packed pieces follow.
type packer interface {
	// shards returns the destination and the source, or nil if messages cannot use them as they lie.
	shards() [][]byte
	// room returns n bytes for messages.
	room(n int) []byte
	// pack does moves into memory 2, and returns once outbox holds that.
	pack(moves []kernel.Move, outbox []byte)
	// unpack does moves from memories 2 and up, which are pieces. It is done with those when it returns.
	unpack(moves []kernel.Move, pieces [][]byte)
}

// onHost packs and unpacks with the CPU, straight to and from the messages.
type onHost struct {
	call *exchange.Call
	move *Move
}

func (h onHost) shards() [][]byte {
	return [][]byte{h.move.Dst.Buffer.Bytes(), h.move.Src.Buffer.Bytes()}
}

func (h onHost) room(n int) []byte { return h.call.Scratch(n) }

func (h onHost) pack(moves []kernel.Move, outbox []byte) { h.unpack(moves, [][]byte{outbox}) }

func (h onHost) unpack(moves []kernel.Move, pieces [][]byte) {
	if e := h.call.Engine(); len(moves) > 0 && h.call.Err() == nil {
		e.Copy(strided.NewPlan(e.Level, h.move.DType.Size(), moves), append(h.shards(), pieces...))
	}
}

// onDevice packs and unpacks on the device, and stages the packed bytes
// through pinned memory. A round is packed and downloaded while the one before
// is on the network, and unpacked while the one after is.
type onDevice struct {
	*stage.Stage
	move    *Move
	out, in driver.Memory
}

func (d *onDevice) shards() [][]byte { return nil }

func (d *onDevice) room(n int) []byte { return d.Pinned(n) }

// fit makes the device's scratch memory m hold n bytes.
func (d *onDevice) fit(m *driver.Memory, n int) {
	if m.Size < n {
		*m = d.Scratch(n + n/4) // later rounds may be larger by a row
	}
}

func (d *onDevice) copy(moves []kernel.Move, packed driver.Memory) {
	d.Copy(d.move.DType.Size(), moves, []driver.Memory{d.move.Dst.Buffer.Memory(), d.move.Src.Buffer.Memory(), packed})
}

func (d *onDevice) pack(moves []kernel.Move, outbox []byte) {
	if len(moves) > 0 {
		d.fit(&d.out, len(outbox))
		d.copy(moves, d.out)
		d.Download(outbox, d.out, 0)
		d.Await(d.Mark())
	}
}

func (d *onDevice) unpack(moves []kernel.Move, pieces [][]byte) {
	starts := make([]int, 1+len(pieces))
	for i, piece := range pieces {
		starts[i+1] = starts[i] + len(piece)
	}
	d.fit(&d.in, starts[len(pieces)])
	for i, piece := range pieces {
		d.Upload(d.in, starts[i], piece)
	}
	uploaded := d.Mark()
	for i := range moves {
		if src := &moves[i].Src; src.Mem >= 2 {
			src.Offset += starts[src.Mem-2]
			src.Mem = 2
		}
	}
	d.copy(moves, d.in)
	d.Await(uploaded)
}
