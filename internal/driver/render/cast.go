package render

import (
	"fmt"

	"github.com/strewn-go/strewn/dtype"
)

// quad stands for the widest unit of a copy, which is no dtype.
const (
	quad      = dtype.Complex128 + 1
	quadBytes = 16
)

func sizeOf(t dtype.DType) int {
	if t == quad {
		return quadBytes
	}
	return t.Size()
}

// cType returns the prelude's name for t.
func cType(t dtype.DType) string {
	if t == quad {
		return "uint4"
	}
	letters := [...]byte{dtype.Boolean: 'b', dtype.Unsigned: 'u', dtype.Signed: 'i', dtype.Float: 'f', dtype.Complex: 'c'}
	return fmt.Sprintf("%c%d", letters[t.Kind()], 8*t.Size())
}

// scalar returns the expression that reads a kernel.Scalar from an array of words.
func (w *writer) scalar(t dtype.DType, words string, at int) string {
	switch word := fmt.Sprintf("%s[%d]", words, at); t {
	case dtype.Float32:
		return fmt.Sprintf("as_float((u32)%s)", word)
	case dtype.Float64:
		return fmt.Sprintf("as_double(%s)", word)
	case dtype.Complex64:
		return fmt.Sprintf("%s(as_float((u32)%s), as_float((u32)(%[2]s >> 32)))", w.pair(t), word)
	case dtype.Complex128:
		return fmt.Sprintf("%s(as_double(%s), as_double(%s[%d]))", w.pair(t), word, words, at+1)
	default:
		return fmt.Sprintf("(%s)%s", cType(t), word)
	}
}

// doubleToHalf rounds once, by way of the odd float32, as kernel.ToHalf does.
const doubleToHalf = `
	const f32 f = (f32)a;
	u32 bits = as_uint(f);
	if (f != a && a == a && !(bits & 1)) bits += fabs((f64)f) > fabs(a) ? -1 : 1;
	return to_half(as_float(bits));
`

// cast defines NumPy's astype, and returns its name in C.
func (w *writer) cast(from, to dtype.DType) string {
	var body string
	switch fromComplex, toComplex := from.Kind() == dtype.Complex, to.Kind() == dtype.Complex; {
	case from == to:
		body = "a"
	case from == dtype.Float16:
		body = w.cast(dtype.Float32, to) + "(from_half(a))"
	case fromComplex && toComplex:
		body = "$C(a.re, a.im)"
	case fromComplex && to == dtype.Bool:
		body = "a.re != 0 || a.im != 0"
	case fromComplex:
		body = w.cast(from.Real(), to) + "(a.re)"
	case toComplex:
		body = "$C(a, 0)"
	case to == dtype.Bool:
		body = "a != 0"
	case to == dtype.Float16 && from == dtype.Float64:
		body = doubleToHalf
	case to == dtype.Float16: // an integer that float32 would round is beyond float16
		body = "to_half(a)"
	case to.IsInteger() && from.IsInexact():
		body = truncate(to)
	default:
		body = "a"
	}
	return w.declare(cType(to)+"_of_"+cType(from), body, to, from)
}

// truncate gives what the CPU's driver does, also where C leaves the result open.
func truncate(to dtype.DType) string {
	const wide = "fabs(a) < 0x1p63f ? (u64)(i64)a : "
	switch to {
	case dtype.Uint64:
		return wide + "a >= 0x1p64f ? 0 : a > 0 ? (u64)a : (u64)1 << 63"
	case dtype.Int64, dtype.Uint32:
		return wide + "(u64)1 << 63"
	}
	return "fabs(a) < 0x1p31f ? (u32)(i32)a : (u32)1 << 31"
}
