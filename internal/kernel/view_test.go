package kernel

import (
	"slices"
	"testing"
)

func TestDense(t *testing.T) {
	for _, test := range []struct{ shape, order, want []int }{
		{nil, nil, nil},
		{[]int{2, 3, 5}, nil, []int{60, 20, 4}},
		{[]int{2, 3, 5}, []int{2, 1, 0}, []int{4, 8, 24}},
		{[]int{2, 3, 5}, []int{1, 2, 0}, []int{4, 40, 8}},
		{[]int{2, 0, 5}, nil, []int{20, 20, 4}},
	} {
		v := Dense(test.shape, test.order, 4)
		if !slices.Equal(v.Strides, test.want) || !v.IsDense(test.shape, test.order, 4) {
			t.Errorf("shape %v in order %v: got strides %v, want %v and dense", test.shape, test.order, v.Strides, test.want)
		}
	}
}

func TestIsDenseAndSpan(t *testing.T) {
	for _, test := range []struct {
		shape, strides []int
		dense          bool
		lo, hi         int
	}{
		{nil, nil, true, 100, 104},
		{[]int{2, 3}, []int{12, 4}, true, 100, 124},
		{[]int{2, 1, 3}, []int{12, 999, 4}, true, 100, 124},
		{[]int{2, 3}, []int{4, 8}, false, 100, 124},
		{[]int{2, 3}, []int{16, 4}, false, 100, 128},
		{[]int{2, 3}, []int{12, -4}, false, 92, 116},
		{[]int{2, 3}, []int{0, 4}, false, 100, 112},
		{[]int{2, 0}, []int{7, 7}, true, 0, 0},
	} {
		v := View{Offset: 100, Strides: test.strides}
		lo, hi := v.Span(test.shape, 4)
		if dense := v.IsDense(test.shape, nil, 4); dense != test.dense || lo != test.lo || hi != test.hi {
			t.Errorf("got %v, %d, %d for %+v", dense, lo, hi, test)
		}
	}
}

func TestShift(t *testing.T) {
	v := View{Offset: 100, Strides: []int{40, -4}}
	if got := v.Shift([]int{10, 20}, []int{12, 23}); got.Offset != 168 || !slices.Equal(got.Strides, v.Strides) {
		t.Errorf("got %v, want offset 168 and the same strides", got)
	}
}
