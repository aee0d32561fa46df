package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/bench"
	"github.com/strewn-go/strewn/internal/doctor"
)

// probeCommand holds what doctor and bench run in fresh processes. Each prints
// one line of JSON, and leaves it to its parent to judge a wrong result.
func (a *app) probeCommand() *cobra.Command {
	answer := func(value any, err error) error {
		if err == nil {
			err = json.NewEncoder(a.out).Encode(value)
		}
		return failed(err)
	}
	selfTest := &cobra.Command{
		Use:  "self-test",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return answer(doctor.SelfTest(cmd.Context(), a.config), nil)
		},
	}
	lookup := &cobra.Command{
		Use:  "lookup FILTER",
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error { return answer(bench.Lookup(args[0])) },
	}
	launches, repeats := 1, 1
	ring := &cobra.Command{
		Use:  "ring",
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.run(cmd.Context(), func(job *strewn.Job) error {
				report := func(result bench.Result) error { return answer(result, nil) }
				return bench.Ring(&bench.Run{Job: job, Processes: 1, Repeats: repeats, Report: report}, launches)
			})
		},
	}
	ring.Flags().Var(count(&launches, bench.MaxLaunches), "launches", "the `N` kernels in one sample")
	ring.Flags().Var(count(&repeats, maxRepeats), "repeats", "take `N` samples")

	cmd := &cobra.Command{Use: "probe", Hidden: true}
	cmd.AddCommand(selfTest, lookup, ring)
	return cmd
}
