package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// copyExact copies runs of one register, four at a turn.
func copyExact(size int) {
	r := newRoutine(named("copy", size))
	dstStep, srcStep := clone(r.field("bDst")), clone(r.field("bSrc"))
	r.eachRow(func(dst, src reg.Register) {
		runs := clone(r.field("nb"))
		SUBQ(Imm(4), runs)
		JL(LabelRef("rest"))
		Label("four")
		var stores []func(Mem)
		for pair := range 2 {
			if pair == 0 || size >= 4 {
				r.prefetch(src, 0)
			}
			stores = append(stores, load(size, at(src)), load(size, sum(src, srcStep)))
			LEAQ(Mem{Base: src, Index: srcStep, Scale: 2}, src)
		}
		for _, store := range stores {
			store(at(dst))
			ADDQ(dstStep, dst)
		}
		SUBQ(Imm(4), runs)
		JGE(LabelRef("four"))
		Label("rest")
		ADDQ(Imm(4), runs)
		JZ(LabelRef("done"))
		Label("one")
		r.prefetch(src, 0)
		move(size, at(src), at(dst))
		ADDQ(srcStep, src)
		ADDQ(dstStep, dst)
		DECQ(runs)
		JNZ(LabelRef("one"))
		Label("done")
	})
}

// copyEnds copies runs of up to two registers, as a first and a last that may overlap.
func copyEnds(size int) {
	r := newRoutine(named("copyEnds", size))
	run := clone(r.field("run"))
	r.eachRun(func(dst, src reg.Register) {
		r.prefetch(src, 0)
		moveEnds(size, dst, src, run)
	})
}

func moveEnds(size int, dst, src, n reg.Register) {
	head, tail := load(size, at(src)), load(size, sum(src, n).Offset(-size))
	head(at(dst))
	end := GP64()
	LEAQ(sum(dst, n), end)
	tail(at(end).Offset(-size))
}

// copyLong copies runs of more than 64 bytes.
func copyLong() {
	r := newRoutine("copyLong")
	last := clone(r.field("run"))
	SUBQ(Imm(64), last)
	r.eachRun(func(dst, src reg.Register) {
		i, next := GP64(), GP64()
		XORQ(i, i)
		LEAQ(sum(src, r.ahead), next)
		Label("line")
		PREFETCHT0(sum(next, i))
		move(64, sum(src, i), sum(dst, i))
		ADDQ(Imm(64), i)
		CMPQ(i, last)
		JL(LabelRef("line"))
		PREFETCHT0(sum(next, i))
		move(64, sum(src, last), sum(dst, last))
	})
}

// fill repeats one element along each row.
func fill(size int) {
	r := newRoutine(named("fill", size))
	last := clone(r.field("nb"))
	IMULQ(r.field("run"), last)
	SUBQ(Imm(32), last)
	broadcast := map[int]func(from, to Op){
		1:  func(from, to Op) { VPBROADCASTB(from, to) },
		2:  func(from, to Op) { VPBROADCASTW(from, to) },
		4:  func(from, to Op) { VPBROADCASTD(from, to) },
		8:  func(from, to Op) { VPBROADCASTQ(from, to) },
		16: VBROADCASTI128,
	}[size]
	r.eachRow(func(dst, src reg.Register) {
		v, i := YMM(), GP64()
		broadcast(at(src), v)
		XORQ(i, i)
		Label("store")
		VMOVDQU(v, sum(dst, i))
		ADDQ(Imm(32), i)
		CMPQ(i, last)
		JL(LabelRef("store"))
		VMOVDQU(v, sum(dst, last))
	})
}

// shuffle builds 16 bytes at a time from windows of the source.
func shuffle(windows int) {
	r := newRoutine(named("shuffle", windows))
	table := clone(r.field("shuffle"))
	var offsets, masks []reg.Register
	for i := range windows {
		offsets, masks = append(offsets, clone(member("shuffle_offsets", table).Offset(8*i))), append(masks, XMM())
		VMOVDQU(member("shuffle_masks", table).Offset(16*i), masks[i])
	}
	r.eachRow(func(dst, src reg.Register) {
		turns := clone(r.field("nb"))
		Label("turn")
		r.prefetch(src, 0)
		var result reg.Register
		for i := range windows {
			v := XMM()
			VMOVDQU(sum(src, offsets[i]), v)
			VPSHUFB(masks[i], v, v)
			if i > 0 {
				VPOR(result, v, v)
			}
			result = v
		}
		VMOVDQU(result, at(dst))
		ADDQ(r.field("bDst"), dst)
		ADDQ(r.field("bSrc"), src)
		DECQ(turns)
		JNZ(LabelRef("turn"))
	})
}
