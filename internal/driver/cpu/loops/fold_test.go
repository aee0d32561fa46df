package loops

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// foldRow follows the order that Fold documents, one element at a time.
func foldRow(combine Loop, size int, row []byte) []byte {
	elems := slices.Collect(slices.Chunk(slices.Clone(row), size))
	into := func(i, j int) {
		combine(unsafe.Pointer(&elems[i][0]), unsafe.Pointer(&elems[i][0]), unsafe.Pointer(&elems[j][0]), nil, 1)
	}
	lanes := foldBytes / size
	grouped := len(elems) / lanes * lanes
	for i := lanes; i < grouped; i++ {
		into(i%lanes, i)
	}
	for half := min(lanes, grouped) / 2; half > 0; half /= 2 {
		for i := range half {
			into(i, i+half)
		}
	}
	for i := max(grouped, 1); i < len(elems); i++ {
		into(0, i)
	}
	return elems[0]
}

func TestFoldKeepsItsOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, typ := range dtype.All() {
		for _, cols := range []int{1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 70, 200} {
			rows, size := 1+rng.IntN(600/cols), typ.Size()
			src := randomBits(rng, typ, rows*cols)
			if typ.IsInexact() { // values of one scale, so that the order shows in the rounding
				for elem := range slices.Chunk(src, size) {
					v := kernel.Number(typ, complex(rng.NormFloat64(), rng.NormFloat64()))
					copy(elem, v[:])
				}
			}
			for r := kernel.Sum; r < reductions && r.Suits(typ); r++ {
				var want []byte
				for row := range slices.Chunk(src, cols*size) {
					want = append(want, foldRow(At(isa.Portable).Combine(r, typ), size, row)...)
				}
				for _, level := range isa.Supported() {
					spare := make([]byte, max(4*len(src), foldBytes))
					got := run(t, func(dst, a, b, _ unsafe.Pointer, n int) {
						At(level).Fold(r, typ, dst, a, b, n, cols)
					}, typ, rows, [][]byte{src, spare})
					if i := difference(typ, got, want); i >= 0 {
						t.Fatalf("%v: the %v of row %d of %d x %d %v is wrong", level, r, i, rows, cols, typ)
					}
				}
			}
		}
	}
}
