package exchange

import "iter"

// A callTable finds calls by their keys. Every small message adds, finds and
// removes one, which in a Go map would take a tenth of the message's time.
type callTable struct {
	buckets []*Call // a power of two of them, chained through Call.chain
	count   int
}

func (t *callTable) bucket(k key) **Call {
	hash := (k.context ^ k.number + uint64(k.lane)<<32) * 0x9e3779b97f4a7c15
	return &t.buckets[hash>>32&uint64(len(t.buckets)-1)]
}

func (t *callTable) find(k key) *Call {
	if t.count == 0 {
		return nil
	}
	c := *t.bucket(k)
	for c != nil && c.key != k {
		c = c.chain
	}
	return c
}

func (t *callTable) add(c *Call) {
	if t.count == len(t.buckets) {
		old := *t
		*t = callTable{buckets: make([]*Call, max(16, 2*old.count))}
		for c := range old.all() {
			t.add(c)
		}
	}
	b := t.bucket(c.key)
	c.chain, *b = *b, c
	t.count++
}

func (t *callTable) remove(c *Call) {
	b := t.bucket(c.key)
	for *b != c {
		b = &(*b).chain
	}
	*b, c.chain = c.chain, nil
	t.count--
}

// all yields every call, which may be added to another table meanwhile.
func (t *callTable) all() iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for _, c := range t.buckets {
			for c != nil {
				next := c.chain
				if !yield(c) {
					return
				}
				c = next
			}
		}
	}
}
