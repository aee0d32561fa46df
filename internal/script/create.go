package script

import (
	"cmp"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/nd"
)

func init() {
	define([]entry{
		{function, "empty(shape, dtype?, order?)", creation(nd.Zeros)}, // so that a program's result is always defined
		{function, "empty_like(prototype, dtype?, order?)", withOptions(nd.ZerosLike)},
		{function, "zeros_like(a, dtype?, order?)", withOptions(nd.ZerosLike)},
		{function, "ones_like(a, dtype?, order?)", withOptions(nd.OnesLike)},
		{function, "full_like(a, fill_value, dtype?, order?)", fullLike},
		{function, "arange(start?, stop?, step?, dtype?)", arange},
		{function, "linspace(start, stop, num?, endpoint?, *, dtype?)", func(c *call) value {
			return nd.Linspace(c.job, c.float(0), c.float(1), c.intOr(2, 50), c.spacing(4)...)
		}},
		{function, "logspace(start, stop, num?, endpoint?, base?, dtype?)", func(c *call) value {
			return nd.Logspace(c.job, c.float(0), c.float(1), c.intOr(2, 50), c.floatOr(4, 10), c.spacing(5)...)
		}},
		{function, "eye(N, M?, k?, dtype?, order?)", func(c *call) value {
			return nd.Eye(c.job, c.int(0), c.intOr(1, c.int(0)), c.intOr(2, 0), c.option(3), c.option(4))
		}},
		{function, "identity(n, dtype?)", func(c *call) value { return nd.Eye(c.job, c.int(0), c.int(0), 0, c.option(1)) }},
		{function, "tril(m, k?)", func(c *call) value { return nd.Tril(c.array(0), c.intOr(1, 0)) }},
		{function, "triu(m, k?)", func(c *call) value { return nd.Triu(c.array(0), c.intOr(1, 0)) }},
	})
}

// option returns argument i as the option of its name, or one that does nothing.
func (c *call) option(i int) (none nd.Option) {
	if c.args[i] == nil {
		return none
	}
	return options[c.parameters[i]](c, i)
}

func fullLike(c *call) value {
	a := c.array(0)
	return nd.FullLike(a, toOperand(c.job, c.args[1], cmp.Or(c.dtype(2), a.DType())), c.options()...)
}

func arange(c *call) value {
	start, stop, step := c.args[0], c.args[1], c.args[2]
	if stop == nil {
		start, stop = nil, start
	}
	if stop == nil {
		c.misused(`"stop" is missing`)
	}
	number := func(v value, absent int) nd.Operand {
		if v == nil {
			return absent
		}
		return weak(toNumber(v), c.dtype(3))
	}
	return nd.Arange(c.job, number(start, 0), number(stop, 0), number(step, 1), c.option(3))
}

// spacing returns the options of linspace and logspace, given the place of the
// dtype. By default that is float64, unless an end is a narrower float.
func (c *call) spacing(i int) []nd.Option {
	var ends dtype.DType
	for _, end := range c.args[:2] {
		if a, ok := end.(*nd.Array); ok {
			if a.NDim() > 0 {
				refuse("the ends of %s must be numbers, not arrays", c.name)
			}
			ends = dtype.Promote(cmp.Or(ends, dtype.Bool), a.DType())
		}
	}
	opts := []nd.Option{nd.As(cmp.Or(c.dtype(i), dtype.PromoteWeak(ends, dtype.Float), dtype.Float64))}
	if endpoint := c.args[3]; endpoint != nil && !truth(endpoint) {
		opts = append(opts, nd.NoEndpoint())
	}
	return opts
}
