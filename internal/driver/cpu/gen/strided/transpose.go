package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transpose copies a plane in patches that are transposed in registers: 32
// bytes along b, by 16 bytes (8, of single bytes) along a. The last patch on
// each axis steps back to overlap the one before, so there are no edges.
func transpose(size int) {
	r := newRoutine(named("transpose", size))
	rows, columns := 32/size, min(16/size, 8) // of a patch, in the source
	srcStep, dstStep := clone(r.field("bSrc")), clone(r.field("aDst"))
	rowsLeft := clone(r.field("nb"))

	Label("band")
	dst, src, left := clone(r.dst), clone(r.src), clone(r.field("na"))
	Label("patch")
	Comment("Prefetch once for each line of the source.")
	TESTQ(U32(63&^(columns*size-1)), src)
	JNZ(LabelRef("load"))
	prefetchRows(r, src, srcStep, rows)
	Label("load")
	for _, v := range transposePatch(size, walker(src, srcStep)) {
		VMOVDQU(v, at(dst))
		ADDQ(dstStep, dst)
	}
	ADDQ(Imm(uint64(columns*size)), src)
	SUBQ(Imm(uint64(columns)), left)
	CMPQ(left, Imm(uint64(columns)))
	JGE(LabelRef("patch"))
	TESTQ(left, left)
	JZ(LabelRef("bandDone"))
	stepBack(left, columns, src, size, dst, dstStep)
	JMP(LabelRef("patch"))

	Label("bandDone")
	prefetchRows(r, r.src, srcStep, rows)
	step := GP64()
	IMUL3Q(Imm(uint64(rows)), srcStep, step)
	ADDQ(step, r.src)
	ADDQ(Imm(32), r.dst)
	SUBQ(Imm(uint64(rows)), rowsLeft)
	CMPQ(rowsLeft, Imm(uint64(rows)))
	JGE(LabelRef("band"))
	TESTQ(rowsLeft, rowsLeft)
	JZ(LabelRef("done"))
	stepBack(rowsLeft, rows, r.dst, size, r.src, srcStep)
	JMP(LabelRef("band"))

	Label("done")
	VZEROUPPER()
	RET()
}

func prefetchRows(r routine, src, step reg.Register, rows int) {
	from := GP64()
	LEAQ(sum(src, r.ahead), from)
	next := walker(from, step)
	for range rows {
		PREFETCHT0(next())
	}
}

// stepBack moves two pointers, whose strides are size and step, back until want indices are left.
func stepBack(left reg.Register, want int, dense reg.Register, size int, strided, step reg.Register) {
	SUBQ(Imm(uint64(want)), left)
	bytes := GP64()
	IMUL3Q(Imm(uint64(size)), left, bytes)
	ADDQ(bytes, dense)
	IMULQ(step, left)
	ADDQ(left, strided)
	MOVQ(U32(want), left)
}

// walker returns a function that gives the address of each row in turn, good until its next call.
func walker(first, step reg.Register) func() Mem {
	row, i := clone(first), -1
	return func() Mem {
		if i++; i%2 == 1 {
			return sum(row, step)
		}
		if i > 0 {
			LEAQ(Mem{Base: row, Index: step, Scale: 2}, row)
		}
		return at(row)
	}
}

// transposePatch loads a patch and returns its columns. The first half of the
// rows go to the registers' low halves, and the rest to the high, so that no
// shuffle has to cross between halves.
func transposePatch(size int, nextRow func() Mem) []reg.VecPhysical {
	// Left to itself, avo would take registers that AVX2 lacks.
	v := []reg.VecPhysical{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7}
	spare := []reg.VecPhysical{reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15}
	load := func(to reg.VecPhysical) { VMOVDQU(nextRow(), to.AsX()) }
	loadHigh := func(to reg.VecPhysical) { VINSERTI128(Imm(1), nextRow(), to, to) }
	if size == 1 {
		// Sixteen rows would take every register, so pair them up into words.
		size = 2
		load = func(to reg.VecPhysical) {
			VMOVQ(nextRow(), to.AsX())
			VMOVQ(nextRow(), spare[0].AsX())
			VPUNPCKLBW(spare[0].AsX(), to.AsX(), to.AsX())
		}
		loadHigh = func(to reg.VecPhysical) {
			load(spare[1])
			VINSERTI128(Imm(1), spare[1].AsX(), to, to)
		}
	}
	n := 16 / size
	for _, to := range v[:n] {
		load(to)
	}
	for _, to := range v[:n] {
		loadHigh(to)
	}

	// A perfect shuffle, repeated log2(n) times, transposes n rows of n.
	low := map[int]func(...Op){2: VPUNPCKLWD, 4: VPUNPCKLDQ, 8: VPUNPCKLQDQ}[size]
	high := map[int]func(...Op){2: VPUNPCKHWD, 4: VPUNPCKHDQ, 8: VPUNPCKHQDQ}[size]
	for done := 1; done < n; done *= 2 {
		for i := range n / 2 {
			low(v[i+n/2], v[i], spare[2*i])
			high(v[i+n/2], v[i], spare[2*i+1])
		}
		v, spare = spare, v
	}
	return v[:n]
}
