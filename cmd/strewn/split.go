package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/nd"
	"github.com/strewn-go/strewn/store"
)

// A split is the value of --split: the axes along which files are spread over the ranks.
type split struct {
	text string
	axes []int
}

// addSplit gives a command that loads files its --split flag.
func addSplit(cmd *cobra.Command) *split {
	s := &split{"0", []int{0}}
	cmd.Flags().Var(s, "split", "spread each input along these axes, such as -1, 0,1 or none (default 0)")
	return s
}

func (s *split) String() string { return s.text }
func (s *split) Type() string   { return "AXES" }

func (s *split) Set(text string) error {
	*s = split{text: text}
	if strings.EqualFold(text, "none") {
		return nil
	}
	for word := range strings.SplitSeq(text, ",") {
		axis, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return errors.New("give axes such as 0, -1 or 0,1, or none")
		}
		s.axes = append(s.axes, axis)
	}
	return nil
}

// load loads a file along the axes. A single number has none, and is replicated.
func (s *split) load(job *strewn.Job, path string) (*nd.Array, error) {
	info, err := store.Stat(job, path)
	if err != nil {
		return nil, err
	}
	if len(info.Shape) == 0 {
		return store.Load(job, path)
	}
	return store.Load(job, path, nd.SplitAlong(s.axes...))
}
