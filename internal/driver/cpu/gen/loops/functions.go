package main

import (
	"bytes"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// An op computes a vector of results. A unary one ignores y.
type op func(g *gen, x, y vec) vec

// ops holds a function's op for each dtype that has one.
type ops map[elem]op

// elems is the order in which dtypes are generated.
var elems = []elem{i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, c64, c128}

// The loops of unsigned integers and complex numbers that are the same as
// others' are shared by package loops, and are not listed.
var (
	add = ops{
		i8: plain(x86.VPADDB), i16: plain(x86.VPADDW), i32: plain(x86.VPADDD), i64: plain(x86.VPADDQ),
		f16: plain(x86.VADDPS), f32: plain(x86.VADDPS), f64: plain(x86.VADDPD),
	}
	subtract = ops{
		i8: plain(x86.VPSUBB), i16: plain(x86.VPSUBW), i32: plain(x86.VPSUBD), i64: plain(x86.VPSUBQ),
		f16: plain(x86.VSUBPS), f32: plain(x86.VSUBPS), f64: plain(x86.VSUBPD),
	}
	multiply = ops{
		i8: multiplyBytes, i16: plain(x86.VPMULLW), i32: plain(x86.VPMULLD), i64: multiplyQuads,
		f16: plain(x86.VMULPS), f32: plain(x86.VMULPS), f64: plain(x86.VMULPD),
		c64: multiplyComplex64, c128: multiplyComplex128,
	}
	divide   = ops{f16: plain(x86.VDIVPS), f32: plain(x86.VDIVPS), f64: plain(x86.VDIVPD)}
	negative = ops{
		i8: fromZero(x86.VPSUBB), i16: fromZero(x86.VPSUBW), i32: fromZero(x86.VPSUBD), i64: fromZero(x86.VPSUBQ),
		f32: flipSign(4), f64: flipSign(8),
	}
	conjugate = ops{c64: flipSign(8), c128: flipSign(16)}
	absolute  = ops{
		i8: ofOne(x86.VPABSB), i16: ofOne(x86.VPABSW), i32: ofOne(x86.VPABSD), i64: absoluteQuads,
		f32: clearSign(4), f64: clearSign(8),
	}
	minimum = ops{
		i8: plain(x86.VPMINSB), i16: plain(x86.VPMINSW), i32: plain(x86.VPMINSD), i64: extremeQuads(x86.VPMINSQ, false, false),
		u8: plain(x86.VPMINUB), u16: plain(x86.VPMINUW), u32: plain(x86.VPMINUD), u64: extremeQuads(x86.VPMINUQ, false, true),
		f16: single.minimum, f32: single.minimum, f64: double.minimum,
	}
	maximum = ops{
		i8: plain(x86.VPMAXSB), i16: plain(x86.VPMAXSW), i32: plain(x86.VPMAXSD), i64: extremeQuads(x86.VPMAXSQ, true, false),
		u8: plain(x86.VPMAXUB), u16: plain(x86.VPMAXUW), u32: plain(x86.VPMAXUD), u64: extremeQuads(x86.VPMAXUQ, true, true),
		f16: single.maximum, f32: single.maximum, f64: double.maximum,
	}
)

// functions has a row for each vectorized kernel.Func and kernel.Reduction.
var functions = []struct {
	table, name string // the table of the Set, and the index into it
	arity       int
	ops         ops
}{
	{"funcs", "Add", 2, add},
	{"funcs", "Subtract", 2, subtract},
	{"funcs", "Multiply", 2, multiply},
	{"funcs", "Divide", 2, divide},
	{"funcs", "Negative", 1, negative},
	{"funcs", "Conjugate", 1, conjugate},
	{"funcs", "Absolute", 1, absolute},
	{"funcs", "Sqrt", 1, ops{f32: ofOne(x86.VSQRTPS), f64: ofOne(x86.VSQRTPD)}},
	{"funcs", "Rint", 1, rounding(toNearest)},
	{"funcs", "Floor", 1, rounding(downward)},
	{"funcs", "Ceil", 1, rounding(upward)},
	{"funcs", "Trunc", 1, rounding(towardZero)},
	{"combines", "Min", 2, minimum},
	{"combines", "Max", 2, maximum},
	{"combines", "BitwiseAnd", 2, bitwise((*gen).and)},
	{"combines", "BitwiseOr", 2, bitwise((*gen).or)},
	{"combines", "BitwiseXor", 2, bitwise((*gen).xor)},
}

func (g *gen) functions() {
	for _, f := range functions {
		for _, t := range elems {
			// AVX-512 has no instruction that adds and subtracts by turns without fusing.
			if f.ops[t] == nil || g.isa == avx512 && f.name == "Multiply" && (t == c64 || t == c128) {
				continue
			}
			lanes, load, store := g.bytes/t.size, g.load, g.store
			if t == f16 { // computed in float32
				lanes, load, store = lanes/2, g.loadHalf, g.storeHalf
			}
			name := g.loop(lower(f.name)+t.name, lanes, t.size, t.size, []string{"a", "b"}[:f.arity], func(at cursor) {
				x := load(at("a"))
				y := x
				if f.arity > 1 {
					y = load(at("b"))
				}
				store(f.ops[t](g, x, y), at("dst"))
			})
			g.enter("vectorize(&s.%s[kernel.%s][dtype.%s], %s, %d, %d, %[6]d)", f.table, f.name, t.name, name, lanes, t.size)
		}
	}
}

func lower(name string) string { return strings.ToLower(name[:1]) + name[1:] }

func (g *gen) loadHalf(m operand.Mem) vec { return g.do(x86.VCVTPH2PS, m) }

func (g *gen) storeHalf(v vec, m operand.Mem) {
	const toNearestEven = operand.U8(0)
	g.VCVTPS2PH(toNearestEven, v, m)
}

func bitwise(f op) ops { return ops{i8: f, i16: f, i32: f, i64: f} }

func plain(in instr) op {
	return func(g *gen, x, y vec) vec { return g.do(in, y, x) }
}

func fromZero(sub instr) op {
	return func(g *gen, x, _ vec) vec { return g.do(sub, x, g.constant(0)) }
}

func flipSign(size int) op {
	return func(g *gen, x, _ vec) vec { return g.xor(x, g.topBit(size)) }
}

func ofOne(in instr) op {
	return func(g *gen, x, _ vec) vec { return g.do(in, x) }
}

func clearSign(size int) op {
	return func(g *gen, x, _ vec) vec {
		return g.and(x, g.constant(append(bytes.Repeat([]byte{0xff}, size-1), 0x7f)...))
	}
}

func absoluteQuads(g *gen, x, _ vec) vec {
	if g.isa == avx512 {
		return g.do(x86.VPABSQ, x)
	}
	return g.do(four(x86.VBLENDVPD), x, g.do(x86.VPSUBQ, x, g.constant(0)), x)
}

// The immediate operands of the instructions that round to whole numbers.
const toNearest, downward, upward, towardZero = 8, 9, 10, 11

func rounding(mode operand.U8) ops {
	round := func(size int) op {
		return func(g *gen, x, _ vec) vec { return g.do(g.instruction(opTrunc, size), mode, x) }
	}
	return ops{f32: round(4), f64: round(8)}
}

// multiplyBytes multiplies the even and the odd bytes as words.
func multiplyBytes(g *gen, x, y vec) vec {
	even := g.and(g.do(x86.VPMULLW, y, x), g.constant(0xff, 0))
	odd := g.do(x86.VPMULLW, g.and(y, g.constant(0, 0xff)), g.do(x86.VPSRLW, operand.U8(8), x))
	return g.or(even, odd)
}

func multiplyQuads(g *gen, x, y vec) vec {
	if g.isa == avx512 {
		return g.do(x86.VPMULLQ, y, x)
	}
	high := func(v vec) vec { return g.do(x86.VPSRLQ, operand.U8(32), v) }
	cross := g.do(x86.VPADDQ, g.do(x86.VPMULUDQ, high(x), y), g.do(x86.VPMULUDQ, x, high(y)))
	return g.do(x86.VPADDQ, g.do(x86.VPMULUDQ, x, y), g.do(x86.VPSLLQ, operand.U8(32), cross))
}

func multiplyComplex64(g *gen, x, y vec) vec {
	byReal := g.do(x86.VMULPS, y, g.do(x86.VMOVSLDUP, x))
	byImag := g.do(x86.VMULPS, g.do(x86.VPERMILPS, operand.U8(0b10_11_00_01), y), g.do(x86.VMOVSHDUP, x))
	return g.do(three(x86.VADDSUBPS), byImag, byReal)
}

func multiplyComplex128(g *gen, x, y vec) vec {
	byReal := g.do(x86.VMULPD, y, g.do(x86.VMOVDDUP, x))
	byImag := g.do(x86.VMULPD, g.do(x86.VPERMILPD, operand.U8(0b0101), y), g.do(x86.VPERMILPD, operand.U8(0b1111), x))
	return g.do(three(x86.VADDSUBPD), byImag, byReal)
}

// extremeQuads is the minimum or maximum of 64-bit integers, for which AVX2 has only a signed comparison.
func extremeQuads(evex instr, greatest, unsigned bool) op {
	return func(g *gen, x, y vec) vec {
		if g.isa == avx512 {
			return g.do(evex, y, x)
		}
		p, q := x, y
		if unsigned {
			top := g.topBit(8)
			p, q = g.xor(x, top), g.xor(y, top)
		}
		if greatest {
			p, q = q, p
		}
		return g.do(four(x86.VBLENDVPD), g.do(x86.VPCMPGTQ, q, p), y, x)
	}
}

// A precision holds the instructions of one size of float.
type precision struct{ min, max, add, compare, blend instr }

var (
	single = precision{x86.VMINPS, x86.VMAXPS, x86.VADDPS, x86.VCMPPS, four(x86.VBLENDVPS)}
	double = precision{x86.VMINPD, x86.VMAXPD, x86.VADDPD, x86.VCMPPD, four(x86.VBLENDVPD)}
)

// The instructions give their second operand for two zeros, so both orders are
// taken and their sign bits merged.

func (p precision) minimum(g *gen, x, y vec) vec {
	return p.passNaN(g, x, y, g.or(g.do(p.min, x, y), g.do(p.min, y, x)))
}

func (p precision) maximum(g *gen, x, y vec) vec {
	return p.passNaN(g, x, y, g.and(g.do(p.max, x, y), g.do(p.max, y, x)))
}

// passNaN returns v, but x + y where either is NaN.
func (p precision) passNaN(g *gen, x, y, v vec) vec {
	const unordered = operand.U8(3)
	if g.isa == avx2 {
		return g.do(p.blend, g.do(p.compare, unordered, y, x), g.do(p.add, y, x), v)
	}
	nan := g.K()
	g.emit(p.compare, unordered, y, x, nan)
	g.emit(p.add, y, x, nan, v)
	return v
}

// logicals writes the logical reductions for each size of element. Operand c
// points to 16 bytes that mask the bits which make an element true, and then
// 16 that repeat the dtype's 1.
func (g *gen) logicals() {
	equal := map[int]instr{1: x86.VPCMPEQB, 2: x86.VPCMPEQW, 4: x86.VPCMPEQD, 8: x86.VPCMPEQQ, 16: x86.VPCMPEQQ}
	andNot := three(x86.VPANDN)
	for _, r := range []struct {
		name string
		// result is given masks of where each operand is false.
		result func(x, y, one vec) vec
	}{
		{"LogicalAnd", func(x, y, one vec) vec { return g.do(andNot, one, g.or(x, y)) }},
		{"LogicalOr", func(x, y, one vec) vec { return g.do(andNot, one, g.and(x, y)) }},
		{"LogicalXor", func(x, y, one vec) vec { return g.and(one, g.xor(x, y)) }},
	} {
		for _, size := range sizes {
			name := g.loop(sized(lower(r.name), size), g.bytes/size, size, size, []string{"a", "b", "c"}, func(at cursor) {
				patterns := operand.Mem{Base: at("c").Base}
				mask, zero := g.broadcast(16, patterns), g.constant(0)
				isFalse := func(m operand.Mem) vec {
					v := g.do(equal[size], zero, g.and(g.load(m), mask))
					if size == 16 {
						v = g.and(v, g.do(x86.VPSHUFD, operand.U8(0b01_00_11_10), v))
					}
					return v
				}
				g.store(r.result(isFalse(at("a")), isFalse(at("b")), g.broadcast(16, patterns.Offset(16))), at("dst"))
			})
			g.enter("s.vectorizeLogical(kernel.%s, %s, %d, %d)", r.name, name, g.bytes/size, size)
		}
	}
}
