package datatype

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A model is a type written out in full, in elements.
type model struct {
	indices []int
	extent  int
}

// copies returns the model of copies of m at some offsets, which are in extents.
func (m model) copies(offsets []int) (result model) {
	for _, offset := range offsets {
		for _, i := range m.indices {
			result.indices = append(result.indices, offset*m.extent+i)
		}
	}
	if len(offsets) > 0 {
		result.extent = (slices.Max(offsets) - slices.Min(offsets) + 1) * m.extent
	}
	return result
}

func offsetsOf(offset int, shape, strides []int) (offsets []int) {
	if len(shape) == 0 {
		return []int{offset}
	}
	for i := range shape[0] {
		offsets = append(offsets, offsetsOf(offset+i*strides[0], shape[1:], strides[1:])...)
	}
	return offsets
}

func must(t *Type, err error) *Type {
	if err != nil {
		panic(err)
	}
	return t
}

// derive applies a random constructor to a type and its model.
func derive(r *rapid.T, t *Type, m model) (*Type, model) {
	n := rapid.IntRange(1, 3).Draw(r, "n")
	ints := func(lo, hi int) []int { return rapid.SliceOfN(rapid.IntRange(lo, hi), n, n).Draw(r, "values") }
	lengths := rapid.SliceOfN(rapid.SampledFrom([]int{2, 3, 1, 2, 3, 1, 2, 0}), n, n).Draw(r, "lengths")
	switch rapid.IntRange(0, 3).Draw(r, "constructor") {
	case 0:
		offset, strides := ints(-5, 5)[0], ints(-9, 9)
		return must(t.Strided(offset, lengths, strides)), m.copies(offsetsOf(offset, lengths, strides))
	case 1:
		var all []int
		offsets := ints(-6, 6)
		for i, offset := range offsets {
			all = append(all, offsetsOf(offset, lengths[i:i+1], []int{1})...)
		}
		return must(t.Indexed(offsets, lengths)), m.copies(all)
	case 2:
		start, whole, strides, offset, size := ints(0, 1), ints(0, 1), make([]int, n), 0, 1
		for axis := n - 1; axis >= 0; axis-- {
			whole[axis] += start[axis] + lengths[axis]
			strides[axis], offset, size = size, offset+start[axis]*size, size*whole[axis]
		}
		box := m.copies(offsetsOf(offset, lengths, strides))
		return must(t.Subarray(whole, start, lengths)), model{box.indices, size * m.extent}
	}
	extent := ints(0, 7)[0]
	return must(t.Resized(extent)), model{m.indices, extent}
}

func TestTypesFollowTheirModels(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		typ, m := Element(dtype.Int32), model{[]int{0}, 1}
		for range rapid.IntRange(1, 3).Draw(r, "depth") {
			typ, m = derive(r, typ, m)
		}
		lo, hi := typ.Span()
		typ = must(typ.At(-lo))
		mem, want := make([]int32, hi-lo), make([]int32, len(m.indices))
		for i := range mem {
			mem[i] = int32(lo + i)
		}
		for i, index := range m.indices {
			want[i] = int32(index)
		}
		if typ.Count() != len(want) || typ.Extent() != m.extent || len(want) > 0 && (lo != slices.Min(m.indices) || hi != slices.Max(m.indices)+1) {
			r.Fatalf("count %d, extent %d and span %d:%d, but the model is %v", typ.Count(), typ.Extent(), lo, hi, m)
		}

		e, got := &cpu.Engine{Level: isa.Best(), Threads: 1}, make([]int32, len(want))
		if typ.Pack(e, kernel.Bytes(got), kernel.Bytes(mem)); !slices.Equal(got, want) {
			r.Fatalf("packed %v, want %v", got, want)
		}
		overlaps := len(slices.Compact(slices.Sorted(slices.Values(want)))) < len(want)
		if typ.Overlaps() != overlaps {
			r.Fatalf("Overlaps is %v for %v", typ.Overlaps(), want)
		}
		if overlaps {
			return
		}
		for _, n := range []int{len(want), rapid.IntRange(0, len(want)).Draw(r, "prefix")} {
			got, filled := make([]int32, len(mem)), make([]int32, len(mem))
			for _, index := range want[:n] {
				filled[int(index)-lo] = index
			}
			if typ.Unpack(e, kernel.Bytes(got), kernel.Bytes(want[:n])); !slices.Equal(got, filled) {
				r.Fatalf("unpacked %d as %v, want %v", n, got, filled)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	e := Element(dtype.Int64)
	pair, far := must(e.Indexed([]int{2, 0}, []int{1, 1})), must(e.At(MaxBytes/8-1))
	failure := func(_ *Type, err error) error { return err }
	const large, many = "more than 2^56 bytes", "irregular pieces"
	for i, c := range []struct {
		err  error
		want string
	}{
		{failure(e.Strided(0, []int{1 << 32, 1 << 32}, []int{0, 0})), large},
		{failure(e.Strided(0, []int{2}, []int{math.MinInt})), large},
		{failure(e.Strided(0, []int{1 << 30}, []int{-1 << 40})), large},
		{failure(e.Strided(math.MaxInt, nil, nil)), large},
		{failure(e.Strided(0, slices.Repeat([]int{2}, 300), slices.Repeat([]int{1 << 52}, 300))), large},
		{failure(e.Subarray([]int{1 << 40, 1 << 40}, []int{0, 0}, []int{1, 1})), large},
		{failure(e.Indexed([]int{0, 0}, []int{1 << 53, 1})), large},
		{failure(e.Resized(1 << 61)), large},
		{failure(e.At(math.MinInt)), large},
		{failure(far.At(1)), large},
		{failure(pair.Strided(0, []int{1 << 40}, []int{1})), many},
		{failure(e.Strided(0, []int{1}, nil)), "differ in length"},
		{failure(e.Strided(0, []int{0, -1}, []int{1, 1})), "negative length"},
		{failure(e.Subarray([]int{4}, []int{3}, []int{2})), "not within"},
		{failure(e.Subarray([]int{4}, []int{1}, []int{math.MaxInt})), "not within"},
		{failure(e.Subarray([]int{math.MinInt}, []int{1}, []int{1})), "not within"},
		{failure(e.Subarray([]int{4, 4}, []int{1}, []int{1, 1})), "not within"},
		{failure(e.Indexed([]int{1}, nil)), "1 offsets but 0 lengths"},
		{failure(e.Indexed([]int{1, 2}, []int{1, -3})), "length -3, at index 1"},
		{failure(e.Resized(-1)), "negative"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, c.err, c.want)
		}
	}
	if _, err := pair.Strided(0, []int{MaxBlocks/2 + 1}, []int{2}); !errors.Is(err, errTooManyBlocks) {
		t.Errorf("one piece too many: got %v", err)
	}
}

func TestRegularTypesStaySmall(t *testing.T) {
	e := Element(dtype.Uint8)
	box := must(e.Subarray([]int{1 << 15, 1 << 15, 1 << 15}, []int{1, 1, 0}, []int{1 << 14, 1 << 14, 1 << 15}))
	if blocks := box.Blocks(); len(blocks) != 1 || len(blocks[0].Shape) != 2 || box.Overlaps() {
		t.Errorf("a box of 2^43 bytes has the blocks %v, and Overlaps is %v", blocks, box.Overlaps())
	}
	if windows := must(e.Strided(0, []int{1 << 20, 1 << 20, 4}, []int{1 << 30, 2, 1})); !windows.Overlaps() {
		t.Error("sliding windows do not overlap")
	}
	if lo, hi, ok := must(e.Indexed([]int{3, 5, 6}, []int{2, 1, 4})).Run(); !ok || lo != 3 || hi != 10 {
		t.Errorf("runs that join are %d:%d, %v", lo, hi, ok)
	}
}

func TestManyRuns(t *testing.T) {
	const n = 50_000 // several tasks
	offsets, lengths, mem := make([]int, n), make([]int, n), make([]int32, 4*n)
	var want []int32
	for i := range n {
		offsets[i], lengths[i] = i*7919%n*4, 1+i%3
		for at := offsets[i]; at < offsets[i]+lengths[i]; at++ {
			mem[at], want = int32(at+1), append(want, int32(at+1))
		}
	}
	typ, e := must(Element(dtype.Int32).Indexed(offsets, lengths)), &cpu.Engine{Threads: 2}
	packed, unpacked := make([]int32, len(want)), make([]int32, len(mem))
	typ.Pack(e, kernel.Bytes(packed), kernel.Bytes(mem))
	typ.Unpack(e, kernel.Bytes(unpacked), kernel.Bytes(want))
	if !slices.Equal(packed, want) || !slices.Equal(unpacked, mem) || typ.Overlaps() {
		t.Errorf("packed well: %v; unpacked well: %v; overlaps: %v", slices.Equal(packed, want), slices.Equal(unpacked, mem), typ.Overlaps())
	}
}

func TestPlansAreCached(t *testing.T) {
	typ, e := must(Element(dtype.Uint8).Strided(0, []int{4}, []int{2})), &cpu.Engine{Threads: 1}
	typ.Pack(e, make([]byte, 4), make([]byte, 7))
	first := typ.pack.Load()
	if typ.Pack(e, make([]byte, 4), make([]byte, 9)); first == nil || typ.pack.Load() != first {
		t.Error("the plan was made again")
	}
}

// BenchmarkIndexed times a type of many short runs: building it and using it once, and using it again.
func BenchmarkIndexed(b *testing.B) {
	const n = 100_000
	offsets, lengths := make([]int, n), make([]int, n)
	for i := range n {
		offsets[i], lengths[i] = i*7919%n*4, 1+i%3
	}
	e, mem, packed := &cpu.Engine{Level: isa.Best(), Threads: 1}, make([]byte, 32*n), make([]byte, 24*n)
	var typ *Type
	build := func() {
		typ = must(Element(dtype.Float64).Indexed(offsets, lengths))
		typ.Pack(e, packed[:typ.Bytes()], mem)
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			build()
		}
	})
	b.Run("again", func(b *testing.B) {
		build()
		for b.Loop() {
			typ.Pack(e, packed[:typ.Bytes()], mem)
		}
	})
}
