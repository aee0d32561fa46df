package strided

import "unsafe"

// The routines in this file are sound because they form pointers only to the
// runs of their plane, and move them as arrays of bytes, which need no alignment.
//
// They load several values before they store any. Where speculative store
// bypass is off, as in many virtual machines, a load waits for the stores before it.

type word interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

func load[W word](p unsafe.Pointer, off int) W { return *(*W)(unsafe.Add(p, off)) }

func store[W word](p unsafe.Pointer, off int, w W) { *(*W)(unsafe.Add(p, off)) = w }

// portableRoutine returns the routine in plain Go for runs of that size.
func portableRoutine(run int) routine {
	switch {
	case run == 1:
		return copyWords[[1]byte]
	case run == 2:
		return copyWords[[2]byte]
	case run < 4:
		return copyEnds[[2]byte]
	case run == 4:
		return copyWords[[4]byte]
	case run < 8:
		return copyEnds[[4]byte]
	case run == 8:
		return copyWords[[8]byte]
	case run < 16:
		return copyEnds[[8]byte]
	case run == 16:
		return copyWords[[16]byte]
	case run <= 32:
		return copyEnds[[16]byte]
	}
	return copySlices
}

// portableTranspose returns the routine in plain Go, if there is one, for
// planes with bDst = aSrc = run and a band of runs along b.
func portableTranspose(run int) routine {
	return bySize(run, transposeWords[[1]byte], transposeWords[[2]byte], transposeWords[[4]byte],
		transposeWords[[8]byte], transposeWords[[16]byte])
}

// band is how many rows of the source are read side by side: enough to overlap
// their cache misses, and few enough to share one set of the cache.
const band = 8

// transposeWords goes band by band. The last steps back to overlap the one before.
func transposeWords[W word](dst, src unsafe.Pointer, p *plane, _ int) {
	for j := 0; j < p.nb; j += band {
		j := min(j, p.nb-band)
		transposeBand[W](unsafe.Add(dst, j*p.run), unsafe.Add(src, j*p.bSrc), p.na, p.aDst, p.bSrc)
	}
}

func transposeBand[W word](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	var w W
	for i := range n {
		d, s := (*[band]W)(unsafe.Add(dst, i*dstStep)), unsafe.Add(src, i*len(w))
		t := unsafe.Add(s, 4*srcStep)
		w0, w1, w2, w3 := load[W](s, 0), load[W](s, srcStep), load[W](s, 2*srcStep), load[W](s, 3*srcStep)
		w4, w5, w6, w7 := load[W](t, 0), load[W](t, srcStep), load[W](t, 2*srcStep), load[W](t, 3*srcStep)
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = w0, w1, w2, w3, w4, w5, w6, w7
	}
}

// copyWords copies runs of one W.
func copyWords[W word](dst, src unsafe.Pointer, p *plane, _ int) {
	for i := range p.na {
		copyRow[W](unsafe.Add(dst, i*p.aDst), unsafe.Add(src, i*p.aSrc), p.nb, p.bDst, p.bSrc)
	}
}

func copyRow[W word](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for ; n > 4; n -= 4 {
		w0, w1, w2, w3 := load[W](src, 0), load[W](src, srcStep), load[W](src, 2*srcStep), load[W](src, 3*srcStep)
		store(dst, 0, w0)
		store(dst, dstStep, w1)
		store(dst, 2*dstStep, w2)
		store(dst, 3*dstStep, w3)
		dst, src = unsafe.Add(dst, 4*dstStep), unsafe.Add(src, 4*srcStep)
	}
	for j := range n {
		store(dst, j*dstStep, load[W](src, j*srcStep))
	}
}

// copyEnds copies runs of up to two W, as a first and a last that may overlap.
func copyEnds[W word](dst, src unsafe.Pointer, p *plane, _ int) {
	var w W
	last, n, dstStep, srcStep := p.run-len(w), p.nb, p.bDst, p.bSrc
	for i := range p.na {
		dst, src := unsafe.Add(dst, i*p.aDst), unsafe.Add(src, i*p.aSrc)
		for j := range n {
			d, s := unsafe.Add(dst, j*dstStep), unsafe.Add(src, j*srcStep)
			head, tail := load[W](s, 0), load[W](s, last)
			store(d, 0, head)
			store(d, last, tail)
		}
	}
}

// copySlices copies runs of any size.
func copySlices(dst, src unsafe.Pointer, p *plane, _ int) {
	for i := range p.na {
		for j := range p.nb {
			d, s := unsafe.Add(dst, i*p.aDst+j*p.bDst), unsafe.Add(src, i*p.aSrc+j*p.bSrc)
			copy(unsafe.Slice((*byte)(d), p.run), unsafe.Slice((*byte)(s), p.run))
		}
	}
}
