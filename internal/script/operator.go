package script

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/nd"
)

// binaryOperators holds what each operator does to arrays, and its in-place form.
var binaryOperators = map[string]struct {
	apply   func(a, b nd.Operand) *nd.Array
	inPlace func(a *nd.Array, b nd.Operand) *nd.Array
}{
	"+": {nd.Add, (*nd.Array).AddInPlace},
	"-": {nd.Sub, (*nd.Array).SubInPlace},
	"*": {nd.Mul, (*nd.Array).MulInPlace},
	"/": {nd.Div, (*nd.Array).DivInPlace},
}

var unaryOperators = map[string]func(*nd.Array) *nd.Array{
	"-": nd.Neg,
	"+": func(a *nd.Array) *nd.Array {
		if a.DType() == dtype.Bool {
			refuse("the operator + does not apply to an array of bools")
		}
		return a.Copy()
	},
}

// forArrays returns an operator's entry in a table.
func forArrays[T any](table map[string]T, op string) T {
	entry, ok := table[op]
	if !ok {
		refuse("the operator %s is not supported on arrays, which have %s", op, strings.Join(slices.Sorted(maps.Keys(table)), " "))
	}
	return entry
}

func unary(op string, x value) value {
	if op == "not" {
		return !truth(x)
	}
	if a, ok := x.(*nd.Array); ok {
		return forArrays(unaryOperators, op)(a)
	}
	result, err := unaryArithmetic(op, x)
	if err != nil {
		refuse("the operator %s does not apply to %s", op, describe(x))
	}
	return result
}

func binary(job *strewn.Job, op string, x, y value) value {
	if a, ok := x.(*nd.Array); ok {
		return forArrays(binaryOperators, op).apply(a, partner(job, op, a, y))
	}
	if b, ok := y.(*nd.Array); ok {
		return forArrays(binaryOperators, op).apply(partner(job, op, b, x), b)
	}
	result, err := plainBinary(op, x, y)
	if errors.Is(err, errOperands) {
		refuse("the operator %s does not apply to %s and %s", op, describe(x), describe(y))
	}
	return must(result, err)
}

func updateArray(job *strewn.Job, op string, a *nd.Array, y value) {
	forArrays(binaryOperators, op).inPlace(a, partner(job, op, a, y))
}

// partner returns v as the other operand of an operator on a.
func partner(job *strewn.Job, op string, a *nd.Array, v value) nd.Operand {
	switch {
	case level(v) == notNumber:
		return toArray(job, v, 0)
	case op == "/":
		return weak(v, dtype.Float64)
	}
	return weak(v, a.DType())
}

// plainBinary applies an operator to two values that are not arrays.
func plainBinary(op string, x, y value) (value, error) {
	_, comparing := comparisons[op]
	numbers := level(x) != notNumber && level(y) != notNumber
	a, _ := x.(*sequence)
	b, _ := y.(*sequence)
	switch {
	case numbers && comparing:
		return compareNumbers(op, x, y)
	case numbers:
		return arithmetic(op, x, y)
	case op == "==" || op == "!=":
		return equal(x, y) == (op == "=="), nil
	case op == "+" && a != nil && b != nil && a.list == b.list:
		return newSequence(a.list, slices.Concat(a.items, b.items)), nil
	case op == "*" && a != nil && level(y) == intLevel:
		return a.repeat(toInt(y, "the count")), nil
	case op == "*" && b != nil && level(x) == intLevel:
		return b.repeat(toInt(x, "the count")), nil
	}
	return nil, errOperands
}

func equal(x, y value) bool {
	if _, ok := y.(dtype.DType); ok {
		x, y = y, x
	}
	if typeName(x) == "array" || typeName(y) == "array" {
		refuse("tuples and lists that hold arrays cannot be compared")
	}
	switch x := x.(type) {
	case *sequence:
		y, ok := y.(*sequence)
		return ok && x.list == y.list && slices.EqualFunc(x.items, y.items, equal)
	case dtype.DType:
		return asDType(y) == x
	}
	if level(x) != notNumber && level(y) != notNumber {
		return must(compareNumbers("==", x, y)).(bool)
	}
	return x == y
}
