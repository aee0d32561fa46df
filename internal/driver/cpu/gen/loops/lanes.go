package main

import (
	"encoding/binary"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// aheadBytes is how far ahead a formula's loop fetches its operands. It is a
// block, so that memory is busy with the next one while this one is computed.
const aheadBytes = 4096

func (g *gen) elementaries() {
	for _, e := range elementaries {
		for _, l := range layouts {
			f := e.formula(l, g.isa)
			name := g.formulaLoop(lower(e.name)+l.name, f, e.together*g.bytes/avx2.bytes)
			if f.escapes() {
				name = "resuming(" + name + ", " + lower(e.name) + l.name + ")"
			}
			g.enter("s.funcs[kernel.%s][dtype.%s] = %s", e.name, l.name, name)
		}
	}
}

func (f *formula) escapes() bool {
	return slices.ContainsFunc(f.steps, func(v *value) bool { return v.op == opEscape })
}

// formulaLoop writes a Loop for any number of elements, as the portable one is
// too slow to take the rest: whole groups of vectors, and then single vectors
// under a mask. If f escapes, the loop stops before the first vector in which
// an element does, and returns how many elements are left.
func (g *gen) formulaLoop(name string, f *formula, together int) string {
	if f.escapes() {
		name = g.begin(name, "dst, a, b, c", "n", "left")
	} else {
		name = g.begin(name, "dst, a, b, c", "n")
	}
	lanes, n, i := g.bytes/f.size, g.param("n"), g.GP64()
	dst := operand.Mem{Base: g.param("dst"), Index: i, Scale: 1}
	var srcs []operand.Mem
	for _, name := range []string{"a", "b"}[:len(f.inputs)] {
		srcs = append(srcs, operand.Mem{Base: g.param(name), Index: i, Scale: 1})
	}
	advance := func(vectors int) {
		g.ADDQ(operand.U32(vectors*g.bytes), i)
		g.SUBQ(operand.U8(vectors*lanes), n)
	}
	g.XORQ(i, i)

	g.Label("group")
	g.CMPQ(n, operand.U8(together*lanes))
	g.JLT(operand.LabelRef("single"))
	inputs := make([][]reg.Register, len(srcs))
	for j, src := range srcs {
		for offset := 0; offset < together*g.bytes; offset += g.bytes {
			if inputs[j] = append(inputs[j], g.load(src.Offset(offset))); offset%64 == 0 {
				g.PREFETCHT0(src.Offset(offset + aheadBytes))
			}
		}
	}
	for j, v := range g.evaluate(f, inputs, "single") {
		g.VMOVUPS(v, dst.Offset(j*g.bytes))
	}
	advance(together)
	g.JMP(operand.LabelRef("group"))

	g.Label("single")
	g.TESTQ(n, n)
	g.JLE(operand.LabelRef("done"))
	mask := g.firstLanes(n, f.size)
	for j, src := range srcs {
		inputs[j] = []reg.Register{g.loadMasked(src, mask, f.size)}
	}
	g.storeMasked(g.evaluate(f, inputs, "done")[0], dst, mask, f.size)
	advance(1)
	g.JMP(operand.LabelRef("single"))

	g.Label("done")
	if f.escapes() {
		g.Store(n, g.Return("left"))
	}
	g.end()
	return name
}

// firstLanes returns the mask of a vector's first n elements, or all of them.
func (g *gen) firstLanes(n reg.Register, size int) reg.Register {
	count, bits := g.GP64(), g.GP64()
	g.MOVQ(operand.U32(g.bytes/size), count)
	g.CMPQ(n, count)
	g.CMOVQLT(n, count)
	if g.isa == avx2 {
		g.SHLQ(operand.U8(3), count) // a byte for each lane
	}
	g.MOVQ(operand.I32(-1), bits)
	g.BZHIQ(count, bits, bits)
	if g.isa == avx2 {
		return g.do(bySize(size, x86.VPMOVSXBD, x86.VPMOVSXBQ), g.into(16, two(x86.VMOVQ), bits))
	}
	mask := g.K()
	g.KMOVQ(bits, mask)
	return mask
}

func bySize(size int, single, double instr) instr {
	if size == 4 {
		return single
	}
	return double
}

func (g *gen) loadMasked(m operand.Mem, mask reg.Register, size int) vec {
	return g.do(g.pick(maskedMove(size), bySize(size, three(x86.VMOVUPS_Z), three(x86.VMOVUPD_Z))), m, mask)
}

func (g *gen) storeMasked(v reg.Register, m operand.Mem, mask reg.Register, size int) {
	g.emit(g.pick(maskedMove(size), bySize(size, x86.VMOVUPS, x86.VMOVUPD)), v, mask, m)
}

func maskedMove(size int) instr { return bySize(size, three(x86.VMASKMOVPS), three(x86.VMASKMOVPD)) }

// evaluate writes f for several vectors of each input, a step of each by
// turns, and returns the results. It jumps to a label if an element escapes.
func (g *gen) evaluate(f *formula, inputs [][]reg.Register, escape operand.LabelRef) []reg.Register {
	held, lastUse, together := map[*value][]reg.Register{}, map[*value]*value{}, len(inputs[0])
	for i, v := range f.inputs {
		held[v] = inputs[i]
	}
	for _, v := range f.steps {
		for _, arg := range v.args {
			lastUse[arg] = v
		}
	}
	for _, v := range f.steps {
		for _, arg := range v.args {
			if arg.op == opConstant {
				c := g.constant(binary.LittleEndian.AppendUint64(nil, arg.bits)[:f.size]...)
				held[arg] = slices.Repeat([]reg.Register{c}, together)
			}
		}
		first := v.args[0]
		for j := range together {
			var args []reg.Register
			for _, arg := range v.args {
				args = append(args, held[arg][j])
			}
			if v.op == opEscape {
				g.jumpIfAny(args[0], escape)
			} else {
				held[v] = append(held[v], g.operate(v, f.size, args, first.op != opConstant && lastUse[first] == v))
			}
		}
	}
	return held[f.result]
}

func (g *gen) jumpIfAny(compared reg.Register, to operand.LabelRef) {
	g.emit(g.pick(two(x86.VTESTPS), two(x86.KORTESTW)), compared, compared)
	g.JNE(to)
}

func (g *gen) instruction(op *operation, size int) instr {
	return g.pick(op.vex[size/8], op.evex[size/8])
}

// operate writes one step for one vector. It may overwrite the first argument if that is spent.
func (g *gen) operate(v *value, size int, args []reg.Register, spent bool) reg.Register {
	in := g.instruction(v.op, size)
	var ops []operand.Op
	for _, arg := range slices.Backward(args) {
		ops = append(ops, arg)
	}
	switch v.op {
	case opFMA, opFMS:
		if !spent {
			ops[2] = g.do(x86.VMOVAPS, args[0])
		}
		g.emit(in, ops...)
		return ops[2].(reg.Register)
	case opPick:
		return g.blend(in, args[0], args[1], args[2])
	case opTopBit:
		if g.isa == avx2 {
			return args[0]
		}
	case opLeft, opRight, opTrunc, opLess, opEqual:
		ops = slices.Insert(ops, 0, operand.Op(operand.U8(v.bits)))
	}
	if v.op.out == asCondition {
		return g.condition(in, ops...)
	}
	return g.do(in, ops...)
}

// condition emits an instruction whose result is a mask: a vector in AVX2, and a mask register in AVX-512.
func (g *gen) condition(in instr, ops ...operand.Op) reg.Register {
	if g.isa == avx2 {
		return g.do(in, ops...)
	}
	mask := g.K()
	g.emit(in, append(ops, mask)...)
	return mask
}

func (g *gen) blend(in instr, mask, yes, no operand.Op) vec {
	if g.isa == avx2 {
		return g.do(in, mask, yes, no)
	}
	// Avo takes every masked instruction to read its destination, which would then never be free.
	return g.do(func(ops ...operand.Op) (*ir.Instruction, error) {
		i, err := in(ops...)
		if err == nil {
			i.Inputs = ops[:3]
		}
		return i, err
	}, yes, no, mask)
}
