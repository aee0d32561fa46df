package dtype

// CanCast reports whether NumPy calls the cast from one dtype to another safe.
// Like NumPy, it counts the 64-bit integers as fitting in float64.
func CanCast(from, to DType) bool {
	switch {
	case !from.Valid() || !to.Valid() || from.Kind() > to.Kind():
		return false
	case from == Bool || to.Real() == Float64:
		return true
	case from.Kind() == to.Kind() || from.IsInexact():
		return from.Real().Size() <= to.Real().Size()
	default: // an integer needs room for a sign or an exponent
		return from.Size() < to.Real().Size()
	}
}

// CanCastSameKind reports whether a cast is safe or only narrows within a kind.
// It is the rule for storing the result of an in-place operation.
func CanCastSameKind(from, to DType) bool {
	return from.Valid() && from.Kind() <= to.Kind()
}

// Promote returns the smallest dtype to which both a and b cast safely, or the
// zero DType if either is not valid.
func Promote(a, b DType) DType {
	for t := max(a, b); t <= Complex128; t++ {
		if CanCast(a, t) && CanCast(b, t) {
			return t
		}
	}
	return 0
}

// PromoteWeak returns the dtype that results when an array of dtype t meets a
// weak number of the given kind, or the zero DType if t is not valid. The
// number's value plays no part.
func PromoteWeak(t DType, weak Kind) DType {
	switch {
	case !t.Valid():
		return 0
	case weak == Complex && t.Kind() == Float:
		return Promote(t, Complex64)
	case weak == Complex && !t.IsInexact():
		return Complex128
	case weak == Float && !t.IsInexact():
		return Float64
	case (weak == Signed || weak == Unsigned) && t == Bool:
		return Int64
	}
	return t
}
