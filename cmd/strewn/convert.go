package main

import (
	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/nd"
	"github.com/strewn-go/strewn/store"
)

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert IN OUT",
		Short:   "Copy an array to another file, format or dtype",
		Example: "  strewn convert temps.npy small.npy --dtype float16",
		Args:    takes(2, 2),
	}
	split := addSplit(cmd)
	typeName := cmd.Flags().String("dtype", "", "cast the elements to `T`, such as float32, as NumPy's astype does")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var to dtype.DType
		if cmd.Flags().Changed("dtype") {
			if to, err = dtype.Parse(*typeName); err != nil {
				return err
			}
		}
		if err := store.CheckName(args[1]); err != nil {
			return failure{err}
		}
		return a.run(cmd.Context(), func(job *strewn.Job) error {
			x, err := split.load(job, args[0])
			if err != nil {
				return err
			}
			if to != 0 && to != x.DType() {
				x = x.AsType(to)
			}
			return a.save(job, args[1], x)
		})
	}
	return cmd
}

// save saves an array. It says nothing of it, unless JSON was asked for.
func (a *app) save(job *strewn.Job, path string, x *nd.Array) error {
	if err := store.Save(path, x); err != nil || !a.json {
		return err
	}
	return a.printInfo(job, path)
}
