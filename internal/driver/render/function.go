package render

import (
	"fmt"
	"strings"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A function is the C of an element-wise function of a, b and c, for each kind
// of its last operand: an expression, or statements that end in a return.
// Float16 is computed as float32, and rounded.
//
// $U is an unsigned type that holds the integer and is not promoted, so that it
// wraps. $R is the type of a real part, and $C(re, im) makes a complex number.
type function struct{ boolean, integer, float, complex string }

var functions = map[kernel.Func]function{
	kernel.Add:       {"a | b", "($U)a + ($U)b", "a + b", "$C(a.re + b.re, a.im + b.im)"},
	kernel.Subtract:  {"", "($U)a - ($U)b", "a - b", "$C(a.re - b.re, a.im - b.im)"},
	kernel.Multiply:  {"a & b", "($U)a * ($U)b", "a * b", "$C(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)"},
	kernel.Divide:    {"", "", "a / b", divideComplex},
	kernel.Negative:  {"", "0 - ($U)a", "-a", "$C(-a.re, -a.im)"},
	kernel.Conjugate: {"", "a", "a", "$C(a.re, -a.im)"},
}

// divideComplex is Smith's method, in the form that NumPy gives it.
const divideComplex = `
	const $R re = fabs(b.re), im = fabs(b.im);
	if (re == 0 && im == 0) return $C(a.re / re, a.im / re);
	if (re >= im) {
		const $R ratio = b.im / b.re, scale = 1 / (b.re + b.im * ratio);
		return $C((a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale);
	}
	const $R ratio = b.re / b.im, scale = 1 / (b.im + b.re * ratio);
	return $C((a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale);
`

var reductions = map[kernel.Reduction]function{
	kernel.Sum:        functions[kernel.Add],
	kernel.Prod:       functions[kernel.Multiply],
	kernel.Min:        extreme("a & b", "<", "signbit(a)"),
	kernel.Max:        extreme("a | b", ">", "!signbit(a)"),
	kernel.LogicalAnd: logical("&"),
	kernel.LogicalOr:  logical("|"),
	kernel.LogicalXor: logical("^"),
	kernel.BitwiseAnd: {boolean: "a & b", integer: "a & b"},
	kernel.BitwiseOr:  {boolean: "a | b", integer: "a | b"},
	kernel.BitwiseXor: {boolean: "a ^ b", integer: "a ^ b"},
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
	t := operands[len(operands)-1]
	body = strings.NewReplacer("$R", cType(t.Real()), "$U", fmt.Sprintf("u%d", max(32, 8*t.Size()))).Replace(body)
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

// pair defines the function that makes a complex number of its parts.
func (w *writer) pair(t dtype.DType) string {
	return w.declare("make_"+cType(t), fmt.Sprintf(" const %s z = {a, b}; return z; ", cType(t)), t, t.Real(), t.Real())
}
