package exchange

import "github.com/strewn-go/strewn/internal/trace"

// count notes bytes that go to a rank of the job.
func (c *Call) count(to, n int, direct bool) {
	c.tallyBytes(&c.tally.sent, to, n)
	if e := c.ep; to != e.rank {
		e.messages.Add(1)
		e.bytes.Add(int64(n))
		if direct {
			e.direct.Add(int64(n))
		}
	}
}

// A tally holds the bytes that a call exchanged with each rank of the job, when tracing.
type tally struct{ sent, received map[int]int }

func (c *Call) tallyBytes(bytes *map[int]int, rank, n int) {
	if c.step.Notes() == nil {
		return
	}
	if *bytes == nil {
		*bytes = make(map[int]int)
	}
	(*bytes)[rank] += n
}

func (t *tally) report(notes trace.Args) {
	if t.sent != nil {
		notes["bytes to rank"] = t.sent
	}
	if t.received != nil {
		notes["bytes from rank"] = t.received
	}
}
