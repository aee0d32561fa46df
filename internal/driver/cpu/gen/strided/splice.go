package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// splicePieces keeps the unfinished line in a register, with used bytes of it
// filled. Masked loads touch only the bytes that they select.
func splicePieces() {
	TEXT("splicePieces", NOSPLIT, "func(dst, room *byte, pieces []byte, rows int, first, last bool)")
	dst, room := param("dst"), param("room")
	line, mask, used := reg.Z0, reg.K1, clone(dst)
	VMOVDQU64(at(room).Offset(-64), line)
	ANDQ(Imm(63), used)
	SUBQ(used, dst)
	first, row := Load(Param("first"), GP64()), GP64()
	XORQ(row, row)

	Label("row")
	piece, left := Load(Param("pieces").Base(), GP64()), Load(Param("pieces").Len(), GP64())
	Label("piece")
	origin := clone(member("piece_origin", piece))
	ADDQ(room, origin)
	src, ahead := clone(member("piece_rowSrc", piece)), clone(member("origin_ahead", origin))
	IMULQ(row, src)
	ADDQ(member("piece_src", piece), src)
	ADDQ(member("origin_src", origin), src)

	Comment("Finish the line.")
	SUBQ(used, src)
	bits := allOnes()
	SHLXQ(used, bits, bits)
	KMOVQ(bits, mask)
	VMOVDQU8(at(src), mask, line)
	ADDQ(member("piece_run", piece), used)
	TESTQ(first, first)
	JZ(LabelRef("store"))
	XORQ(first, first)
	VMOVDQU8(line, mask, at(dst))
	JMP(LabelRef("stored"))

	Label("whole")
	VMOVDQU64(at(src), line)
	Label("store")
	VMOVNTDQ(line, at(dst))
	Label("stored")
	PREFETCHT0(sum(src, ahead).Offset(63))
	ADDQ(Imm(64), src)
	ADDQ(Imm(64), dst)
	SUBQ(Imm(64), used)
	CMPQ(used, Imm(64))
	JGE(LabelRef("whole"))

	Comment("Start the next.")
	bits = allOnes()
	BZHIQ(used, bits, bits)
	KMOVQ(bits, mask)
	VMOVDQU8_Z(at(src), mask, line)
	PREFETCHT0(sum(src, ahead).Offset(63))
	LEAQ(member("piece__size", piece), piece)
	DECQ(left)
	JNZ(LabelRef("piece"))
	INCQ(row)
	CMPQ(row, param("rows"))
	JL(LabelRef("row"))

	VMOVDQU64(line, at(room).Offset(-64))
	last := Load(Param("last"), GP64())
	IMULQ(used, last)
	TESTQ(last, last)
	JZ(LabelRef("done"))
	VMOVDQU8(line, mask, at(dst))
	Label("done")
	VZEROUPPER()
	RET()
}

func allOnes() reg.Register { return clone(I32(-1)) }
