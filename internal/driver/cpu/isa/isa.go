// Package isa names the vector instruction sets that the CPU's kernels are written for.
package isa

import (
	"fmt"
	"slices"

	"golang.org/x/sys/cpu"
)

// A Level is a set of instructions. Each level includes those before it.
type Level uint8

// The levels.
const (
	Portable Level = iota // plain Go
	AVX2                  // with FMA, BMI2 and F16C, which every such processor has
	AVX512                // F, BW, DQ and VL
)

var names = []string{"portable", "avx2", "avx512"}

func (l Level) String() string { return names[l] }

// Best returns the highest level that this processor runs.
func Best() Level {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL:
		return AVX512
	}
	return AVX2
}

// Supported returns every level that this processor runs.
func Supported() []Level { return []Level{Portable, AVX2, AVX512}[:Best()+1] }

// Parse returns the level of that name, if this processor runs it.
func Parse(name string) (Level, error) {
	i := slices.Index(names, name)
	if i < 0 || Level(i) > Best() {
		return 0, fmt.Errorf("no vector level %q on this processor: it has %v", name, Supported())
	}
	return Level(i), nil
}
