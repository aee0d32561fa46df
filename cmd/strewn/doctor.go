package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn/internal/doctor"
)

const doctorHelp = `Show what this machine offers, test each part, and say how to get what is missing.

Something missing is not a failure; a test that fails is. Each MPI launcher is
tested with two ranks on this host. Under mpiexec or srun, doctor tests the job
that it is part of instead, and then the rest of rank 0's host.`

func (a *app) doctorCommand() *cobra.Command {
	limit := time.Minute
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Test the CPU, MPI and devices, and say how to get what is missing",
		Long:    doctorHelp,
		Args:    takes(0, 0),
		PreRunE: func(*cobra.Command, []string) error { return checkPositive("--timeout", limit) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			return failed(doctor.Examine(cmd.Context(), limit, func(f doctor.Finding) error { return a.show(findingReport(f)) }))
		},
	}
	cmd.Flags().DurationVar(&limit, "timeout", limit, "how long each test may take")
	return cmd
}

type findingReport doctor.Finding

func (f findingReport) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-8s %-14s %s", f.Status, f.Subject, escape(f.Found, ""))
	for _, line := range []string{f.Test, f.Advice} {
		if line != "" {
			fmt.Fprintf(&b, "\n%24s%s", "", escape(line, ""))
		}
	}
	return b.String()
}
