package isa

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
)

func TestLevelsFollowTheProcessor(t *testing.T) {
	if runtime.GOARCH != "amd64" && Best() != Portable {
		t.Errorf("%s runs %v", runtime.GOARCH, Best())
	}
	x, saved := &cpu.X86, cpu.X86
	defer func() { *x = saved }()
	older, newer := []*bool{&x.HasAVX2, &x.HasFMA, &x.HasBMI2}, []*bool{&x.HasAVX512F, &x.HasAVX512BW, &x.HasAVX512DQ, &x.HasAVX512VL}
	all := []Level{Portable, AVX2, AVX512}
	for best, lacks := range [][]*bool{Portable: older, AVX2: newer, AVX512: {nil}} {
		for _, lacking := range lacks {
			for _, feature := range slices.Concat(older, newer) {
				*feature = feature != lacking
			}
			if !slices.Equal(Supported(), all[:best+1]) {
				t.Errorf("got the levels %v, want up to %v", Supported(), Level(best))
			}
			for _, level := range all {
				if got, err := Parse(level.String()); (err == nil) != (level <= Level(best)) || err == nil && got != level {
					t.Errorf("on %v, Parse(%q) = %v, %v", Level(best), level, got, err)
				}
			}
		}
	}
}

func TestParseListsTheLevels(t *testing.T) {
	if _, err := Parse("sse"); err == nil || !strings.Contains(err.Error(), `"sse"`) || !strings.Contains(err.Error(), "portable") {
		t.Errorf("got the error %v", err)
	}
}
