package loops

import (
	"bytes"
	"math"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

func TestFunctionsMatchNumPy(t *testing.T) {
	byName := map[string]kernel.Func{}
	for _, f := range kernel.Funcs() {
		byName[f.String()] = f
	}
	const repeats = 20 // which fills whole vectors, and more than one batch of float16
	for _, s := range readSamples("testdata/numpy_functions.txt.gz") {
		f := byName[s.name]
		in, out, err := f.Resolve(s.from)
		if err != nil || out != s.to {
			t.Errorf("%v: resolved to %v, %v", s, out, err)
			continue
		}
		n := repeats * len(s.want) / out.Size()
		cast := func(from, to dtype.DType, mem []byte) []byte {
			return run(t, At(isa.Portable).Cast(from, to), to, n, [][]byte{mem})
		}
		numbers := func(from dtype.DType, mem []byte) []complex128 {
			return kernel.Elements[complex128](cast(from, dtype.Complex128, mem))
		}
		for i, operand := range s.operands {
			s.operands[i] = cast(s.from, in, bytes.Repeat(operand, repeats))
		}
		want := bytes.Repeat(s.want, repeats)
		rough := out.IsInexact() && (f > kernel.Sqrt || f == kernel.Power || in.Kind() == dtype.Complex)
		for _, level := range isa.Supported() {
			got := run(t, At(level).Func(f, in), out, n, s.operands)
			gots, wants := numbers(out, got), numbers(out, want)
			i := difference(out, got, want)
			if rough {
				i = farApart(f, out, gots, wants)
			}
			if i >= 0 {
				x, y := numbers(in, s.operands[0]), numbers(in, s.operands[len(s.operands)-1])
				t.Errorf("%v: %v of %v, %v is %v, want %v", level, s, x[i], y[i], gots[i], wants[i])
			}
		}
	}
}

// farApart returns the first result that is more than a few roundings off, or -1.
func farApart(f kernel.Func, t dtype.DType, got, want []complex128) int {
	precision := map[dtype.DType]struct{ rounding, least float64 }{
		dtype.Float16: {0x1p-12, 0x1p-14}, dtype.Float32: {0x1p-23, 0x1p-126}, dtype.Float64: {0x1p-52, 0x1p-1022},
	}[t.Real()]
	if t.Kind() == dtype.Complex && f == kernel.Power {
		precision.rounding *= 4 // the error of a logarithm is multiplied
	}
	if f == kernel.Logaddexp || f == kernel.Logaddexp2 || t.Kind() == dtype.Complex && f == kernel.Log1p {
		precision.least = 1 // NumPy's own formulas cancel
	}
	for i, w := range want {
		size := precision.least
		for _, part := range []float64{real(w), imag(w)} {
			if finite(part) {
				size = max(size, math.Abs(part))
			}
		}
		near := func(x, y float64) bool {
			if isNaN(real(w)) || isNaN(imag(w)) { // C leaves open the sign of an infinity beside NaN
				x, y = math.Abs(x), math.Abs(y)
			}
			return x == y || isNaN(x) && isNaN(y) || math.Abs(x-y) <= 4*precision.rounding*size
		}
		if !near(real(got[i]), real(w)) || !near(imag(got[i]), imag(w)) {
			return i
		}
	}
	return -1
}
