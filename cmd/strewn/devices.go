package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn/device"
)

func (a *app) devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List each device, with the filter that picks it",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			all, missing := device.All()
			report := devicesReport{Missing: []string{}}
			for _, d := range all {
				i := d.Info()
				report.Devices = append(report.Devices,
					deviceReport{d.String(), i.Backend, i.Type, i.Name, i.Vendor, i.Driver, i.Cores, i.Memory, i.MaxBuffer, d.HasFloat64()})
			}
			if missing != nil {
				report.Missing = strings.Split(missing.Error(), "\n")
			}
			return failed(a.show(report))
		},
	}
}

type devicesReport struct {
	Devices []deviceReport `json:"devices"`
	Missing []string       `json:"missing"` // why a backend has none
}

type deviceReport struct {
	Filter    string `json:"filter"`
	Backend   string `json:"backend"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	Vendor    string `json:"vendor"`
	Driver    string `json:"driver"`
	Cores     int    `json:"cores"`
	Memory    int    `json:"memory_bytes"`
	MaxBuffer int    `json:"max_buffer_bytes"`
	Float64   bool   `json:"float64"`
}

func (r devicesReport) String() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "filter\tcores\tmemory\tlargest buffer\tfloat64\tname")
	for _, d := range r.Devices {
		doubles := map[bool]string{true: "yes", false: "no"}[d.Float64]
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s (%s)\n",
			d.Filter, d.Cores, byteSize(d.Memory), byteSize(d.MaxBuffer), doubles, escape(d.Name, ""), escape(d.Driver, ""))
	}
	table.Flush()
	for _, why := range r.Missing {
		fmt.Fprintf(&b, "\n%s\n", escape(why, ""))
	}
	return strings.TrimSuffix(b.String(), "\n")
}
