package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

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
	cmd.AddCommand(a.benchResplit(), a.benchCollectives(), a.benchOverlap(),
		a.benchmark("queue", "Time a step at two depths of queue, and an idle job", bench.Queue))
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

func (a *app) benchCollectives() *cobra.Command {
	sizes := bench.DefaultMessageSizes
	cmd := a.benchmark("collectives", "Time messages and collectives, waiting for each",
		func(r *bench.Run) error { return bench.Collectives(r, sizes) })
	cmd.Flags().Var(positive{&sizes.Medium}, "medium", "the `BYTES` of the medium allreduce and alltoall")
	cmd.Flags().Var(positive{&sizes.Message}, "message", "the `BYTES` of the large ping-pong and alltoall")
	cmd.Flags().Var(positive{&sizes.Large}, "large", "the `BYTES` of the large allreduce")
	cmd.PreRun = func(*cobra.Command, []string) { a.twoRanksByDefault() }
	return cmd
}

func (a *app) benchOverlap() *cobra.Command {
	bytes, bandwidth, latency, realLink := 8<<20, 50_000_000, time.Millisecond, false
	cmd := a.benchmark("overlap", "Time compute and communication alone and together, on a slow link",
		func(r *bench.Run) error { return bench.Overlap(r, bytes) })
	cmd.Flags().Var(positive{&bytes}, "bytes", "about how many `BYTES` each rank sends")
	cmd.Flags().Var(positive{&bandwidth}, "bandwidth", "the `BYTES` a second of the simulated link")
	cmd.Flags().DurationVar(&latency, "latency", latency, "the latency of the simulated link")
	cmd.Flags().BoolVar(&realLink, "real-link", false, "simulate nothing: use the network as it is")
	cmd.PreRun = func(*cobra.Command, []string) {
		if a.twoRanksByDefault(); !realLink {
			a.config.Bandwidth, a.config.Latency = bandwidth, latency
		}
	}
	return cmd
}

// twoRanksByDefault makes two the default number of ranks.
func (a *app) twoRanksByDefault() {
	if a.config.Ranks == 0 && os.Getenv("STREWN_RANKS") == "" {
		a.config.Ranks = 2
	}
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
