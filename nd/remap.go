package nd

import (
	"iter"
	"slices"

	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/redistribute"
	"github.com/strewn-go/strewn/internal/sched"
	"github.com/strewn-go/strewn/layout"
)

const (
	// fewBlocks is how many plain blocks are each sent straight to their place, rather than all through windows.
	fewBlocks = 4
	// movesAtOnce bounds the memory that describes a copy of many small boxes.
	movesAtOnce = 1024
)

// remap copies src to a part of a, which is new, through a map for each axis.
//
// Each rank fetches a window on what it needs, once however often that is
// repeated, and copies from there. So the redistributions do not grow with the
// maps: there is one, doubled for each axis along which some rank needs two windows.
func (a *Array) remap(src *Array, part layout.Box, maps []indexMap) {
	if part.Empty() || a.copyBlocks(src, part, maps) {
		return
	}
	type span struct{ axis, lo, hi int }
	known := map[span][2]interval{} // for the ranks of a grid that agree along an axis
	needs := make([][][2]interval, a.job.Size())
	sides := slices.Repeat([]int{1}, len(maps))
	for rank := range needs {
		box := a.layout.Box(rank).Intersect(part)
		if box.Empty() {
			continue
		}
		for axis, m := range maps {
			key := span{axis, box.Lo[axis], box.Hi[axis]}
			need, ok := known[key]
			if !ok {
				need = sourceIntervals(m.within(key.lo, key.hi))
				known[key] = need
			}
			if needs[rank] = append(needs[rank], need); need[1] != (interval{}) {
				sides[axis] = 2
			}
		}
	}
	for side := range indicesOf(sides) {
		windows := noWindows(len(maps), len(needs))
		for rank, need := range needs {
			if need != nil {
				windows[rank] = layout.Whole(src.shape)
				for axis, i := range side {
					windows[rank].Lo[axis], windows[rank].Hi[axis] = need[axis][i].lo, need[axis][i].hi
				}
			}
		}
		a.remapThrough(windows, src, part, maps)
	}
}

// indicesOf yields every index of a shape, in one slice that it reuses.
func indicesOf(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(index); {
			more = false
			for axis := len(shape) - 1; axis >= 0 && !more; axis-- {
				index[axis] = (index[axis] + 1) % shape[axis]
				more = index[axis] > 0
			}
		}
	}
}

// copyBlocks does a remap that is only a few copies between slices, and reports whether it was one.
func (a *Array) copyBlocks(src *Array, part layout.Box, maps []indexMap) bool {
	cuts, counts, blocks := make([][]stretch, len(maps)), make([]int, len(maps)), 1
	for axis, m := range maps {
		if len(m) > fewBlocks {
			return false
		}
		cuts[axis] = m.within(part.Lo[axis], part.Hi[axis])
		counts[axis] = len(cuts[axis])
		repeats := slices.ContainsFunc(cuts[axis], func(s stretch) bool { return s.times > 1 || s.step == 0 && s.n > 1 })
		if blocks *= counts[axis]; repeats || blocks > fewBlocks {
			return false
		}
	}
	for index := range indicesOf(counts) {
		to, from := a, src
		for axis, i := range index {
			s := cuts[axis][i]
			to, from = to.slice(axis, s.to, 1, s.n), from.slice(axis, s.from, s.step, s.n)
		}
		to.copyFrom(from)
	}
	return true
}

// remapThrough does as much of a remap as reads each rank's window on src.
func (a *Array) remapThrough(windows []layout.Box, src *Array, part layout.Box, maps []indexMap) {
	rank, none, fetch := a.job.Rank(), layout.Whole(make([]int, len(maps))), false
	window := windows[rank]
	for r, w := range windows {
		if src.layout.Box(r).Contains(w) {
			windows[r] = none // it reads its own shard
		} else {
			fetch = true
		}
	}
	from, corner := src, src.layout.Box(rank).Lo
	if fetch {
		fetched := &Array{job: src.job, order: src.order, local: windows[rank].Shape()}
		defer fetched.allocate(src.dtype).storage.consume("a copy")
		to := redistribute.Shard{Layout: redistribute.NewWindows(src.shape, windows), Buffer: fetched.storage.buffer, View: fetched.view}
		if fetched.moveShards(to, src, src.shard(), src.order); !windows[rank].Empty() {
			from, corner = fetched, window.Lo
		}
	}
	if window.Empty() {
		return
	}
	shard, stretches := a.layout.Box(rank), make([][]stretch, len(maps))
	box := shard.Intersect(part)
	for axis, m := range maps {
		for _, s := range m.within(box.Lo[axis], box.Hi[axis]) {
			if s.from >= window.Lo[axis] && s.from < window.Hi[axis] {
				s.to, s.from = s.to-shard.Lo[axis], s.from-corner[axis]
				stretches[axis] = append(stretches[axis], s)
			}
		}
	}
	a.copyStretches(from, stretches)
}

// copyStretches queues the local copy of a box for each choice of a stretch
// along every axis. Their indices count from the corners of the two shards.
func (a *Array) copyStretches(src *Array, stretches [][]stretch) {
	counts, size, bytes := make([]int, len(stretches)), a.dtype.Size(), a.dtype.Size()
	for axis, along := range stretches {
		length := 0
		for _, s := range along {
			length += s.n * s.times
		}
		counts[axis], bytes = len(along), bytes*length
	}
	to, from, buffers := a.view, src.view, []*memory.Buffer{a.storage.buffer, src.storage.buffer}
	a.team().Submit(sched.Work{
		Label:   sched.Label{Name: "copy", DType: a.dtype, Bytes: bytes},
		Device:  a.device(),
		Buffers: buffers,
		Run: func(step *sched.Step) error {
			var moves []kernel.Move
			mems := []driver.Memory{buffers[0].Memory(), buffers[1].Memory()}
			for index := range indicesOf(counts) {
				if len(moves) == movesAtOnce {
					if err := step.Queue().Copy(size, moves, mems); err != nil {
						return err
					}
					moves = moves[:0]
				}
				moves = append(moves, stretchMove(to, from, stretches, index))
			}
			return step.Queue().Copy(size, moves, mems)
		},
	}, a.accessFrom(src))
}

// stretchMove returns the move, to memory 0 from memory 1, of the chosen stretch along each axis.
func stretchMove(to, from kernel.View, stretches [][]stretch, chosen []int) kernel.Move {
	m := kernel.Move{Dst: kernel.Side{Mem: 0}, Src: kernel.Side{Mem: 1}}
	m.Dst.Offset, m.Src.Offset = to.Offset, from.Offset
	loop := func(n, dst, src int) {
		if n > 1 {
			m.Shape, m.Dst.Strides, m.Src.Strides = append(m.Shape, n), append(m.Dst.Strides, dst), append(m.Src.Strides, src)
		}
	}
	for axis, i := range chosen {
		s, dst, src := stretches[axis][i], to.Strides[axis], from.Strides[axis]
		m.Dst.Offset += s.to * dst
		m.Src.Offset += s.from * src
		loop(s.times, s.pitch*dst, s.advance*src)
		loop(s.n, dst, s.step*src)
	}
	m.Lo = make([]int, len(m.Shape))
	return m
}

// remapAlong fills a from an array that differs from it along one axis.
func (a *Array) remapAlong(src *Array, axis int, m indexMap) *Array {
	maps := identityMaps(a.shape)
	maps[axis] = m
	a.remap(src, layout.Whole(a.shape), maps)
	return a
}
