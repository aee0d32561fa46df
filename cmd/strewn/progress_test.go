package main

import (
	"strings"
	"testing"
	"time"

	"github.com/strewn-go/strewn/store"
)

func TestMeterShowsOnlyLongWorkOfRankZero(t *testing.T) {
	draw := func(rank int, patience time.Duration) string {
		var out strings.Builder
		m := meter{out: &out, patience: patience}
		for done := range 5 {
			m.update(store.Progress{Path: "folder/x.npy", Saving: true, Rank: rank, Done: done, Total: 4, Ended: done == 4})
		}
		return out.String()
	}
	if got := draw(0, 0); !strings.Contains(got, "saving x.npy  75%") || !strings.HasSuffix(got, " \r") {
		t.Errorf("long work drew %q, want a bar that is then wiped", got)
	}
	if got := draw(0, time.Hour) + draw(1, 0); got != "" {
		t.Errorf("short work and another rank's drew %q", got)
	}
}
