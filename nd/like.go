package nd

import "slices"

// EmptyLike returns an array of a's shape on a's device, whose values are undefined.
// It takes the options of [Empty], but has a's layout, order and dtype by default.
func EmptyLike(a *Array, opts ...Option) *Array {
	const op = "nd.EmptyLike"
	defer a.enter(op).leave()
	o := gather(op, layoutTopic|orderTopic|dtypeTopic, a.asDefaults(opts))
	return create(op, a.job, o.dtype, a.shape, o)
}

// ZerosLike returns zeros, as [EmptyLike] places them.
func ZerosLike(a *Array, opts ...Option) *Array { return fullLike("nd.ZerosLike", a, 0, opts) }

// OnesLike returns ones, as [EmptyLike] places them.
func OnesLike(a *Array, opts ...Option) *Array { return fullLike("nd.OnesLike", a, 1, opts) }

// FullLike returns a number, or an array that broadcasts to a's shape, as [EmptyLike] places it.
func FullLike(a *Array, value Operand, opts ...Option) *Array {
	return fullLike("nd.FullLike", a, value, opts)
}

func fullLike(op string, a *Array, value Operand, opts []Option) *Array {
	a.check(op)
	return full(op, a.job, a.shape, value, a.asDefaults(opts))
}

// asDefaults puts the options that describe a before the given ones.
func (a *Array) asDefaults(given []Option) []Option {
	order := Option{topic: orderTopic, set: func(o *options) { o.order = func(int) []int { return a.order } }}
	return slices.Concat([]Option{WithLayout(a.layout), order, As(a.dtype)}, given)
}
