package main

import (
	"math"
	"slices"
	"testing"
)

func TestConstants(t *testing.T) {
	gotLn2, _ := ln2.Float64()
	gotHalfPi, _ := halfPi.Float64()
	if gotLn2 != math.Ln2 || gotHalfPi != math.Pi/2 {
		t.Errorf("ln(2) is %v and π/2 is %v", gotLn2, gotHalfPi)
	}
}

func TestEconomizeSpendsItsTolerance(t *testing.T) {
	const lo, hi, tolerance = -0.25, 1, 1e-9
	short, worst := factorials(0, 1, hyperbolic).economize(lo, hi, tolerance), 0.0
	for x := lo; x <= hi; x += 1.0 / 256 {
		total := exact(0)
		for _, c := range slices.Backward(short) {
			total = sum(product(total, exact(x)), c)
		}
		got, _ := total.Float64()
		worst = max(worst, math.Abs(got-math.Exp(x)))
	}
	// Taylor's series needs 13 terms.
	if worst > tolerance || len(short) != 9 {
		t.Errorf("%d terms are off by %g", len(short), worst)
	}
}
