package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/text"
	"github.com/strewn-go/strewn/layout"
	"github.com/strewn-go/strewn/nd"
	"github.com/strewn-go/strewn/store"
)

const (
	demoRanks = 4
	days      = 3652
	places    = 4096
	// tolerance is in kelvin. It allows for some dozens of roundings of a temperature to float32.
	tolerance = 1e-3
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Make sample data, compute its anomalies on several ranks, and check them",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.config.Ranks == 0 && os.Getenv("STREWN_RANKS") == "" {
				a.config.Ranks = demoRanks
			}
			return a.run(cmd.Context(), func(job *strewn.Job) error {
				report, err := demo(job)
				if err != nil {
					return err
				}
				return a.print(job, report)
			})
		},
	}
}

// The sample's temperatures are those of a place, a season whose strength
// depends on the place, and a slow warming. So each mean is known without summing the array.
func season(day int) float64     { return -math.Cos(2 * math.Pi * float64(day) / 365.2) }
func warming(day int) float64    { return 0.5 * float64(day) / days }
func strength(place int) float64 { return 2 + 13*float64(place)/places }
func climate(place int) float64  { return 300 - 40*float64(place)/places }

// tabulate returns f of each index below n.
func tabulate(n int, f func(int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func sample(job *strewn.Job) *nd.Array {
	byDay := func(f func(int) float64) *nd.Array { return nd.FromSlice(job, tabulate(days, f), []int{days, 1}) }
	byPlace := func(f func(int) float64) *nd.Array {
		return nd.FromSlice(job, tabulate(places, f), []int{places}, nd.Replicated())
	}
	return byDay(season).Mul(byPlace(strength)).Add(byPlace(climate)).Add(byDay(warming)).AsType(dtype.Float32)
}

// demo does the main job in a temporary folder.
func demo(job *strewn.Job) (*demoReport, error) {
	folder, err := sharedFolder(job)
	if err != nil {
		return nil, err
	}
	if job.Rank() == 0 {
		defer os.RemoveAll(folder)
	}
	in, out := filepath.Join(folder, "temps.npy"), filepath.Join(folder, "anomaly.npy")
	temps := sample(job.WithDevice(nil)) // on the CPU, as not every device has float64
	if err := store.Save(in, temps); err != nil {
		return nil, err
	}
	temps.Free()

	report := &demoReport{Device: job.Device().String(), Ranks: job.Size(), Threads: job.Threads(), Bytes: days * places * dtype.Float32.Size()}
	var x *nd.Array
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"load temps.npy", func() (err error) { x, err = store.Load(job, in); return err }},
		{"t - t.mean(axis=0)", func() error { x = x.Sub(x.Mean(nd.Axis(0))); return nil }},
		{"resplit to axis 1", func() error { x = x.Resplit(1); return nil }},
		{"save anomaly.npy", func() error { return store.Save(out, x) }},
	} {
		start := time.Now()
		if err := step.run(); err != nil {
			return nil, err
		}
		if err := job.Agree(nd.Wait(x)); err != nil { // so the time is that of the slowest rank
			return nil, err
		}
		report.add(step.name, time.Since(start), x.Layout())
	}
	return report, checkAnomalies(job, out)
}

// sharedFolder has rank 0 make a temporary folder, and tells the others its path.
func sharedFolder(job *strewn.Job) (path string, err error) {
	if job.Rank() == 0 {
		path, err = os.MkdirTemp("", "strewn-demo-")
	}
	if err := job.Agree(err); err != nil {
		return "", err
	}
	letters, err := nd.FromShard(job, []byte(path), []int{len(path)}, 0)
	if err != nil {
		return "", err
	}
	all, err := nd.Values[byte](letters)
	return string(all), err
}

// checkAnomalies compares each value in a file with what plain Go makes of the sample's formula.
func checkAnomalies(job *strewn.Job, path string) error {
	anomaly, err := store.Load(job, path)
	if err != nil {
		return err
	}
	if !slices.Equal(anomaly.Shape(), []int{days, places}) {
		return fmt.Errorf("the result has shape %s, and should have (%d, %d)", text.Tuple(anomaly.Shape()), days, places)
	}
	values, err := nd.ShardValues[float32](anomaly)
	if err == nil {
		err = checkRows(anomaly.Layout().Box(job.Rank()).Lo[0], values)
	}
	return job.Agree(err)
}

func checkRows(day int, values []float32) error {
	var meanSeason, meanWarming float64
	for day := range days {
		meanSeason += season(day) / days
		meanWarming += warming(day) / days
	}
	for row := range slices.Chunk(values, places) {
		swing, trend := season(day)-meanSeason, warming(day)-meanWarming
		for place, got := range row {
			if want := swing*strength(place) + trend; !(math.Abs(float64(got)-want) <= tolerance) {
				return fmt.Errorf("the anomaly of day %d at place %d is %v, and should be %.4f", day, place, got, want)
			}
		}
		day++
	}
	return nil
}

type demoReport struct {
	Device  string     `json:"device"`
	Ranks   int        `json:"ranks"`
	Threads int        `json:"threads"`
	Bytes   int        `json:"bytes"`
	Steps   []demoStep `json:"steps"`
}

type demoStep struct {
	Name    string   `json:"name"`
	Seconds float64  `json:"seconds"`
	Layout  string   `json:"layout"`
	Boxes   []string `json:"boxes"`
}

func (r *demoReport) add(name string, took time.Duration, l *layout.Layout) {
	step := demoStep{Name: name, Seconds: took.Seconds(), Layout: l.String()}
	for rank := range l.Ranks() {
		step.Boxes = append(step.Boxes, l.Box(rank).String())
	}
	r.Steps = append(r.Steps, step)
}

func (r *demoReport) String() string {
	var b strings.Builder
	where := "of " + text.Count(r.Threads, "thread")
	if r.Device != device.CPU().String() {
		where = "with " + r.Device
	}
	fmt.Fprintf(&b, "Temperatures of %d days at %d places (%s of float32), on %s %s.\n\n",
		days, places, byteSize(r.Bytes), text.Count(r.Ranks, "rank"), where)
	for _, step := range r.Steps {
		fmt.Fprintf(&b, "  %-20s %7.1f ms %6.1f GB/s   %s\n", step.Name, 1e3*step.Seconds, float64(r.Bytes)/step.Seconds/1e9, step.Layout)
	}
	before, after := r.Steps[0].Boxes, r.Steps[len(r.Steps)-1].Boxes
	fmt.Fprintf(&b, "\n  rank  %-22s %s\n", "loaded", "after the resplit")
	const listed = 8
	for rank := range min(r.Ranks, listed) {
		fmt.Fprintf(&b, "  %4d  %-22s %s\n", rank, before[rank], after[rank])
	}
	if r.Ranks > listed {
		b.WriteString("   ...\n")
	}
	fmt.Fprintf(&b, "\nChecked all %d values of anomaly.npy against the sample's formula, to %g K.\n", days*places, tolerance)
	fmt.Fprintf(&b, "The same on a file of your own:\n\n  strewn -n %d eval 'resplit(t - t.mean(axis=0), 1)' t=temps.npy -o anomaly.npy", r.Ranks)
	return b.String()
}
