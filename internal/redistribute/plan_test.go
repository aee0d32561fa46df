package redistribute

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/layout"
)

func balancedMove(t testing.TB, shape []int, ranks int, from, to []int) *Move {
	src, err := layout.Balanced(shape, ranks, from...)
	if err != nil {
		t.Fatal(err)
	}
	dst, err := layout.Balanced(shape, ranks, to...)
	if err != nil {
		t.Fatal(err)
	}
	return &Move{DType: dtype.Float64, Order: []int{0, 1, 2}[:len(shape)], Dst: Shard{Layout: dst}, Src: Shard{Layout: src}}
}

func TestPiecesCoverABoxInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		p, box := &plan{order: rng.Perm(3)}, layout.Whole(make([]int, 3))
		for axis := range 3 {
			box.Lo[axis] = rng.IntN(3)
			box.Hi[axis] = box.Lo[axis] + 1 + rng.IntN(12)
		}
		flat := func(index []int, less int) (place int) {
			for _, axis := range p.order {
				place = place*(box.Hi[axis]-box.Lo[axis]) + index[axis] - less - box.Lo[axis]
			}
			return place
		}
		next, rounds := 0, 1+rng.IntN(30)
		for round := range rounds {
			of := p.cut(box, round, rounds)
			if even := box.Size()/rounds + 1; of.hi-of.lo > even+even/4 {
				t.Fatalf("%v in %d rounds has a piece %v", box, rounds, of)
			}
			for _, b := range p.boxes(box, of) {
				if !box.Contains(b) || flat(b.Lo, 0) != next || flat(b.Hi, 1) != next+b.Size()-1 {
					t.Fatalf("%v of %v in order %v does not follow element %d", b, box, p.order, next)
				}
				next += b.Size()
			}
		}
		if next != box.Size() {
			t.Fatalf("%d rounds moved %d of %v", rounds, next, box)
		}
	}
}

func TestReplicasShareTheSending(t *testing.T) {
	grid := balancedMove(t, []int{8, 8, 8}, 4, []int{0, 1}, []int{2})
	move := balancedMove(t, []int{8, 1, 8}, 4, nil, []int{2})
	move.Src.Layout, _ = grid.Src.Layout.(*layout.Layout).Project([]int{8, 1, 8}) // ranks 0 and 1 hold one half, and 2 and 3 the other
	for rank := range 4 {
		if p := newPlan(move, rank); len(p.sends) != 1 || len(p.recvs) != 1 || p.kept.Size() != 8 {
			t.Errorf("rank %d sends %v, receives %v and keeps %v", rank, p.sends, p.recvs, p.kept)
		}
	}
}

func TestTurnsGoInProgramOrder(t *testing.T) {
	var lock turns
	lock.take(0)
	order := make(chan uint64)
	for _, number := range []uint64{3, 1, 2} {
		go func() {
			lock.take(number)
			order <- number
			lock.pass()
		}()
	}
	for waiting := 0; waiting < 3; {
		lock.mu.Lock()
		waiting = len(lock.waiting)
		lock.mu.Unlock()
	}
	lock.pass()
	if got := []uint64{<-order, <-order, <-order}; !slices.IsSorted(got) {
		t.Errorf("the turns went %v", got)
	}
}

func BenchmarkPlanFor4096Ranks(b *testing.B) {
	move := balancedMove(b, []int{1 << 16, 1 << 16}, 4096, []int{0}, []int{1})
	b.ReportAllocs()
	for b.Loop() {
		newPlan(move, 17)
	}
}
