package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestDriversWordsStayText(t *testing.T) {
	const raw, escaped = "a\x1b[2J\t\n\u202eb", `a\x1b[2J\t\n\u202eb`
	for _, report := range []fmt.Stringer{
		devicesReport{Devices: []deviceReport{{Name: raw, Driver: raw}}, Missing: []string{raw}},
		findingReport{Found: raw, Test: raw, Advice: raw},
	} {
		if got := report.String(); strings.Count(got, escaped) != 3 {
			t.Errorf("got %q", got)
		}
	}
}
