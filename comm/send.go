package comm

import (
	"cmp"
	"sync"

	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/stage"
)

// NoPeer stands for the missing neighbour at the edge of a grid. Sending to it
// and receiving from it do nothing.
const NoPeer = -1

// Send queues a message to a rank, which may be this one. It meets that rank's
// receive of the same number: the n-th send to a rank meets its n-th receive
// from this one. The stream may be held back until then.
func (c *Comm) Send(s *device.Stream, src Data, to int) {
	k := c.enterOn("comm.Send", s)
	defer k.leave()
	if w, ok := k.message("send", nil, NoPeer, src, to); ok {
		k.queue.Enqueue(w)
	}
}

// Recv queues the receipt of a rank's next message, which must have dst's dtype.
// A message with fewer elements fills the first of dst, and one with more ends the job.
func (c *Comm) Recv(s *device.Stream, dst Data, from int) {
	k := c.enterOn("comm.Recv", s)
	defer k.leave()
	if w, ok := k.message("receive", dst, from, nil, NoPeer); ok {
		k.queue.Enqueue(w)
	}
}

// SendRecv queues a Recv and a Send that run together, so that ranks which all
// send and receive cannot wait for each other. Dst may be src.
func (c *Comm) SendRecv(s *device.Stream, dst Data, from int, src Data, to int) {
	k := c.enterOn("comm.SendRecv", s)
	defer k.leave()
	if w, ok := k.message("send-receive", dst, from, src, to); ok {
		k.queue.Enqueue(w)
	}
}

// StartSend is a Send that starts after the stream's earlier work, but holds
// back nothing until a stream waits for its event. Src must not change before then.
func (c *Comm) StartSend(s *device.Stream, src Data, to int) *device.Event {
	k := c.enterOn("comm.StartSend", s)
	defer k.leave()
	if w, ok := k.message("send", nil, NoPeer, src, to); ok {
		return (*device.Event)(k.queue.Fork(w))
	}
	return nil
}

// StartRecv is to Recv as StartSend is to Send. Dst must not be used before its event.
func (c *Comm) StartRecv(s *device.Stream, dst Data, from int) *device.Event {
	k := c.enterOn("comm.StartRecv", s)
	defer k.leave()
	if w, ok := k.message("receive", dst, from, nil, NoPeer); ok {
		return (*device.Event)(k.queue.Fork(w))
	}
	return nil
}

// A transfer is a receive, a send, or both.
type transfer struct {
	from, to   int
	dst, src   operand
	recv, send exchange.Slot
}

// message returns the work of a transfer, which must be queued, or false if it has no peer.
func (k *request) message(name string, dst Data, from int, src Data, to int) (w sched.Work, ok bool) {
	var into, outOf operand
	if from != NoPeer {
		k.checkRank("sender", from)
		into = k.destination(dst)
	}
	if to != NoPeer {
		k.checkRank("receiver", to)
		outOf = k.source(src)
	}
	if from == NoPeer && to == NoPeer {
		return w, false
	}
	k.checkInPlace(into, outOf)
	t := &transfer{from: from, to: to, dst: into, src: outOf}
	w = sched.Work{Kind: sched.Message, Buffers: k.memory(into, outOf), Run: t.run}
	if from != NoPeer {
		t.recv = k.team.Group().RecvSlot(from, into.DType(), into.Len())
		w.Label = t.recv.Label(name)
	}
	if to != NoPeer {
		t.send = k.team.Group().SendSlot(to, outOf.DType(), outOf.Len())
		w.Label = t.send.Label(name)
	}
	return w, true
}

func (t *transfer) run(step *sched.Step) error {
	if t.to == NoPeer {
		return t.receive(step)
	}
	c := t.send.Open(step)
	if !t.src.onHost() {
		return t.runFromDevice(c)
	}
	data := t.src.load(c)
	if t.src.plain() && t.src.buffer.Overlaps(t.dst.buffer) {
		if saved := c.Scratch(len(data)); saved != nil {
			c.Engine().CopyBytes(saved, data)
			data = saved
		}
	}
	c.Send(t.to, data)
	var err error
	if t.from != NoPeer {
		err = t.receive(step)
	}
	return cmp.Or(err, c.Finish())
}

// runFromDevice sends while it receives. Each goes a chunk at a time, and neither may wait for the other's peer.
func (t *transfer) runFromDevice(c *exchange.Call) error {
	send := stage.Send(c, t.to, t.src.part(), t.src.buffer.Overlaps(t.dst.buffer))
	if t.from == NoPeer {
		send()
		return c.Finish()
	}
	var sending sync.WaitGroup
	sending.Go(send)
	err := t.receive(c.Step())
	sending.Wait()
	return cmp.Or(err, c.Finish())
}

func (t *transfer) receive(step *sched.Step) error {
	c := t.recv.Open(step)
	switch {
	case !t.dst.onHost():
		stage.Recv(c, t.from, t.dst.part())
	case t.dst.plain():
		in := c.Accept(t.from, exchange.AnyLength, t.dst.buffer.Bytes())
		in.CopyTo(t.dst.buffer.Bytes())
	default:
		c.Borrow(t.from, exchange.AnyLength, func(packed []byte) { t.dst.store(c, packed) })
	}
	return c.Finish()
}
