package main

import (
	"os"
	"slices"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/nd"
	"github.com/strewn-go/strewn/store"
)

func TestAnomaly(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("STREWN_RANKS", "3")
	alone := func(fn func(*strewn.Job) error) {
		if err := strewn.Run(t.Context(), strewn.Config{Ranks: 1}, fn); err != nil {
			t.Fatal(err)
		}
	}
	alone(func(job *strewn.Job) error {
		return store.Save("in.npy", nd.FromSlice(job, []float64{1, 20, 3, 10, 5, 0, 7, 50}, []int{4, 2}))
	})

	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"anomaly", "in.npy", "out.npy"}
	main()

	alone(func(job *strewn.Job) error {
		anomaly, err := store.Load(job, "out.npy")
		if err != nil {
			return err
		}
		got, err := nd.Values[float64](anomaly)
		if want := []float64{-3, 0, -1, -10, 1, -20, 3, 30}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		return err
	})
}
