package kernel

import (
	"errors"

	"github.com/strewn-go/strewn/dtype"
)

// A Func is an element-wise function, with the meaning of NumPy's ufunc of that name.
type Func uint8

// The first three are the plumbing of a Program, and are not resolved.
const (
	Input Func = iota
	Constant
	Cast // NumPy's astype, from its operand's dtype to the instruction's
	Add
	Subtract
	Multiply
	Divide
	Negative
	Conjugate
)

// A typing picks the dtype that a function computes in, from the promoted dtype of its operands.
type typing func(dtype.DType) (dtype.DType, error)

var funcs = [...]struct {
	name   string
	arity  int
	typing typing
}{
	Input:     {name: "input"},
	Constant:  {name: "constant"},
	Cast:      {name: "cast", arity: 1},
	Add:       {"add", 2, anyType},
	Subtract:  {"subtract", 2, notBool},
	Multiply:  {"multiply", 2, anyType},
	Divide:    {"divide", 2, integersAs(dtype.Float64)},
	Negative:  {"negative", 1, notBool},
	Conjugate: {"conjugate", 1, boolAs(dtype.Int8)},
}

// String returns NumPy's name for f.
func (f Func) String() string { return funcs[f].name }

// Arity returns how many earlier instructions f reads.
func (f Func) Arity() int { return funcs[f].arity }

// Resolve returns the dtype to which f's operands are cast, and that of its
// result, given the dtype to which the operands promote.
func (f Func) Resolve(promoted dtype.DType) (in, out dtype.DType, err error) {
	in, err = funcs[f].typing(promoted)
	return in, in, err
}

func anyType(t dtype.DType) (dtype.DType, error) { return t, nil }

func notBool(t dtype.DType) (dtype.DType, error) {
	if t == dtype.Bool {
		return 0, errors.New("not defined for bool; cast to an integer first")
	}
	return t, nil
}

func boolAs(instead dtype.DType) typing {
	return func(t dtype.DType) (dtype.DType, error) {
		if t == dtype.Bool {
			return instead, nil
		}
		return t, nil
	}
}

func integersAs(instead dtype.DType) typing {
	return func(t dtype.DType) (dtype.DType, error) {
		if !t.IsInexact() {
			return instead, nil
		}
		return t, nil
	}
}
