package cpu

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/driver/cpu/loops"
	"github.com/strewn-go/strewn/internal/kernel"
)

func (s *source) elements(t dtype.DType, n int) (mem []byte) {
	for range n {
		v := s.scalar(t)
		mem = append(mem, v[:t.Size()]...)
	}
	return mem
}

func TestCombine(t *testing.T) {
	s := newSource(1)
	for _, typ := range dtype.All() {
		const n = 75
		a, b := s.elements(typ, n), s.elements(typ, n)
		for r := kernel.Sum; r.Suits(typ); r++ {
			var want []byte
			for i := 0; i < len(a); i += typ.Size() {
				var x, y value
				copy(x.bytes(typ), a[i:])
				copy(y.bytes(typ), b[i:])
				v := one(loops.At(isa.Portable).Combine(r, typ), x, y)
				want = append(want, v.bytes(typ)...)
			}
			repeats := 1
			if r == kernel.Sum {
				repeats += 2 * combineBytes / len(a) // for several tasks
			}
			for _, e := range engines() {
				e.Combine(r, typ, nil, nil, nil)
				dst := bytes.Repeat(b, repeats)
				e.Combine(r, typ, dst, bytes.Repeat(a, repeats), dst)
				if i := difference(typ, dst, bytes.Repeat(want, repeats)); i >= 0 {
					t.Fatalf("%v on %d threads: element %d of the %v of %v is wrong", e.Level, e.Threads, i, r, typ)
				}
			}
		}
	}
}

func TestCombineLocations(t *testing.T) {
	nan := math.NaN()
	rows := []struct {
		a, b             float64
		i, j             int64
		wantMin, wantMax int64
	}{
		{0, 1, 5, 3, 5, 3},
		{1, 0, 3, 5, 5, 3},
		{1, 1, 7, 2, 2, 2},
		{0, math.Copysign(0, -1), 2, 7, 2, 2},
		{-1, 1, 4, 6, 4, 6},  // from here on, for signed dtypes
		{nan, 1, 9, 1, 9, 9}, // and from here for inexact ones
		{-1, nan, 1, 9, 9, 9},
		{nan, nan, 8, 4, 4, 4},
	}
	for _, typ := range dtype.All() {
		element := func(v float64) []byte {
			s := kernel.Number(typ, complex(v, 0))
			if typ.IsInteger() {
				s = kernel.Int(typ, int64(v))
			}
			return s[:typ.Size()]
		}
		rows := rows
		if typ.Kind() < dtype.Signed {
			rows = rows[:4]
		} else if !typ.IsInexact() {
			rows = rows[:5]
		}
		for _, r := range []kernel.Reduction{kernel.Min, kernel.Max} {
			var a, b, want []byte
			var i, j, wantIndex []int64
			for _, row := range rows {
				a, b, i, j = append(a, element(row.a)...), append(b, element(row.b)...), append(i, row.i), append(j, row.j)
				index, v := row.wantMin, row.a
				if r == kernel.Max {
					index = row.wantMax
				}
				if index == row.j {
					v = row.b
				}
				want, wantIndex = append(want, element(v)...), append(wantIndex, index)
			}
			const repeats = 10_000 // for several tasks
			a, b, i, j = slices.Repeat(a, repeats), slices.Repeat(b, repeats), slices.Repeat(i, repeats), slices.Repeat(j, repeats)
			bestEngine().CombineLocations(r, typ, b, a, b, j, i, j)
			if !bytes.Equal(b, slices.Repeat(want, repeats)) || !slices.Equal(j, slices.Repeat(wantIndex, repeats)) {
				t.Errorf("%v of %v: got %x at %v, want %x at %v", r, typ, b[:len(want)], j[:len(rows)], want, wantIndex)
			}
		}
	}
}
