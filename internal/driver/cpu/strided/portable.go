package strided

import "unsafe"

// The routines in this file are sound because they form pointers only to the
// runs of their plane, and move them as arrays of bytes, which need no alignment.

type word interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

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

// copyWords copies runs of one W.
func copyWords[W word](dst, src unsafe.Pointer, p *plane, _ int) {
	for i := range p.na {
		copyRow[W](unsafe.Add(dst, i*p.aDst), unsafe.Add(src, i*p.aSrc), p.nb, p.bDst, p.bSrc)
	}
}

func copyRow[W word](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for ; n > 4; n -= 4 {
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStep)) = *(*W)(unsafe.Add(src, srcStep))
		dst, src = unsafe.Add(dst, 2*dstStep), unsafe.Add(src, 2*srcStep)
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStep)) = *(*W)(unsafe.Add(src, srcStep))
		dst, src = unsafe.Add(dst, 2*dstStep), unsafe.Add(src, 2*srcStep)
	}
	for j := range n {
		*(*W)(unsafe.Add(dst, j*dstStep)) = *(*W)(unsafe.Add(src, j*srcStep))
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
			*(*W)(d) = *(*W)(s)
			*(*W)(unsafe.Add(d, last)) = *(*W)(unsafe.Add(s, last))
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
