package memory

// Limit returns the most bytes that the pool hands out.
func (p *Pool) Limit() int { return p.limit }
