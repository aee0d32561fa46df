package loops

import (
	"math"
	"math/big"
	"sync"
)

// These functions are the reference for the formulas, and share nothing with their generator.

const exactBits = 128

func exactly(v float64) *big.Float { return new(big.Float).SetPrec(exactBits).SetFloat64(v) }

// exactPi is by Gauss and Legendre's means, with the bits to reduce any float64.
var exactPi = sync.OnceValue(func() *big.Float {
	wide := func(v float64) *big.Float { return exactly(v).SetPrec(1024 + 2*exactBits) }
	a, b, t := wide(1), wide(0).Sqrt(wide(0.5)), wide(0.25)
	for i := range 12 {
		mean := wide(0).Add(a, b)
		mean.SetMantExp(mean, -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), i))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t)
})

// taylor sums the terms x^n/n! apart by n modulo 4, without the first.
func taylor(x *big.Float) (sums [4]*big.Float) {
	sums = [4]*big.Float{exactly(0), exactly(0), exactly(0), exactly(0)}
	term := exactly(1)
	for n := 1; term.Sign() != 0 && term.MantExp(nil) > x.MantExp(nil)-exactBits; n++ {
		term.Quo(term.Mul(term, x), exactly(float64(n)))
		sums[n%4].Add(sums[n%4], term)
	}
	return sums
}

func exactExp(x *big.Float) *big.Float {
	if rough, _ := x.Float64(); math.Abs(rough) > 1000 {
		x = exactly(math.Copysign(1000, rough)) // as far out of range
	}
	const halvings = 16
	y := exactly(1)
	for _, sum := range taylor(exactly(0).SetMantExp(x, -halvings)) {
		y.Add(y, sum)
	}
	for range halvings {
		y.Mul(y, y)
	}
	return y
}

// exactLog solves exp(y) = x by Newton's method.
func exactLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	y := exactly(math.Log(fraction) + float64(exponent)*math.Ln2)
	for range 2 {
		step := exactly(x)
		step.Quo(step, exactExp(y))
		y.Add(y, step.Sub(step, exactly(1)))
	}
	return y
}

func exactTanh(x float64) *big.Float {
	if math.Abs(x) < 1 {
		s := taylor(exactly(x))
		return s[1].Quo(s[1].Add(s[1], s[3]), s[0].Add(s[0].Add(s[0], s[2]), exactly(1)))
	}
	e := exactExp(exactly(2 * max(-400, min(x, 400))))
	return e.Quo(exactly(0).Sub(e, exactly(1)), exactly(0).Add(e, exactly(1)))
}

func exactSinCos(x float64) (sin, cos *big.Float) {
	quarter := new(big.Float).SetMantExp(exactPi(), -1)
	r := new(big.Float).Quo(exactly(x), quarter)
	k, _ := r.Add(r, exactly(math.Copysign(0.5, x))).Int(nil)
	s := taylor(exactly(0).Sub(exactly(x), r.Mul(r.SetInt(k), quarter)))
	sin, cos = s[1].Sub(s[1], s[3]), s[0].Add(s[0].Sub(s[0], s[2]), exactly(1))
	for range k.Mod(k, big.NewInt(4)).Int64() {
		sin, cos = cos, sin.Neg(sin)
	}
	return sin, cos
}
