package mpi

import (
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/strewn-go/strewn/internal/transport"
)

// Everything in this file is called with serial held.

// nudgeInterval is how many fruitless polls pass between nudges.
const nudgeInterval = 64

// A request is an operation that MPI has started.
type request struct {
	handle   handle
	pinner   runtime.Pinner
	receives bool // a message

	// On success, these are called if they are set.
	then func()
	done transport.Completion

	ended     bool
	cancelled bool // asked to, at least
	err       error
}

// requests holds a transport's requests, and the arrays for MPI_Testsome.
type requests struct {
	list      []*request
	handles   []byte
	indices   []int32
	statuses  []byte
	ended     []*request
	fruitless int // polls since a request ended
}

// start calls f, whose last parameter receives the request.
func (t *Transport) start(r *request, f function, args ...uintptr) {
	if r.handle, r.err = t.lib.create(f, args...); r.err != nil {
		r.pinner.Unpin()
		r.ended = true
		t.breakDown(r.err) // peers may wait for what was never started
		return
	}
	q := &t.requests
	q.list, q.handles = append(q.list, r), t.lib.appendHandle(q.handles, r.handle)
	t.waiting.Add(1)
}

// message starts a send or a receive, and keeps count of them for Close.
func (t *Transport) message(r *request, f function, peer, tag int, data []byte) {
	var first *byte
	if len(data) > 0 {
		first = &data[0]
		r.pinner.Pin(first)
	}
	if r.receives = f == fnIrecv; !r.receives {
		t.sent[peer]++
	}
	t.start(r, f, at(first), uintptr(len(data)), t.lib.byteType, uintptr(peer), uintptr(tag), t.comm)
}

func (t *Transport) breakDown(err error) {
	if t.broken == nil {
		t.broken = err
	}
	t.fault(err)
}

// progress lets MPI work, and ends the requests that it has finished.
func (t *Transport) progress() (moved bool) {
	lib, q := t.lib, &t.requests
	if t.broken != nil {
		return false
	}
	nudged := t.host.nudged() && t.host.inbox.Nudged().Swap(false)
	if t.far != nil && !t.muted {
		t.far.accept()
	} else if nudged {
		t.probe(frameTag) // there is none: this only lets MPI work
	}
	n := len(q.list)
	if n == 0 {
		return false
	}
	if len(q.indices) < n {
		q.indices, q.statuses = make([]int32, 2*n), make([]byte, 2*n*lib.statusSize)
	}
	code := lib.code(fnTestsome, uintptr(n), at(&q.handles[0]), at(&lib.outInt), at(&q.indices[0]), at(&q.statuses[0]))
	count := int(lib.outInt)
	if code != 0 && (code != lib.errInStatus || count <= 0) {
		t.breakDown(lib.check(fnTestsome, code))
		return true
	}
	if count <= 0 {
		if q.fruitless++; q.fruitless%nudgeInterval == 0 {
			t.host.nudge()
		}
		return false
	}
	q.fruitless = 0

	// The table is put in order first, because ending a request may start others.
	for _, i := range q.indices[:count] {
		q.list[i].ended = true
		q.ended = append(q.ended, q.list[i])
	}
	q.list = slices.DeleteFunc(q.list, func(r *request) bool { return r.ended })
	q.handles = q.handles[:0]
	for _, r := range q.list {
		q.handles = lib.appendHandle(q.handles, r.handle)
	}
	for i, r := range q.ended {
		s := status(q.statuses[i*lib.statusSize:])
		if code != 0 {
			r.err = lib.check(fnTestsome, int32(s.field(lib.codeOffset)))
		}
		t.end(r, s)
	}
	clear(q.ended)
	q.ended = q.ended[:0]
	return true
}

func (t *Transport) end(r *request, s status) {
	r.pinner.Unpin()
	defer t.waiting.Add(-1) // last, so that Poll never says idle before a completion
	if r.cancelled {
		if yes, _ := t.lib.query(fnTestCancelled, at(&s[0])); yes != 0 {
			return
		}
	}
	if r.receives {
		t.received++
	}
	if r.err != nil {
		if r.receives {
			t.fault(r.err) // as for a message that is too long: all is still accounted for
		} else {
			t.breakDown(r.err)
		}
		return
	}
	if r.then != nil {
		r.then()
	}
	if r.done != nil && !t.muted {
		r.done.Complete()
	}
}

// probe describes a message that no receive has matched, if one with the wanted tag has come.
func (t *Transport) probe(wanted int) (from, tag, n int, ok bool) {
	lib, s := t.lib, t.lib.outStatus
	err := lib.call(fnIprobe, uintptr(lib.anySource), uintptr(wanted), t.comm, at(&lib.outInt), at(&s[0]))
	if ok = err == nil && lib.outInt != 0; ok {
		n, err = lib.query(fnGetCount, at(&s[0]), lib.byteType)
	}
	if err != nil {
		t.breakDown(err)
		return 0, 0, 0, false
	}
	return s.field(lib.sourceOffset), s.field(lib.tagOffset), n, ok
}

// await polls until done says so. It lets go of serial between polls.
func (t *Transport) await(done func() bool) error {
	const eager = 200 // polls, after which the others are probably far behind
	for idle := 0; t.broken == nil && !done(); idle++ {
		moved := t.progress()
		serial.Unlock()
		if t.host.hasWork() && t.closing.Load() {
			t.polling.Lock()
			moved = t.host.poll(t.deliver) || moved
			t.polling.Unlock()
		}
		switch {
		case moved:
			idle = 0
		case idle < eager:
			runtime.Gosched()
		default:
			time.Sleep(50 * time.Microsecond)
		}
		serial.Lock()
	}
	return t.broken
}

// run starts a request and awaits it.
func (t *Transport) run(r *request, f function, args ...uintptr) error {
	t.start(r, f, args...)
	if err := t.await(func() bool { return r.ended }); err != nil {
		return err
	}
	return r.err
}

// exchange runs MPI_Iallgather or MPI_Ialltoall, and returns a value from each
// rank. T has a fixed size and no pointers.
func exchange[T any](t *Transport, f function, send []T) ([]T, error) {
	recv := make([]T, t.size)
	r := new(request)
	r.pinner.Pin(&send[0])
	r.pinner.Pin(&recv[0])
	size := reflect.TypeFor[T]().Size()
	return recv, t.run(r, f, at(&send[0]), size, t.lib.byteType, at(&recv[0]), size, t.lib.byteType, t.comm)
}
