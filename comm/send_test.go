package comm_test

import (
	"fmt"
	"slices"

	"github.com/strewn-go/strewn/comm"
	"github.com/strewn-go/strewn/device"
)

func (r *rank) checkMessages(n int) {
	r.context = fmt.Sprintf("length %d", n)
	left, right := r.neighbours()
	mine, lefts := values(r.id, 0, n), values(left, 0, n)
	src := r.buffer(mine)

	dst := r.buffer(blanks(n + 2))
	if r.id == 0 {
		r.c.Send(r.s, src, right)
	}
	r.c.Recv(r.s, dst, left)
	if r.id != 0 {
		r.c.Send(r.s, src, right)
	}
	expect(r, "Recv with room to spare", dst, slices.Concat(lefts, blanks(2)))

	dst = r.buffer(blanks(n))
	r.c.Send(r.s, src, r.id)
	r.c.Recv(r.s, dst, r.id)
	expect(r, "Send to self", dst, mine)

	r.c.SendRecv(r.s, dst, left, dst, right)
	expect(r, "SendRecv in place", dst, lefts)

	// A halo exchange on a line, whose ends have no neighbour.
	wantLeft, wantRight := lefts, values(right, 0, n)
	if r.id == 0 {
		left, wantLeft = comm.NoPeer, blanks(n)
	}
	if r.id == r.size-1 {
		right, wantRight = comm.NoPeer, blanks(n)
	}
	fromLeft, fromRight := r.buffer(blanks(n)), r.buffer(blanks(n))
	r.s.Wait(
		r.c.StartSend(r.s, src, left), r.c.StartSend(r.s, src, right),
		r.c.StartRecv(r.s, fromLeft, left), r.c.StartRecv(r.s, fromRight, right),
	)
	expect(r, "StartRecv from the left", fromLeft, wantLeft)
	expect(r, "StartRecv from the right", fromRight, wantRight)

	dst = r.buffer(blanks(n))
	r.c.SendRecv(r.s, dst, right, src, left)
	expect(r, "SendRecv on a line", dst, wantRight)
}

// checkMatching checks that operations match by the order of queueing, not of running.
func (r *rank) checkMatching() {
	left, right := r.neighbours()
	late, gate := r.job.NewStream(), make(chan struct{})
	first, second := r.buffer(blanks(3000)), r.buffer(blanks(3000))
	long, short := r.buffer(values(r.id, 0, 3000)), r.buffer(values(r.id, 5, 6))
	late.Wait(r.s.Record())
	late.Do(func() error { <-gate; return nil })
	sent := r.c.StartSend(late, long, right)
	r.c.Send(r.s, short, right)
	received := r.c.StartRecv(r.s, first, left)
	r.c.Recv(r.s, second, left)
	expect(r, "the second message, which overtakes", second, slices.Concat(values(left, 5, 6), blanks(2999)))
	close(gate)
	r.s.Wait(sent, received)
	expect(r, "the first message", first, values(left, 0, 3000))

	r.c.SendRecv(r.s, nil, left, nil, right)

	// The counts may change as soon as the call returns.
	counts := slices.Repeat([]int{1}, r.size)
	all, hold := r.buffer(blanks(r.size)), make(chan struct{})
	r.s.Do(func() error { <-hold; return nil })
	r.c.Allgatherv(r.s, all, device.FromSlice(r.s, []int32{int32(r.id)}), counts)
	clear(counts)
	close(hold)
	want := make([]int32, r.size)
	for i := range want {
		want[i] = int32(i)
	}
	expect(r, "Allgatherv with counts that changed", all, want)
	r.c.Barrier(r.s)
}
