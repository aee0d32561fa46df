package script

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
)

// MaxIntegerBits limits the size of an integer that a program works out.
const MaxIntegerBits = 4096

var (
	errZeroDivision = errors.New("division by zero")
	errHugeInteger  = fmt.Errorf("the integer is over the limit of %d bits", MaxIntegerBits)
	// errOperands says that an operator has no meaning for its operands' types.
	errOperands = errors.New("unsupported operands")
)

// Python's numbers form a tower, in which each level converts to those above it.
const (
	notNumber = iota
	boolLevel
	intLevel
	floatLevel
	complexLevel
)

func level(v value) int {
	switch v.(type) {
	case bool:
		return boolLevel
	case *big.Int:
		return intLevel
	case float64:
		return floatLevel
	case complex128:
		return complexLevel
	}
	return notNumber
}

func integer(n int) *big.Int { return big.NewInt(int64(n)) }

// widen returns the number v at a level that is not below its own.
func widen(v value, to int) (value, error) {
	if b, ok := v.(bool); ok && to > boolLevel {
		if v = integer(0); b {
			v = integer(1)
		}
	}
	if n, ok := v.(*big.Int); ok && to > intLevel {
		x, _ := n.Float64()
		if v = x; math.IsInf(x, 0) {
			return nil, errors.New("the integer is too large for a float")
		}
	}
	if x, ok := v.(float64); ok && to > floatLevel {
		v = complex(x, 0)
	}
	return v, nil
}

// arithmetic applies a binary operator to two numbers as Python does.
func arithmetic(op string, x, y value) (value, error) {
	to := max(level(x), level(y))
	a, errX := widen(x, max(to, intLevel))
	b, errY := widen(y, max(to, intLevel))
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	switch to {
	case complexLevel:
		return complexArithmetic(op, a.(complex128), b.(complex128))
	case floatLevel:
		return floatArithmetic(op, a.(float64), b.(float64))
	}
	result, err := integerArithmetic(op, a.(*big.Int), b.(*big.Int))
	if n, ok := result.(*big.Int); ok {
		if to == boolLevel && (op == "&" || op == "|" || op == "^") {
			return n.Sign() != 0, nil
		}
		if n.BitLen() > MaxIntegerBits {
			return nil, errHugeInteger
		}
	}
	return result, err
}

var exactOperators = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul,
	"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
}

func integerArithmetic(op string, x, y *big.Int) (value, error) {
	z := new(big.Int)
	if f, ok := exactOperators[op]; ok {
		return f(z, x, y), nil
	}
	switch op {
	case "/", "//", "%":
		if y.Sign() == 0 {
			return nil, errZeroDivision
		}
		return divideIntegers(op, x, y), nil
	case "**":
		if y.Sign() < 0 {
			base, err := widen(x, floatLevel)
			if err != nil {
				return nil, err
			}
			return arithmetic(op, base, y)
		}
		if x.BitLen() > 1 && y.Cmp(integer(MaxIntegerBits/(x.BitLen()-1))) > 0 {
			return nil, errHugeInteger
		}
		return z.Exp(x, y, nil), nil
	case "<<", ">>":
		if y.Sign() < 0 {
			return nil, errors.New("the shift count is negative")
		}
		// Any count beyond this one has the same outcome.
		count := uint(x.BitLen() + MaxIntegerBits)
		if y.IsUint64() {
			count = min(count, uint(y.Uint64()))
		}
		if op == "<<" {
			return z.Lsh(x, count), nil
		}
		return z.Rsh(x, count), nil
	}
	return nil, errOperands
}

func divideIntegers(op string, x, y *big.Int) value {
	if op == "/" {
		q, _ := new(big.Rat).SetFrac(x, y).Float64()
		return math.Copysign(q, float64(cmp.Or(x.Sign(), 1)*y.Sign()))
	}
	q, r := new(big.Int).QuoRem(x, y, new(big.Int))
	if r.Sign() == -y.Sign() { // Python rounds the quotient down, not towards zero
		q.Sub(q, integer(1))
		r.Add(r, y)
	}
	if op == "//" {
		return q
	}
	return r
}

func floatArithmetic(op string, x, y float64) (value, error) {
	switch op {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "/", "//", "%":
		if y == 0 {
			return nil, errZeroDivision
		}
		return divideFloats(op, x, y), nil
	case "**":
		finite := !math.IsInf(x, 0) && !math.IsInf(y, 0)
		z := math.Pow(x, y)
		switch {
		case finite && x == 0 && y < 0:
			return nil, errZeroDivision
		case finite && x < 0 && math.Abs(y-math.Trunc(y)) > 0:
			return cmplx.Pow(complex(x, 0), complex(y, 0)), nil
		case finite && math.IsInf(z, 0):
			return nil, errors.New("the power is too large for a float")
		}
		return z, nil
	}
	return nil, errOperands
}

func divideFloats(op string, x, y float64) float64 {
	if op == "/" {
		return x / y
	}
	r := math.Mod(x, y)
	q := math.Round((x - r) / y)
	if r != 0 && (r < 0) != (y < 0) {
		q, r = q-1, r+y
	}
	if op == "//" {
		return math.Copysign(q, x/y)
	}
	return math.Copysign(r, y)
}

func complexArithmetic(op string, x, y complex128) (value, error) {
	switch op {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "/":
		if y == 0 {
			return nil, errZeroDivision
		}
		return x / y, nil
	case "**":
		if x == 0 && (real(y) < 0 || imag(y) != 0) {
			return nil, errZeroDivision
		}
		return complexPower(x, y), nil
	}
	return nil, errOperands
}

// complexPower multiplies out small whole powers, as Python does, so that 1j ** 2 is exactly -1.
func complexPower(x, y complex128) complex128 {
	n := real(y)
	if imag(y) != 0 || n != math.Trunc(n) || math.Abs(n) > 100 {
		return cmplx.Pow(x, y)
	}
	z := complex(1, 0)
	for bits := int(math.Abs(n)); bits > 0; bits, x = bits>>1, x*x {
		if bits&1 != 0 {
			z *= x
		}
	}
	if n < 0 {
		return 1 / z
	}
	return z
}

// unaryArithmetic applies +, - or ~ to a number.
func unaryArithmetic(op string, x value) (value, error) {
	x, _ = widen(x, intLevel)
	if op == "+" {
		return x, nil
	}
	switch x := x.(type) {
	case *big.Int:
		if op == "~" {
			return new(big.Int).Not(x), nil
		}
		return new(big.Int).Neg(x), nil
	case float64:
		if op == "-" {
			return -x, nil
		}
	case complex128:
		if op == "-" {
			return -x, nil
		}
	}
	return nil, errOperands
}

// comparisons gives each operator's result for less, equal and greater.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	"!=": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
}

// compareNumbers compares exactly, even a large integer with a float.
func compareNumbers(op string, x, y value) (value, error) {
	if max(level(x), level(y)) == complexLevel && op != "==" && op != "!=" {
		return nil, errOperands
	}
	a, imagA := exactParts(x)
	b, imagB := exactParts(y)
	if a == nil || b == nil || imagA != imagB {
		return op == "!=", nil
	}
	return comparisons[op][1+a.Cmp(b)], nil
}

// exactParts returns the parts of a number, with nil for a real part that is NaN.
func exactParts(v value) (re *big.Float, im float64) {
	v, _ = widen(v, intLevel)
	if n, ok := v.(*big.Int); ok {
		return new(big.Float).SetInt(n), 0
	}
	v, _ = widen(v, complexLevel)
	z := v.(complex128)
	if math.IsNaN(real(z)) {
		return nil, 0
	}
	return big.NewFloat(real(z)), imag(z)
}

// part returns the real or the imaginary part of a number.
func part(x value, imaginary bool) value {
	z, isComplex := x.(complex128)
	switch {
	case isComplex && imaginary:
		return imag(z)
	case isComplex:
		return real(z)
	case imaginary:
		x, _ = widen(false, max(level(x), intLevel))
	}
	x, _ = widen(x, intLevel)
	return x
}
