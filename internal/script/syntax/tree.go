// Package syntax parses the language of "strewn eval", a subset of Python with
// expressions and assignments, but no loops, definitions or imports.
package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits on a program, so that any text is parsed or refused quickly.
const (
	MaxLength = 1 << 16 // bytes
	MaxDepth  = 200     // brackets and operators that are open at once
)

// A Pos is a place in a program, in bytes from its start.
type Pos int

// Start returns p. Nodes get the method by embedding a Pos.
func (p Pos) Start() Pos { return p }

// An Error is a fault at a place in a program.
type Error struct {
	Line, Column int // from 1, in characters; Line is 0 if the program has only one
	Err          error
}

// ErrorAt places err in the program source.
func ErrorAt(source string, at Pos, err error) *Error {
	before := source[:at]
	e := &Error{Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]), Err: err}
	if strings.Contains(source, "\n") {
		e.Line = 1 + strings.Count(before, "\n")
	}
	return e
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("column %d: %v", e.Column, e.Err)
	}
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A Node is an expression or a statement. Its place is the one that an error
// should name: that of the operator, the attribute, or the function called.
type Node interface{ Start() Pos }

// The expressions.
type (
	// A Literal is a *big.Int, float64, complex128, string, bool, [Ellipsis], or nil for None.
	Literal struct {
		Pos
		Value any
	}
	// A Name is a variable, a constant or a function.
	Name struct {
		Pos
		Name string
	}
	// A Sequence is a tuple or a list.
	Sequence struct {
		Pos
		Items []Node
		List  bool
	}
	// A Unary is Op X, for one of + - ~ not.
	Unary struct {
		Pos
		Op string
		X  Node
	}
	// A Binary is X Op Y, for an arithmetic or bitwise operator, "and" or "or".
	Binary struct {
		Pos
		Op   string
		X, Y Node
	}
	// A Comparison is a chain such as a < b <= c, with one operand more than it has operators.
	Comparison struct {
		Pos
		Ops      []string
		Operands []Node
	}
	// An Attribute is X.Name.
	Attribute struct {
		Pos
		X    Node
		Name string
	}
	// A Subscript is X[Index].
	Subscript struct {
		Pos
		X, Index Node
	}
	// A Slice is Lo:Hi:Step in a subscript. The parts left out are nil.
	Slice struct {
		Pos
		Lo, Hi, Step Node
	}
	// A Call is Func(Args..., Keywords...).
	Call struct {
		Pos
		Func     Node
		Args     []Node
		Keywords []Keyword
	}
)

// A Keyword is Name=Value in a call.
type Keyword struct {
	Name  string
	Value Node
}

// Ellipsis is the value of "...".
type Ellipsis struct{}

// The statements, beside which any expression is one.
type (
	// An Assign is Targets[0] = Targets[1] = ... = Value. A target is a
	// [Name], a [Subscript], or a [Sequence] of targets.
	Assign struct {
		Pos
		Targets []Node
		Value   Node
	}
	// An Update is Target Op= Value, where Target is a [Name] or a [Subscript].
	Update struct {
		Pos
		Op            string
		Target, Value Node
	}
)

// Children returns the nodes that n holds, in the order of the text.
func Children(n Node) []Node {
	switch n := n.(type) {
	case *Sequence:
		return n.Items
	case *Unary:
		return []Node{n.X}
	case *Binary:
		return []Node{n.X, n.Y}
	case *Comparison:
		return n.Operands
	case *Attribute:
		return []Node{n.X}
	case *Subscript:
		return []Node{n.X, n.Index}
	case *Slice:
		var parts []Node
		for _, part := range []Node{n.Lo, n.Hi, n.Step} {
			if part != nil {
				parts = append(parts, part)
			}
		}
		return parts
	case *Call:
		parts := append([]Node{n.Func}, n.Args...)
		for _, k := range n.Keywords {
			parts = append(parts, k.Value)
		}
		return parts
	case *Assign:
		return append(append([]Node{}, n.Targets...), n.Value)
	case *Update:
		return []Node{n.Target, n.Value}
	}
	return nil
}
