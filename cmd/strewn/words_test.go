package main

import (
	"errors"
	"testing"

	"github.com/strewn-go/strewn"
)

func TestPrintable(t *testing.T) {
	for want, err := range map[string]error{
		`höhe "a"\n\x1b[2J\xff\u202e`:                   errors.New("höhe \"a\"\n\x1b[2J\xff\u202e"),
		"late\nrecent operations, oldest first:\n  sum": failure{&strewn.Failure{Rank: -1, Err: errors.New("late"), Record: []string{"sum"}}},
	} {
		if got := printable(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
