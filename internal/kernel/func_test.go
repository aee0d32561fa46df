package kernel

import (
	"testing"

	"github.com/strewn-go/strewn/dtype"
)

func TestResolve(t *testing.T) {
	for _, test := range []struct {
		f              Func
		promoted, want dtype.DType // want is zero if NumPy refuses
	}{
		{Add, dtype.Bool, dtype.Bool},
		{Multiply, dtype.Uint8, dtype.Uint8},
		{Subtract, dtype.Bool, 0},
		{Negative, dtype.Bool, 0},
		{Negative, dtype.Uint16, dtype.Uint16},
		{Divide, dtype.Bool, dtype.Float64},
		{Divide, dtype.Int8, dtype.Float64},
		{Divide, dtype.Float16, dtype.Float16},
		{Conjugate, dtype.Bool, dtype.Int8},
		{Conjugate, dtype.Complex64, dtype.Complex64},
	} {
		in, out, err := test.f.Resolve(test.promoted)
		if in != test.want || out != test.want || (err != nil) != (test.want == 0) {
			t.Errorf("%v of %v: got %v, %v, %v, want %v", test.f, test.promoted, in, out, err, test.want)
		}
	}
}

func TestEveryFuncHasAnEntry(t *testing.T) {
	names := map[string]bool{"": true}
	for i := range funcs {
		f := Func(i)
		if names[f.String()] || f.Arity() > len(Instr{}.Args) || f > Cast && (f.Arity() == 0 || funcs[f].typing == nil) {
			t.Errorf("function %d has the entry %+v", i, funcs[f])
		}
		names[f.String()] = true
	}
}
