package display

import (
	"math"
	"slices"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

func array[T dtype.Element](shape []int, values ...T) string {
	return Array(dtype.For[T](), shape, kernel.Bytes(values))
}

// The texts are NumPy's.
func TestArray(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	half := kernel.ToHalf
	for _, c := range [][2]string{
		{array[bool]([]int{2}, true, true), "[ True  True]"},
		{array[int8]([]int{2, 1, 2}, -128, 5, 17, 0), "[[[-128    5]]\n\n [[  17    0]]]"},
		{array[float64]([]int{3}, 1.5, -20, 1.0/3), "[  1.5        -20.           0.33333333]"},
		{array[float64]([]int{3}, 1e-5, 1.25e100, nan), "[1.00e-005 1.25e+100       nan]"},
		{array[float64]([]int{3}, 1, -inf, nan), "[  1. -inf  nan]"},
		{array[float32]([]int{2}, 0.1, 1234567), "[1.000000e-01 1.234567e+06]"},
		{array[complex64]([]int{2, 1}, 1.5+2i, -3-0.25i), "[[ 1.5+2.j  ]\n [-3. -0.25j]]"},
		{array[float64]([]int{0, 3}), "[]"},
		{array([]int{2}, half(0.1), half(65504)), "[1.00e-01 6.55e+04]"},
		{array([]int{1, 9}, slices.Repeat([]float64{0.12345678, 2.5, 10}, 3)...), "[[ 0.12345678  2.5        10.          0.12345678  2.5        10.\n   0.12345678  2.5        10.        ]]"},
		{array([]int{7, 200}, make([]uint8, 6*6)...), "[[0 0 0 ... 0 0 0]\n [0 0 0 ... 0 0 0]\n [0 0 0 ... 0 0 0]\n ...\n [0 0 0 ... 0 0 0]\n [0 0 0 ... 0 0 0]\n [0 0 0 ... 0 0 0]]"},
		{array(nil, true), "True"},
		{array(nil, uint64(math.MaxUint64)), "18446744073709551615"},
		{array(nil, 3.0), "3.0"},
		{array(nil, 1e16), "1e+16"},
		{array(nil, 1.0/3), "0.3333333333333333"},
		{array(nil, -inf), "-inf"},
		{array(nil, float32(1e6)), "1e+06"},
		{array(nil, half(0.015625)), "0.01563"},
		{array(nil, 2i), "2j"},
		{array(nil, complex(1, nan)), "(1+nanj)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got\n%s\nwant\n%s", c[0], c[1])
		}
	}
}

func TestShown(t *testing.T) {
	for _, c := range [][2][]int{{{10, 100}, {10, 100}}, {{1001}, {6}}, {{5, 7, 6, 90}, {5, 6, 6, 6}}} {
		if got := Shown(c[0]); !slices.Equal(got, c[1]) {
			t.Errorf("Shown(%v) = %v, want %v", c[0], got, c[1])
		}
	}
}
