package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/store"
)

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info FILE",
		Short: "Show a file's shape, dtype and size, without reading its data",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.run(cmd.Context(), func(job *strewn.Job) error { return a.printInfo(job, args[0]) })
		},
	}
}

// A fileReport describes a stored array.
type fileReport struct {
	File   string `json:"file"`
	Format string `json:"format"`
	Shape  []int  `json:"shape"`
	DType  string `json:"dtype"`
	Order  string `json:"order"`
	Bytes  int    `json:"bytes"`
}

func (r fileReport) String() string {
	return fmt.Sprintf("file    %s\nformat  %s\nshape   %s\ndtype   %s\norder   %s\nsize    %s",
		escape(r.File, ""), r.Format, text.Tuple(r.Shape), r.DType, r.Order, byteSize(r.Bytes))
}

func (a *app) printInfo(job *strewn.Job, path string) error {
	info, err := store.Stat(job, path)
	if err != nil {
		return err
	}
	order := "C"
	if info.Fortran {
		order = "Fortran"
	}
	return a.print(job, fileReport{path, info.Format, info.Shape, info.DType.String(), order, info.Bytes()})
}
