package exchange

// chunkBytes is the most that goes between a device and the host at a time.
const chunkBytes = 4 << 20

// ChunkBytes returns the size of the chunks in which data on a device travels.
// It is the same on all ranks, and a whole number of elements of any dtype.
func (c *Call) ChunkBytes() int {
	const widest = 16
	return max(widest, min(chunkBytes, c.ep.cfg.MaxMessage)&^(widest-1))
}

// Announce starts a message of n bytes that is not all at hand. The next sends
// to the peer are its parts: whole chunks, and then the rest. The receiver need not expect this.
func (c *Call) Announce(to, n int) {
	if c.Err() == nil {
		c.post(c.members[to], formParts, 0, uint64(n), nil, nil)
	}
}

// AcceptParts is [Call.Accept], but does not put an announced message together.
// It returns the length of that, and the caller must then receive each part. For any other, parts is 0.
func (c *Call) AcceptParts(from, n int, landing []byte) (in Incoming, parts int) {
	if in = c.accept(from, n, landing, false); in.note != nil && in.note.form == formParts {
		parts = int(in.note.address)
		in.Release()
	}
	return in, parts
}

// join receives the parts of an announced message.
func (c *Call) join(from int, dst []byte) {
	for chunk := c.ChunkBytes(); len(dst) > 0; dst = dst[min(chunk, len(dst)):] {
		c.Await(c.Recv(from, dst[:min(chunk, len(dst))]))
	}
}
