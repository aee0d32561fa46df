package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// A stage is one instruction of a cast, and the size of the elements that it gives.
type stage struct {
	vex, evex instr // vex is nil if AVX2 has none
	size      int
}

func both(in instr, size int) stage { return stage{in, in, size} }
func wide(in instr, size int) stage { return stage{nil, in, size} }

var (
	intToSingle, intToDouble = both(x86.VCVTDQ2PS, 4), both(x86.VCVTDQ2PD, 8)
	singleToInt, doubleToInt = both(x86.VCVTTPS2DQ, 4), stage{x86.VCVTTPD2DQY, x86.VCVTTPD2DQ, 4}
	intToByte, intToWord     = wide(x86.VPMOVDB, 1), wide(x86.VPMOVDW, 2)
	halfToSingle             = both(x86.VCVTPH2PS, 4)
	singleToDouble           = both(x86.VCVTPS2PD, 8)
)

// casts has a row for each vectorized cast. One from an integer to a signed
// integer serves the unsigned one too.
var casts = []struct {
	from   elem
	to     []elem
	stages []stage
}{
	{i8, []elem{i16}, []stage{both(x86.VPMOVSXBW, 2)}},
	{i8, []elem{i32}, []stage{both(x86.VPMOVSXBD, 4)}},
	{i8, []elem{i64}, []stage{both(x86.VPMOVSXBQ, 8)}},
	{u8, []elem{i16}, []stage{both(x86.VPMOVZXBW, 2)}},
	{u8, []elem{i32}, []stage{both(x86.VPMOVZXBD, 4)}},
	{u8, []elem{i64}, []stage{both(x86.VPMOVZXBQ, 8)}},
	{i16, []elem{i32}, []stage{both(x86.VPMOVSXWD, 4)}},
	{i16, []elem{i64}, []stage{both(x86.VPMOVSXWQ, 8)}},
	{u16, []elem{i32}, []stage{both(x86.VPMOVZXWD, 4)}},
	{u16, []elem{i64}, []stage{both(x86.VPMOVZXWQ, 8)}},
	{i32, []elem{i64}, []stage{both(x86.VPMOVSXDQ, 8)}},
	{u32, []elem{i64}, []stage{both(x86.VPMOVZXDQ, 8)}},
	{i32, []elem{i8}, []stage{intToByte}},
	{i32, []elem{i16}, []stage{intToWord}},
	{i64, []elem{i32}, []stage{wide(x86.VPMOVQD, 4)}},

	{i8, []elem{f32}, []stage{both(x86.VPMOVSXBD, 4), intToSingle}},
	{i8, []elem{f64}, []stage{both(x86.VPMOVSXBD, 4), intToDouble}},
	{u8, []elem{f32}, []stage{both(x86.VPMOVZXBD, 4), intToSingle}},
	{u8, []elem{f64}, []stage{both(x86.VPMOVZXBD, 4), intToDouble}},
	{i16, []elem{f32}, []stage{both(x86.VPMOVSXWD, 4), intToSingle}},
	{i16, []elem{f64}, []stage{both(x86.VPMOVSXWD, 4), intToDouble}},
	{u16, []elem{f32}, []stage{both(x86.VPMOVZXWD, 4), intToSingle}},
	{u16, []elem{f64}, []stage{both(x86.VPMOVZXWD, 4), intToDouble}},
	{i32, []elem{f32}, []stage{intToSingle}},
	{i32, []elem{f64}, []stage{intToDouble}},
	{u32, []elem{f32}, []stage{wide(x86.VCVTUDQ2PS, 4)}},
	{u32, []elem{f64}, []stage{wide(x86.VCVTUDQ2PD, 8)}},
	{i64, []elem{f32}, []stage{wide(x86.VCVTQQ2PS, 4)}},
	{i64, []elem{f64}, []stage{wide(x86.VCVTQQ2PD, 8)}},
	{u64, []elem{f32}, []stage{wide(x86.VCVTUQQ2PS, 4)}},
	{u64, []elem{f64}, []stage{wide(x86.VCVTUQQ2PD, 8)}},

	{f32, []elem{i8, u8}, []stage{singleToInt, intToByte}},
	{f32, []elem{i16, u16}, []stage{singleToInt, intToWord}},
	{f32, []elem{i32}, []stage{singleToInt}},
	{f32, []elem{i64}, []stage{wide(x86.VCVTTPS2QQ, 8)}},
	{f64, []elem{i16, u16}, []stage{doubleToInt, intToWord}},
	{f64, []elem{i32}, []stage{doubleToInt}},
	{f64, []elem{i64}, []stage{wide(x86.VCVTTPD2QQ, 8)}},

	{f16, []elem{f32}, []stage{halfToSingle}},
	{f16, []elem{f64}, []stage{halfToSingle, singleToDouble}},
	{f32, []elem{f16}, nil}, // the store does it
	{f32, []elem{f64}, []stage{singleToDouble}},
	{f64, []elem{f32}, []stage{{x86.VCVTPD2PSY, x86.VCVTPD2PS, 4}}},
}

func (g *gen) casts() {
	for _, c := range casts {
		if !g.has(c.stages) {
			continue
		}
		to := c.to[0]
		lanes := g.bytes / max(c.from.size, to.size)
		name := g.loop("cast"+c.from.name+"To"+to.name, lanes, to.size, c.from.size, []string{"a"}, func(at cursor) {
			if to == f16 {
				g.storeHalf(g.load(at("a")), at("dst"))
				return
			}
			// An instruction that widens reads just what it needs from memory.
			var v operand.Op = at("a")
			if c.stages[0].size <= c.from.size {
				v = g.load(at("a"))
			}
			for _, s := range c.stages {
				v = g.into(lanes*s.size, g.pick(s.vex, s.evex), v)
			}
			g.store(v.(vec), at("dst"))
		})
		for _, to := range c.to {
			g.enter("vectorize(&s.casts[dtype.%s][dtype.%s], %s, %d, %d, %d)", c.from.name, to.name, name, lanes, to.size, c.from.size)
		}
	}
}

func (g *gen) has(stages []stage) bool {
	for _, s := range stages {
		if g.pick(s.vex, s.evex) == nil {
			return false
		}
	}
	return true
}
