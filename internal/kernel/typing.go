package kernel

import (
	"errors"
	"fmt"

	"github.com/strewn-go/strewn/dtype"
)

// A typing picks the dtypes that a function computes in and returns, from the promoted dtype of its operands.
type typing func(dtype.DType) (in, out dtype.DType, err error)

func anyType(t dtype.DType) (in, out dtype.DType, err error) { return t, t, nil }

func magnitude(t dtype.DType) (in, out dtype.DType, err error) { return t, t.Real(), nil }

// inexact computes integers in the smallest float that holds them.
func inexact(t dtype.DType) (in, out dtype.DType, err error) {
	return anyType(dtype.Promote(t, dtype.Float16))
}

var floating = notComplex(inexact)

func notBool(t dtype.DType) (in, out dtype.DType, err error) {
	if t == dtype.Bool {
		return 0, 0, errors.New("not defined for bool; cast to an integer first")
	}
	return anyType(t)
}

func notComplex(rest typing) typing {
	return func(t dtype.DType) (in, out dtype.DType, err error) {
		if t.Kind() == dtype.Complex {
			return 0, 0, fmt.Errorf("not defined for %v; take the real part or the magnitude first", t)
		}
		return rest(t)
	}
}

func notInexact(rest typing) typing {
	return func(t dtype.DType) (in, out dtype.DType, err error) {
		if t.IsInexact() {
			return 0, 0, fmt.Errorf("not defined for %v; cast the operands to one integer dtype first", t)
		}
		return rest(t)
	}
}

func boolAs(instead dtype.DType) typing {
	return func(t dtype.DType) (in, out dtype.DType, err error) {
		if t == dtype.Bool {
			t = instead
		}
		return anyType(t)
	}
}

func integersAs(instead dtype.DType) typing {
	return func(t dtype.DType) (in, out dtype.DType, err error) {
		if !t.IsInexact() {
			t = instead
		}
		return anyType(t)
	}
}

func giving(result dtype.DType, operands typing) typing {
	return func(t dtype.DType) (in, out dtype.DType, err error) {
		if in, _, err = operands(t); err != nil {
			return 0, 0, err
		}
		return in, result, nil
	}
}
