package nd_test

import (
	"slices"
	"testing"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/jobtest"
	"github.com/strewn-go/strewn/nd"
)

// checkElements compares an array of integers, in C order, with a function of the position.
func checkElements(t *testing.T, what string, a *nd.Array, want func(i int) int) {
	t.Helper()
	values, err := nd.Values[int64](a.AsType(dtype.Int64))
	if err != nil {
		t.Errorf("%s: %v", what, err)
	}
	for i, v := range values {
		if int(v) != want(i) {
			t.Errorf("%s of %v: element %d is %d, want %d", what, a, i, v, want(i))
			return
		}
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func TestFormulasFuseWithChainsOfEveryLength(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 2}, func(job *strewn.Job) error {
		base := count(job, 6000).Copy()
		x := base
		for steps := range 70 {
			near := nd.IsClose(x, base.Add(steps+steps%2), nd.RelTol(0), nd.EqualNaN())
			checkElements(t, "IsClose", near, func(int) int { return 1 - steps%2 })
			checkElements(t, "Where", nd.Where(nd.Less(x, 99), x, nd.Clip(x, base, 200)), func(i int) int { return min(i+steps, 200) })
			x = x.Add(1)
		}
		return nil
	})
}

func TestRangesAndTrianglesOnEveryLayout(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 4}, func(job *strewn.Job) error {
		const n = 20000 // more than two rows of the tables
		for _, place := range []nd.Option{nd.SplitAlong(0), nd.Replicated(), nd.SplitUnevenly(0, 1<<13, 0, n-1<<13, 0)} {
			checkElements(t, "Arange", nd.Arange(job, 7, 7-3*n, -3, place), func(i int) int { return 7 - 3*i })
			checkElements(t, "Linspace", nd.Linspace(job, 1, 1+2*n, n, nd.NoEndpoint(), place), func(i int) int { return 1 + 2*i })
		}
		const rows, columns = 5, 7
		for _, place := range []nd.Option{nd.SplitAlong(0, 1), nd.SplitUnevenly(1, 2, 0, 5, 0)} {
			a := nd.Ones(job, []int{rows, columns}, place, nd.FortranOrder())
			for _, k := range []int{-9, -2, 0, 3} {
				diagonal := func(i int) int { return i%columns - i/columns }
				checkElements(t, "Eye", nd.Eye(job, rows, columns, k, place, nd.FortranOrder()), func(i int) int { return oneIf(diagonal(i) == k) })
				checkElements(t, "Tril", nd.Tril(a, k), func(i int) int { return oneIf(diagonal(i) <= k) })
			}
			if like := nd.ZerosLike(a.T(), nd.As(dtype.Int8)); !like.Layout().Equal(a.T().Layout()) || !slices.Equal(like.Order(), a.T().Order()) {
				t.Errorf("ZerosLike of %v is %v", a.T(), like)
			}
		}
		return nil
	})
}

func TestARangeOnADevice(t *testing.T) {
	jobtest.Run(t, strewn.Config{Ranks: 2, Device: jobtest.OpenCL(t)}, func(job *strewn.Job) error {
		checkElements(t, "Arange", nd.Arange(job, 5, 20005, 1), func(i int) int { return 5 + i })
		return nil
	})
}
