package nd_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/nd"
)

func TestArraysOverlapUnasked(t *testing.T) {
	jobtest.RunPair(t, func(job *strewn.Job, meet func() error) error {
		a := nd.Ones(job, []int{1024, 1024})
		release := func() {}
		if job.Rank() == 1 {
			release = nd.Hold(a)
		}
		stuck := a.Resplit(1)
		follows := stuck.Mul(2).Sum()

		b := nd.Full(job, []int{1024, 1024}, 3.0)
		computed := b.Mul(b).Add(1)
		unrelated, err := nd.Item[float64](computed.Resplit(1).Mean())
		if err := cmp.Or(err, nd.Wait(computed), meet()); err != nil || unrelated != 10 {
			return fmt.Errorf("the unrelated mean is %v (%v)", unrelated, err)
		}
		release()
		if sum, err := nd.Item[float64](follows); err != nil || sum != 2<<20 {
			return fmt.Errorf("the sum of the resplit is %v (%v)", sum, err)
		}
		return nil
	})
}
