package strided

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
)

type benchCase struct {
	name     string
	itemSize int
	shape    []int
	from, to array
}

var benchCases = func() []benchCase {
	const size = 256 << 20
	whole := func(axes int, order ...int) array { return split(axes, 0, 1, order...) }
	cases := []benchCase{
		{"5d/0to4", 8, []int{200, 50, 50, 4, 50}, split(5, 0, 2), split(5, 4, 2)},
		{"5d/4to3", 8, []int{200, 50, 50, 4, 50}, split(5, 4, 2), split(5, 3, 2)},
		{"5d/1to4", 8, []int{100, 100, 50, 4, 50}, split(5, 1, 2), split(5, 4, 2)},
		{"5d/1to4-reordered", 8, []int{100, 100, 50, 4, 50}, split(5, 1, 2), split(5, 4, 2, 1, 0, 4, 3, 2)},
		{"2d/0to1", 8, []int{8192, 8192}, split(2, 0, 2), split(2, 1, 2)},
		{"swap/outer", 8, []int{1000, 1300, 25}, whole(3), whole(3, 1, 0, 2)},
		{"swap/inner", 8, []int{1 << 20, 5, 6}, whole(3), whole(3, 0, 2, 1)},
		{"swap/all", 8, []int{30, 32, 34, 30, 33}, whole(5), whole(5, 4, 3, 2, 1, 0)},
		{"swap/pixels", 1, []int{9000, 9000, 3}, whole(3), whole(3, 1, 0, 2)},
	}
	add := func(name string, n, itemSize int, shape []int, from, to array) {
		cases = append(cases, benchCase{fmt.Sprintf(name, n), itemSize, shape, from, to})
	}
	for _, n := range []int{8, 64} {
		add("ranks/%d-5d-0to4", n, 8, []int{128, 25, 50, 4, 50}, split(5, 0, n), split(5, 4, n))
		add("ranks/%d-5d-4to2", n, 8, []int{128, 25, 50, 4, 50}, split(5, 4, n), split(5, 2, n))
		add("ranks/%d-2d-0to1", n, 8, []int{6000, 6001}, split(2, 0, n), split(2, 1, n))
		add("ranks/%d-2d-1to0", n, 8, []int{6000, 6001}, split(2, 1, n), split(2, 0, n))
	}
	for _, n := range []int{1, 2, 3, 4, 8, 12, 24, 40, 64, 100, 1000, 3000} {
		add("part/%d", n, 1, []int{size / 2 / n, 2 * n}, whole(2), split(2, 1, 2))
		add("join/%d", n, 1, []int{size / 2 / n, 2 * n}, split(2, 1, 2), whole(2))
	}
	for _, n := range itemSizes {
		add("transpose/%d-even", n, n, []int{8192, size / 8192 / n}, whole(2), whole(2, 1, 0))
		add("transpose/%d-odd", n, n, []int{7001, size/7001/n | 1}, whole(2), whole(2, 1, 0))
		add("transpose/%d-tall", n, n, []int{size / 3 / n, 3}, whole(2), whole(2, 1, 0))
		add("transpose/%d-wide", n, n, []int{3, size / 3 / n}, whole(2), whole(2, 1, 0))
		for _, step := range []int{-1, 0, 2} {
			from := array{splits: []int{1, 1}, steps: []int{1, step}}
			add(fmt.Sprintf("step/%%d-by%d", step), n, n, []int{size / 5000 / n, 5000}, from, whole(2))
		}
	}
	return cases
}()

// onAllCores shares out the indices below n in equal ranges, and returns how long they took.
func onAllCores(n int, f func(lo, hi int)) time.Duration {
	start, cores := time.Now(), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for i := range cores {
		wg.Go(func() { f(n*i/cores, n*(i+1)/cores) })
	}
	wg.Wait()
	return time.Since(start)
}

// BenchmarkLarge runs copies far larger than the cache. It reports the best
// time as a multiple of the best that Copy takes, with the two taking turns.
func BenchmarkLarge(b *testing.B) {
	src, dst := hugeMemory(b, 800e6), hugeMemory(b, 800e6)
	compare := func(b *testing.B, bytes, pieces int, f func(lo, hi int)) {
		best, plain := time.Hour, time.Hour
		for b.Loop() {
			best = min(best, onAllCores(pieces, f))
			b.StopTimer()
			plain = min(plain, onAllCores(bytes, func(lo, hi int) { Copy(isa.Best(), dst[lo:hi], src[lo:hi]) }))
			b.StartTimer()
		}
		b.ReportMetric(float64(best)/float64(plain), "x-copy")
		b.ReportMetric(float64(bytes)/float64(best), "best-GB/s")
	}
	b.Run("built-in", func(b *testing.B) {
		compare(b, len(src), len(src), func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
	})
	for _, level := range isa.Supported() {
		for _, c := range benchCases {
			b.Run(level.String()+"/"+c.name, func(b *testing.B) {
				s := redistribution(c.itemSize, c.shape, c.from, c.to)
				p, mems := NewPlan(level, s.itemSize, s.moves), s.memories(b)
				compare(b, p.Bytes(), p.Tasks(), func(lo, hi int) {
					for task := lo; task < hi; task++ {
						p.Run(mems, task)
					}
				})
			})
		}
	}
}

func (s *scene) memories(b *testing.B) (mems [][]byte) {
	for _, size := range s.sizes {
		mems = append(mems, hugeMemory(b, size))
	}
	return mems
}

// BenchmarkCached runs copies that fit the cache, on one core.
func BenchmarkCached(b *testing.B) {
	whole, swapped := split(2, 0, 1), split(2, 0, 1, 1, 0)
	for _, c := range []benchCase{
		{"plain", 8, []int{512, 512}, whole, whole},
		{"resplit-64", 8, []int{64, 64}, split(2, 0, 2), split(2, 1, 2)},
		{"part-200", 8, []int{5000, 50}, whole, split(2, 1, 2)},
		{"transpose-8-even", 8, []int{512, 512}, whole, swapped},
		{"transpose-8-odd", 8, []int{501, 503}, whole, swapped},
		{"transpose-4-even", 4, []int{512, 1024}, whole, swapped},
		{"transpose-1-even", 1, []int{1024, 2048}, whole, swapped},
		{"transpose-1-odd", 1, []int{1001, 2003}, whole, swapped},
	} {
		for _, level := range slices.Compact([]isa.Level{isa.Best(), isa.Portable}) {
			b.Run(level.String()+"/"+c.name, func(b *testing.B) {
				s := redistribution(c.itemSize, c.shape, c.from, c.to)
				p, mems := NewPlan(level, s.itemSize, s.moves), s.memories(b)
				b.SetBytes(int64(p.Bytes()))
				for b.Loop() {
					for task := range p.Tasks() {
						p.Run(mems, task)
					}
				}
			})
		}
	}
}

func BenchmarkNewPlan(b *testing.B) {
	stepped := array{splits: []int{1, 1}, steps: []int{2, 1}}
	for _, c := range []benchCase{
		{"small", 8, []int{16, 16}, stepped, split(2, 0, 1)},
		{"chunk", 8, []int{5000, 25}, stepped, split(2, 0, 1)},
		{"64-moves", 8, []int{8192, 8192}, split(2, 0, 8), split(2, 1, 8)},
		{"4096-moves", 8, []int{8192, 8192}, split(2, 0, 64), split(2, 1, 64)},
	} {
		s := redistribution(c.itemSize, c.shape, c.from, c.to)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				NewPlan(isa.Best(), s.itemSize, s.moves)
			}
		})
	}
}
