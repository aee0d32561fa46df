package bench

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/internal/child"
)

// compareRings times launches with large arguments, for each size of ring. The CPU has none.
//
// The size is a job's setting, and under MPI a process has only one job. So
// each size gets a process, which also times the waiting that it is compared with.
func compareRings(r *Run, launches int) error {
	if r.onCPU() {
		return nil
	}
	for _, slots := range []int{1, 2, 4, 8} {
		name := fmt.Sprint("ring-", slots)
		if !r.wants(name) {
			continue
		}
		p := child.Process{
			Args: []string{"--device", r.Job.Device().String(), "probe", "ring", "--launches", strconv.Itoa(launches)},
			Env:  []string{fmt.Sprint("STREWN_RING=", slots)},
		}
		p.Args = append(p.Args, "--repeats", strconv.Itoa(cmp.Or(r.Repeats, 5)))
		err := r.alone(name, func() (result Result, err error) {
			err = p.Ask(r.Job.Context(), &result)
			return result, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// An argument is 8 KiB, which is more than any device takes directly.
type argument struct{ Words [2048]uint32 }

// absorb folds a word from each 64 bytes of its argument, and the last, into a digest that depends on their order.
var absorb = device.NewCKernel("absorb", `
	typedef struct { u32 words[2048]; } Argument;
	DEVICE void absorb(long i, long n, GLOBAL u32 *digest, PARAMS Argument *a) {
		u32 d = *digest;
		for (int w = 0; w < 2048; w += 16) d = d * 31 + a->words[w];
		*digest = d * 31 + a->words[2047];
	}`)

// fill changes the words that absorb reads to those of a launch, and returns what it should make of a digest.
func (a *argument) fill(launch, digest uint32) uint32 {
	for w := 0; w < len(a.Words); w += 16 {
		a.Words[w] = launch*2654435761 + uint32(w)
		digest = digest*31 + a.Words[w]
	}
	a.Words[len(a.Words)-1] = launch
	return digest*31 + launch
}

// Ring times launches with distinct arguments of 8 KiB on the job's own ring,
// and checks that each saw its own. It is what "strewn probe ring" does.
func Ring(r *Run, launches int) error {
	var a argument
	var launched, want uint32
	s := r.Job.NewStream()
	digest := device.FromSlice(s, []uint32{0})
	t, samples, err := r.sampleLaunches(s, launches, func() {
		launched++
		want = a.fill(launched, want)
		s.Launch(absorb, 1, digest, a)
	})
	if err != nil {
		return err
	}
	got, err := device.Read[uint32](s, digest)
	if err != nil {
		return err
	}
	ratio := t[waited] / t[queued]
	return r.report(Result{
		Case: "ring", Seconds: t[queued], Samples: samples, Drain: t[drained], Waiting: t[waited], Ratio: ratio,
		Note: fmt.Sprintf("to queue: %.1f x as fast as waiting before each launch (%s); %s until all have run",
			ratio, duration(t[waited]), duration(t[drained])),
	}, got[0] == want)
}
