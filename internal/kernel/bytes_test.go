package kernel

import (
	"slices"
	"testing"
)

func TestBytesAndElementsShareMemory(t *testing.T) {
	values := []uint16{0x0201, 0x0403, 0x0605}
	mem := Bytes(values)
	if !slices.Equal(mem, []byte{1, 2, 3, 4, 5, 6}) {
		t.Fatalf("got the bytes %v", mem)
	}
	whole := Elements[uint16](mem[:5])
	if whole[1] = 7; len(whole) != 2 || values[1] != 7 {
		t.Errorf("got the elements %v of %v", whole, values)
	}
	if len(Bytes[float64](nil)) != 0 || len(Elements[float64](mem)) != 0 {
		t.Error("less than an element is not empty")
	}
}
