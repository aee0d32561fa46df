package strewn

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/internal/trace"
)

// conclude writes the trace, if one was asked for and rank 0 is here, and returns the job's error.
func (p *process) conclude(failure *Failure, traces func() ([][]byte, error)) error {
	var err error
	if p.Trace != "" && p.ranks[0].id == 0 {
		if err = writeTrace(p.Trace, traces); err != nil {
			err = fmt.Errorf("writing the trace: %w", err)
		}
	}
	if failure != nil {
		return failure
	}
	return err
}

// checkTraceFile finds out before the job whether its trace can be written.
func (r *rank) checkTraceFile() error {
	if r.Trace == "" || r.id != 0 {
		return nil
	}
	file, err := os.OpenFile(r.Trace, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return file.Close()
}

func writeTrace(path string, traces func() ([][]byte, error)) error {
	parts, err := traces()
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(trace.Write(file, parts), file.Close())
}

// encodeTraces returns the traces of this process's ranks.
func (p *process) encodeTraces() (parts [][]byte, err error) {
	for _, r := range p.ranks {
		part, err := r.trace.Encode()
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// gatherTraces brings the traces of all processes to rank 0.
func (r *rank) gatherTraces() ([][]byte, error) {
	mine, encodeErr := r.trace.Encode()
	parts := [][]byte{mine}
	work := r.closing.Group().Collective(exchange.Signature{Name: "gather traces"}, nil, func(c *exchange.Call) {
		if r.id != 0 {
			c.Send(0, mine)
			return
		}
		for peer := 1; peer < r.size; peer++ {
			c.Borrow(peer, exchange.AnyLength, func(part []byte) { parts = append(parts, slices.Clone(part)) })
		}
	})
	if err := cmp.Or(r.sched.Submit(work, sched.Access{}).Wait(), encodeErr); err != nil {
		return nil, err
	}
	return parts, nil
}
