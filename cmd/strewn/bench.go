package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/bench"
	"github.com/strewn-go/strewn/internal/transport/mpi"
)

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench BENCHMARK",
		Short: "Time a benchmark's cases, and check their results",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("there is no benchmark %q", args[0])
		},
	}
	cmd.AddCommand(a.benchResplit())
	return cmd
}

// benchmark returns the command of one benchmark, to which the caller adds its own flags.
func (a *app) benchmark(name, short string, run func(*bench.Run) error) *cobra.Command {
	var shared bench.Run
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.run(cmd.Context(), func(job *strewn.Job) error {
				r := shared
				r.Job, r.Processes = job, 1
				if _, _, launched := mpi.Launched(); launched {
					r.Processes = job.Size()
				}
				r.Report = func(result bench.Result) error { return a.print(job, result) }
				return r.Do(run)
			})
		},
	}
	cmd.Flags().StringArrayVar(&shared.Cases, "case", nil, "run only the cases that start with `PREFIX`; may be repeated")
	cmd.Flags().Var(positive{&shared.Repeats}, "repeats", "take `N` samples, in place of a second's worth")
	return cmd
}

func (a *app) benchResplit() *cobra.Command {
	sizes := bench.DefaultResplitSizes
	cmd := a.benchmark("resplit", "Move an array to another split axis, beside a plain copy",
		func(r *bench.Run) error { return bench.Resplit(r, sizes) })
	cmd.Flags().Var(lengths(sizes.Local[:]), "local", "the `SHAPE` of each rank's part of the 5-D array")
	cmd.Flags().Var(positive{&sizes.Side}, "side", "the side `N` of the large 2-D array")
	cmd.Flags().Var(positive{&sizes.SmallSide}, "small-side", "the side `N` of the small 2-D array")
	return cmd
}

// positive is a flag whose value is a whole number above zero.
type positive struct{ n *int }

func (p positive) Type() string   { return "int" }
func (p positive) String() string { return strconv.Itoa(*p.n) }

func (p positive) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 40)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1 to 2^39", text)
	}
	*p.n = int(n)
	return nil
}

// lengths is a flag whose value is a shape with a fixed number of axes, such as 100x50.
type lengths []int

func (l lengths) Type() string { return "shape" }

func (l lengths) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(l)), "[]"), " ", "x")
}

func (l lengths) Set(text string) error {
	parts := strings.Split(text, "x")
	if len(parts) != len(l) {
		return fmt.Errorf("a shape has %d lengths here, as in %v", len(l), l)
	}
	for i, part := range parts {
		if err := (positive{&l[i]}).Set(part); err != nil {
			return err
		}
	}
	return nil
}
