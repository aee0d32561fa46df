package render

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A function is the C of an element-wise function of a, b and c, for each kind
// of its last operand: an expression, or statements that end in a return.
// Float16 is computed as float32, and rounded.
//
// $T is the type of that operand, of $BITS bits, and $SIGNED is 1 for a signed
// integer. $U is an unsigned type that holds the integer and is not promoted, so
// that it wraps. $R is the type of a real part, as are $PI, $LN2 and $LN10.
// $C(re, im) makes a complex number, and $exp, say, is that function of $T.
type function struct{ boolean, integer, float, complex string }

var reductions = map[kernel.Reduction]function{
	kernel.Sum:        functions[kernel.Add],
	kernel.Prod:       functions[kernel.Multiply],
	kernel.Min:        functions[kernel.Minimum],
	kernel.Max:        functions[kernel.Maximum],
	kernel.LogicalAnd: logical("&"),
	kernel.LogicalOr:  logical("|"),
	kernel.LogicalXor: logical("^"),
	kernel.BitwiseAnd: functions[kernel.And],
	kernel.BitwiseOr:  functions[kernel.Or],
	kernel.BitwiseXor: functions[kernel.Xor],
}

// extreme passes NaN on, and puts -0 below +0 so that the order does not matter.
func extreme(boolean, beats, winsTie string) function {
	return function{
		boolean,
		fmt.Sprintf("a %s b ? a : b", beats),
		fmt.Sprintf("(a %s b) | (a != a) | ((a == b) & (%s != 0)) ? a : b", beats, winsTie),
		fmt.Sprintf("a.re == a.re && a.im == a.im && (b.re != b.re || b.im != b.im || b.re %s a.re || (b.re == a.re && b.im %[1]s a.im)) ? b : a", beats),
	}
}

func logical(op string) function {
	number := fmt.Sprintf("(a != 0) %s (b != 0)", op)
	return function{number, number, number, fmt.Sprintf("$C((a.re != 0 || a.im != 0) %s (b.re != 0 || b.im != 0), 0)", op)}
}

func (f function) body(t dtype.DType) string {
	switch t.Kind() {
	case dtype.Boolean:
		return f.boolean
	case dtype.Float:
		return f.float
	case dtype.Complex:
		return f.complex
	}
	return f.integer
}

func (w *writer) combine(r kernel.Reduction, t dtype.DType) string {
	return w.function("combine", reductions[r], t, t, t)
}

// apply defines f for operands of these dtypes, and returns its name in C.
func (w *writer) apply(f kernel.Func, result dtype.DType, operands ...dtype.DType) string {
	if f == kernel.Nextafter && result == dtype.Float16 {
		return w.declare("nextafter_f16", nextHalf, result, operands...)
	}
	return w.function(f.String(), functions[f], result, operands...)
}

// function defines f for operands of these dtypes, and returns its name in C.
func (w *writer) function(name string, f function, result dtype.DType, operands ...dtype.DType) string {
	t := operands[len(operands)-1]
	if t != dtype.Float16 {
		return w.declare(name+"_"+cType(t), f.body(t), result, operands...)
	}
	wide, args := make([]dtype.DType, len(operands)), make([]string, len(operands))
	for i, operand := range operands {
		if wide[i], args[i] = operand, operandNames[i]; operand == t {
			wide[i], args[i] = dtype.Float32, "from_half("+args[i]+")"
		}
	}
	wideResult, round := result, ""
	if result == t {
		wideResult, round = dtype.Float32, "to_half"
	}
	body := fmt.Sprintf("%s(%s(%s))", round, w.function(name, f, wideResult, wide...), strings.Join(args, ", "))
	return w.declare(name+"_f16", body, result, operands...)
}

var operandNames = [...]string{"a", "b", "c"}

// declare writes a function unless the source has it already, and returns its name.
func (w *writer) declare(name, body string, result dtype.DType, operands ...dtype.DType) string {
	if w.defined[name] {
		return name
	}
	w.defined[name] = true
	if strings.Contains(body, "$C") {
		body = strings.ReplaceAll(body, "$C", w.pair(result))
	}
	body = placeholder.ReplaceAllStringFunc(body, func(word string) string { return w.expand(word[1:], operands[len(operands)-1]) })
	if !strings.Contains(body, "return ") {
		body = " return " + body + "; "
	}
	params := make([]string, len(operands))
	for i, operand := range operands {
		params[i] = cType(operand) + " " + operandNames[i]
	}
	w.line("DEVICE %s %s(%s) {%s}", cType(result), name, strings.Join(params, ", "), body)
	return name
}

var placeholder = regexp.MustCompile(`\$\w+`)

var constants = map[string]float64{"PI": math.Pi, "LN2": math.Ln2, "LN10": math.Ln10}

// expand returns the C that a placeholder stands for in a function of t.
func (w *writer) expand(word string, t dtype.DType) string {
	switch word {
	case "T":
		return cType(t)
	case "R":
		return cType(t.Real())
	case "U":
		return fmt.Sprint("u", max(32, 8*t.Size()))
	case "BITS":
		return fmt.Sprint(8 * t.Size())
	case "SIGNED":
		return fmt.Sprint(bit(t.Kind() == dtype.Signed))
	}
	if v, ok := constants[word]; ok && t.Real() == dtype.Float64 {
		return fmt.Sprintf("%x", v)
	} else if ok {
		return fmt.Sprintf("%xf", float32(v))
	}
	all := kernel.Funcs()
	f := all[slices.IndexFunc(all, func(f kernel.Func) bool { return f.String() == word })]
	return w.apply(f, t, slices.Repeat([]dtype.DType{t}, f.Arity())...)
}

// pair defines the function that makes a complex number of its parts.
func (w *writer) pair(t dtype.DType) string {
	return w.declare("make_"+cType(t), fmt.Sprintf(" const %s z = {a, b}; return z; ", cType(t)), t, t.Real(), t.Real())
}
