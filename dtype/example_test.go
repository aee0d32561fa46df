package dtype_test

import (
	"fmt"

	"github.com/strewn-go/strewn/dtype"
)

func ExamplePromote() {
	fmt.Println(dtype.Promote(dtype.Int8, dtype.Uint8))
	fmt.Println(dtype.Promote(dtype.Int32, dtype.Float32))
	fmt.Println(dtype.Promote(dtype.Int64, dtype.Uint64))
	// Output:
	// int16
	// float64
	// float64
}

func ExamplePromoteWeak() {
	// What an array becomes when 1.5 is added to it.
	fmt.Println(dtype.PromoteWeak(dtype.Float32, dtype.Float))
	fmt.Println(dtype.PromoteWeak(dtype.Uint8, dtype.Float))
	// Output:
	// float32
	// float64
}

func ExampleCanCast() {
	fmt.Println(dtype.CanCast(dtype.Float64, dtype.Float32))
	fmt.Println(dtype.CanCastSameKind(dtype.Float64, dtype.Float32))
	// Output:
	// false
	// true
}

func ExampleParse() {
	t, err := dtype.Parse("complex64")
	fmt.Println(t.Size(), t.Real(), err)
	// Output: 8 float32 <nil>
}

func ExampleFor() {
	fmt.Println(dtype.For[uint16](), dtype.For[dtype.Half]())
	// Output: uint16 float16
}
