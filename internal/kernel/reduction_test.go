package kernel

import (
	"math"
	"testing"

	"github.com/strewn-go/strewn/dtype"
)

func TestIdentity(t *testing.T) {
	inf := math.Inf(1)
	for _, test := range []struct {
		r    Reduction
		t    dtype.DType
		want Scalar
	}{
		{Sum, dtype.Float32, scalarOf[float32](0)},
		{Prod, dtype.Complex64, scalarOf[complex64](1)},
		{Min, dtype.Bool, scalarOf(true)},
		{Max, dtype.Bool, scalarOf(false)},
		{Min, dtype.Int16, scalarOf[int16](math.MaxInt16)},
		{Max, dtype.Int16, scalarOf[int16](math.MinInt16)},
		{Max, dtype.Int64, scalarOf[int64](math.MinInt64)},
		{Min, dtype.Uint64, scalarOf[uint64](math.MaxUint64)},
		{Max, dtype.Uint8, scalarOf[uint8](0)},
		{Max, dtype.Float16, scalarOf[dtype.Half](0xfc00)},
		{Min, dtype.Complex128, scalarOf(complex(inf, inf))},
		{LogicalAnd, dtype.Float64, scalarOf(1.0)},
		{LogicalXor, dtype.Int8, scalarOf[int8](0)},
		{BitwiseAnd, dtype.Bool, scalarOf(true)},
		{BitwiseAnd, dtype.Int32, scalarOf[int32](-1)},
	} {
		if got := test.r.Identity(test.t); got != test.want {
			t.Errorf("%v of %v: got %x, want %x", test.r, test.t, got, test.want)
		}
	}
}

func TestSuits(t *testing.T) {
	for _, test := range []struct {
		r    Reduction
		t    dtype.DType
		name string
		want bool
	}{
		{Max, dtype.Complex64, "max", true},
		{LogicalXor, dtype.Float16, "logical xor", true},
		{BitwiseAnd, dtype.Bool, "bitwise and", true},
		{BitwiseXor, dtype.Float32, "bitwise xor", false},
		{Sum, 0, "sum", false},
		{0, dtype.Int8, "none", false},
		{BitwiseXor + 1, dtype.Int8, "Reduction(11)", false},
	} {
		if got := test.r.Suits(test.t); got != test.want || test.r.String() != test.name {
			t.Errorf("%v suits %v: %v, want %s and %v", test.r, test.t, got, test.name, test.want)
		}
	}
}
