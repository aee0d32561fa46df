package layout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func must(l *Layout, err error) *Layout {
	if err != nil {
		panic(err)
	}
	return l
}

func boxes(l *Layout) (all []Box) {
	for rank := range l.Ranks() {
		all = append(all, l.Box(rank))
	}
	return all
}

// holders returns the ranks that hold an element.
func holders(l *Layout, index []int) (ranks []int) {
	element := Box{index, slices.Clone(index)}
	for axis := range index {
		element.Hi[axis]++
	}
	for rank, b := range boxes(l) {
		if b.Contains(element) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func randomLayout(rng *rand.Rand) *Layout {
	shape, ranks := make([]int, 1+rng.IntN(3)), 1+rng.IntN(12)
	for axis := range shape {
		shape[axis] = 1 + rng.IntN(9)
	}
	axes := rng.Perm(len(shape))
	if rng.IntN(2) == 0 {
		return must(Balanced(shape, ranks, axes[:rng.IntN(len(axes)+1)]...))
	}
	counts := make([]int, ranks)
	for range shape[axes[0]] {
		counts[rng.IntN(ranks)]++
	}
	return must(Uneven(shape, axes[0], counts))
}

func TestConstructors(t *testing.T) {
	for _, c := range []struct {
		layout      *Layout
		boxes, text string
	}{
		{must(Balanced([]int{7, 5}, 3, 0)), "[[0:3, 0:5] [3:5, 0:5] [5:7, 0:5]]", "(7, 5) split along axis 0 over 3 ranks"},
		{must(Balanced([]int{3, 2}, 3, -1)), "[[0:3, 0:1] [0:3, 1:2] [0:3, 2:2]]", "(3, 2) split along axis 1 over 3 ranks"},
		{must(Balanced([]int{4, 6}, 4, 0, 1)), "[[0:2, 0:3] [0:2, 3:6] [2:4, 0:3] [2:4, 3:6]]", "(4, 6) split along axes (0, 1) over 4 ranks"},
		{must(Balanced([]int{3}, 2)), "[[0:3] [0:3]]", "(3,) replicated on 2 ranks"},
		{must(Balanced(nil, 1)), "[[]]", "() on 1 rank"},
		{must(Uneven([]int{5}, 0, []int{0, 5})), "[[0:0] [0:5]]", "(5,) whole on some of 2 ranks"},
	} {
		if got := fmt.Sprint(boxes(c.layout)); got != c.boxes || c.layout.String() != c.text {
			t.Errorf("got %v: %s\nwant %s: %s", c.layout, got, c.text, c.boxes)
		}
	}
}

func TestBadInput(t *testing.T) {
	failure := func(_ *Layout, err error) error { return err }
	for want, err := range map[string]error{
		"axis 2 is out of bounds":  failure(Balanced([]int{3, 3}, 2, 2)),
		"axis 1 is repeated":       failure(Balanced([]int{3, 3}, 2, 1, -1)),
		"at least one rank":        failure(Balanced([]int{3}, 0)),
		"negative length":          failure(Balanced([]int{-1}, 1)),
		"more than 2^58":           failure(Balanced([]int{0, 1 << 40, 1 << 40}, 1)),
		"64 axes at most":          failure(Balanced(make([]int, 65), 1)),
		"(1, 1) do not divide":     failure(Uneven([]int{3}, 0, []int{1, 1})),
		"(4, -1) do not divide":    failure(Uneven([]int{3}, 0, []int{4, -1})),
		"5) do not divide":         failure(Uneven([]int{3}, 0, []int{math.MaxInt, math.MaxInt, 5})),
		"is not within":            failure(New([]int{3}, []Box{{[]int{0}, []int{4}}})),
		"does not have the 1 axes": failure(New([]int{3}, []Box{{}})),
		"overlap in part":          failure(New([]int{3}, []Box{{[]int{0}, []int{2}}, {[]int{1}, []int{3}}})),
		"no rank holds":            failure(New([]int{3}, []Box{{[]int{0}, []int{1}}, {[]int{2}, []int{3}}})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDerivedLayoutsKeepEachElementOnItsRanks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		l := randomLayout(rng)
		shape := l.Shape()
		axis, step := rng.IntN(len(shape)), []int{1, 2, 3, -1, -2, -4}[rng.IntN(6)]
		start, n := rng.IntN(shape[axis]), 0
		for at := start; at >= 0 && at < shape[axis] && rng.IntN(9) > 0; at += step {
			n++
		}
		perm := rng.Perm(len(shape))
		derived := l.Slice(axis, start, step, n).Transpose(append([]int{-1}, perm...)...)
		if again, err := New(derived.Shape(), boxes(derived)); err != nil || !again.Equal(derived) {
			t.Fatalf("%v gave boxes %v: %v", l, boxes(derived), err)
		}
		for range min(n, 5) {
			index, original := make([]int, 1+len(shape)), make([]int, len(shape))
			for i, from := range perm {
				index[1+i] = rng.IntN(derived.shape[1+i])
				original[from] = index[1+i]
			}
			original[axis] = start + step*original[axis]
			got, want := holders(derived, index), holders(l, original)
			if !slices.Equal(got, want) || derived.Primary(got[len(got)-1]) != got[0] {
				t.Fatalf("element %v of %v is on ranks %v, and %v afterwards", original, boxes(l), want, got)
			}
		}
	}
}

func TestProject(t *testing.T) {
	grid := must(Balanced([]int{4, 6}, 4, 0, 1))
	for _, c := range []struct {
		from  *Layout
		shape []int
		want  string
	}{
		{grid, []int{6}, "[[0:3] [3:6] [0:3] [3:6]]"},
		{grid, []int{4, 1}, "[[0:2, 0:1] [0:2, 0:1] [2:4, 0:1] [2:4, 0:1]]"},
		{must(Balanced([]int{2}, 3, 0)), []int{5, 2}, "[[0:5, 0:1] [0:5, 1:2] [0:5, 2:2]]"},
		{must(Balanced([]int{0, 2}, 2, 0)), []int{1, 2}, "[[0:1, 0:2] [0:1, 0:2]]"},
	} {
		if got := fmt.Sprint(boxes(must(c.from.Project(c.shape)))); got != c.want {
			t.Errorf("%v onto %v: got %s, want %s", c.from, c.shape, got, c.want)
		}
	}
}

func TestCoversAndEqual(t *testing.T) {
	whole, rows := must(Balanced([]int{4, 4}, 2)), must(Balanced([]int{4, 4}, 2, 0))
	same, reversed := must(Uneven([]int{4, 4}, 0, []int{2, 2})), rows.Slice(0, 3, -1, 4)
	if !whole.Covers(rows) || rows.Covers(whole) || rows.Covers(reversed) || whole.Covers(must(Balanced([]int{4}, 2))) {
		t.Error("Covers is wrong")
	}
	if !rows.Equal(same) || rows.Digest() != same.Digest() || rows.Equal(reversed) || rows.Digest() == reversed.Digest() {
		t.Error("Equal or Digest is wrong")
	}
}

func TestLayoutsAreImmutable(t *testing.T) {
	shape := []int{4}
	l := must(Balanced(shape, 2, 0))
	shape[0], l.Shape()[0], l.Box(1).Lo[0] = 9, 9, 9
	if got := fmt.Sprint(l.Shape(), l.Box(1)); got != "[4] [2:4]" {
		t.Errorf("the layout changed to %s", got)
	}
}
