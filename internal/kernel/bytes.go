package kernel

import (
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
)

// Bytes returns the memory of values.
func Bytes[T dtype.Element](values []T) []byte {
	var zero T
	// Sound because elements hold no pointers, and the length is the slice's own.
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// Elements returns mem, which must be aligned for T, as elements of that type.
func Elements[T dtype.Element](mem []byte) []T {
	var zero T
	if len(mem) < int(unsafe.Sizeof(zero)) {
		return nil
	}
	// Sound because elements hold no pointers, and the result ends within mem.
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(mem))), len(mem)/int(unsafe.Sizeof(zero)))
}
