package cpu

import (
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
)

// Map stores the value of c's program at every index of its shape.
func (e *Engine) Map(c *kernel.Call) {
	var axes [maxAxes]uint8
	order, count := longAxes(axes[:0], c.Shape)
	if count == 0 {
		return
	}
	if len(order) > 1 {
		sortAxes(order, []kernel.Operand{c.Out})
		if across, ok := crosswise(c, order, count); ok {
			e.mapTiles(c, order, across)
			return
		}
	}
	e.mapAlong(c, order, count)
}

// mapAlong maps the count elements along the axes in order.
func (e *Engine) mapAlong(c *kernel.Call, order []uint8, count int) {
	_, cost := measure(c.Program)
	tasks := e.tasksFor(count, cost)
	if tasks == 1 {
		e.mapRange(c, order, count, 0, count)
		return
	}
	call, shared := *c, slices.Clone(order) // so that a small call's stay on the stack
	each := ceilDiv(count, tasks*blockBytes) * blockBytes
	e.For(ceilDiv(count, each), func(task int) {
		e.mapRange(&call, shared, count, task*each, min((task+1)*each, count))
	})
}

func (e *Engine) mapRange(c *kernel.Call, order []uint8, count, start, end int) {
	m := e.start(c, order, count, 0)
	m.out.bind(&c.Out, m.size, c.Shape, order)
	row := m.longRow()
	stream := m.out.dense && count*m.size >= streamBytes && !updates(c)
	for start < end {
		n := min(m.block, end-start)
		if row > 0 {
			n = min(n, row-start%row)
		}
		switch dst := m.out.run(start, n); {
		case dst == nil:
			m.out.scatter(m.set, m.eval(nil, start, n), start, n)
		case stream:
			m.set.Stream(dst, m.eval(nil, start, n), n*m.size)
		default:
			m.eval(dst, start, n)
		}
		start += n
	}
	if stream {
		m.set.Fence()
	}
	m.stop()
}

// streamBytes is the least output that is written past the cache, which saves reading it first.
var streamBytes = 32 << 20

// updates reports whether c's output is one of its inputs, and so in the cache when it is written.
func updates(c *kernel.Call) bool {
	return slices.ContainsFunc(c.In, func(in kernel.Operand) bool {
		return &in.Mem[in.Offset] == &c.Out.Mem[c.Out.Offset]
	})
}

// longRowBytes is the least run for which a block of its own costs less than a copy.
const longRowBytes = 1024

// longRow returns the length of the shortest row that is worth using in place,
// or zero. Blocks that end where it does need no buffer.
func (m *machine) longRow() (row int) {
	consider := func(q *sequence) {
		if d := q.dims[0]; !q.dense && d.stride == q.size && d.n*q.size >= longRowBytes && (row == 0 || d.n < row) {
			row = d.n
		}
	}
	consider(&m.out)
	for i := range m.steps {
		if s := &m.steps[i]; s.loop == nil && s.period == 0 {
			consider(&s.in)
		}
	}
	return row
}
