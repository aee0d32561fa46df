package syntax

import (
	"fmt"
	"slices"
	"strings"
)

// Parse returns the statements of a program. A fault in its text is an [*Error].
func Parse(source string) (statements []Node, err error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the program has %d bytes, over the limit of %d", len(source), MaxLength)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			statements, err = nil, r
		default:
			panic(r)
		}
	}()
	p := parser{scanner: scanner{source: source}}
	for p.advance(); p.next.kind != endOfText; {
		if p.atSeparator() {
			p.advance()
			continue
		}
		statements = append(statements, p.statement())
		if !p.atSeparator() {
			p.want(`an operator, ";" or the end of the line`)
		}
	}
	return statements, nil
}

// The precedence of operators, from the loosest to the tightest.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	compareLevel
	bitOrLevel
	bitXorLevel
	bitAndLevel
	shiftLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
)

var binaryLevels = map[string]int{
	"or": orLevel, "and": andLevel,
	"<": compareLevel, "<=": compareLevel, "==": compareLevel, "!=": compareLevel, ">=": compareLevel, ">": compareLevel,
	"|": bitOrLevel, "^": bitXorLevel, "&": bitAndLevel, "<<": shiftLevel, ">>": shiftLevel,
	"+": sumLevel, "-": sumLevel,
	"*": productLevel, "/": productLevel, "//": productLevel, "%": productLevel, "@": productLevel,
	"**": powerLevel,
}

var unaryLevels = map[string]int{"not": notLevel, "+": signLevel, "-": signLevel, "~": signLevel}

type parser struct {
	scanner
	next  token
	depth int
}

func (p *parser) advance() token {
	t := p.next
	p.next = p.scan()
	return t
}

func (p *parser) is(symbols ...string) bool {
	return p.next.kind == symbol && slices.Contains(symbols, p.next.text)
}

func (p *parser) take(symbol string) bool {
	found := p.is(symbol)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) atSeparator() bool {
	return p.next.kind == endOfText || p.next.kind == endOfLine || p.is(";")
}

func (p *parser) want(what string) {
	p.fail(p.next.pos, "expected %s, found %v", what, p.next)
}

// close consumes the bracket that matches open.
func (p *parser) close(open token, bracket string) {
	if p.next.kind == endOfText {
		p.fail(open.pos, "this %v is never closed", open)
	}
	if !p.take(bracket) {
		p.want(fmt.Sprintf(`"," or %q`, bracket))
	}
}

func (p *parser) statement() Node {
	x := p.items(p.expression)
	at := p.next.pos
	if op, ok := strings.CutSuffix(p.next.text, "="); ok && p.next.kind == symbol && binaryLevels[op] > compareLevel {
		if _, several := x.(*Sequence); several {
			p.fail(at, "%s= needs a single name or subscript on its left", op)
		}
		p.checkTarget(x)
		p.advance()
		return &Update{at, op, x, p.items(p.expression)}
	}
	var targets []Node
	for p.take("=") {
		p.checkTarget(x)
		targets, x = append(targets, x), p.items(p.expression)
	}
	if targets == nil {
		return x
	}
	return &Assign{at, targets, x}
}

func (p *parser) checkTarget(x Node) {
	switch x := x.(type) {
	case *Name, *Subscript:
	case *Sequence:
		for _, item := range x.Items {
			p.checkTarget(item)
		}
	default:
		p.fail(x.Start(), "only names and subscripts can be assigned to")
	}
}

// items parses one item, or a tuple of them without brackets.
func (p *parser) items(item func() Node) Node {
	at := p.next.pos
	first := item()
	if !p.is(",") {
		return first
	}
	tuple := &Sequence{Pos: at, Items: []Node{first}}
	for p.take(",") && !p.atSeparator() && !p.is(")", "]", "=") {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

func (p *parser) expression() Node { return p.operation(orLevel) }

// operation parses an expression whose operators bind at least as tightly as least.
func (p *parser) operation(least int) Node {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.next.pos, "the nesting is over the limit of %d levels", MaxDepth)
	}
	defer func() { p.depth-- }()

	var x Node
	if level := p.level(unaryLevels); level >= least {
		op := p.advance()
		x = &Unary{op.pos, op.text, p.operation(level)}
	} else {
		x = p.postfix(p.atom())
	}
	for level := p.level(binaryLevels); level >= least; level = p.level(binaryLevels) {
		switch level {
		case compareLevel:
			x = p.comparison(x)
		case powerLevel: // it groups from the right, and lets a sign follow
			op := p.advance()
			x = &Binary{op.pos, op.text, x, p.operation(signLevel)}
		default:
			op := p.advance()
			x = &Binary{op.pos, op.text, x, p.operation(level + 1)}
		}
	}
	return x
}

// level returns the precedence of the next token, or 0 if it is not among the operators.
func (p *parser) level(operators map[string]int) int {
	if p.next.kind != symbol {
		return 0
	}
	return operators[p.next.text]
}

func (p *parser) comparison(first Node) Node {
	chain := &Comparison{Pos: p.next.pos, Operands: []Node{first}}
	for p.level(binaryLevels) == compareLevel {
		chain.Ops = append(chain.Ops, p.advance().text)
		chain.Operands = append(chain.Operands, p.operation(compareLevel+1))
	}
	return chain
}

func (p *parser) atom() Node {
	t := p.next
	switch {
	case t.kind == literal:
		return &Literal{t.pos, p.advance().value}
	case t.kind == name:
		return &Name{t.pos, p.advance().text}
	case p.take("("):
		var x Node = &Sequence{Pos: t.pos}
		if !p.is(")") {
			x = p.items(p.expression)
		}
		p.close(t, ")")
		return x
	case p.take("["):
		list := &Sequence{Pos: t.pos, List: true}
		for more := true; more && !p.is("]"); more = p.take(",") {
			list.Items = append(list.Items, p.expression())
		}
		p.close(t, "]")
		return list
	}
	p.want("a value")
	return nil
}

func (p *parser) postfix(x Node) Node {
	for {
		t := p.next
		switch {
		case p.take("."):
			if p.next.kind != name {
				p.want("the name of an attribute")
			}
			attribute := p.advance()
			x = &Attribute{attribute.pos, x, attribute.text}
		case p.take("["):
			x = &Subscript{t.pos, x, p.items(p.index)}
			p.close(t, "]")
		case p.take("("):
			x = p.call(x)
			p.close(t, ")")
		default:
			return x
		}
	}
}

// index parses an expression or a slice.
func (p *parser) index() Node {
	slice := &Slice{Pos: p.next.pos}
	if !p.is(":") {
		slice.Lo = p.expression()
	}
	if !p.take(":") {
		return slice.Lo
	}
	slice.Hi = p.bound()
	if p.take(":") {
		slice.Step = p.bound()
	}
	return slice
}

// bound parses a part of a slice, which may be left out.
func (p *parser) bound() Node {
	if p.is(":", ",", "]") || p.next.kind == endOfText {
		return nil
	}
	return p.expression()
}

func (p *parser) call(function Node) Node {
	call := &Call{Pos: function.Start(), Func: function}
	for more := true; more && !p.is(")") && p.next.kind != endOfText; more = p.take(",") {
		at := p.next.pos
		x := p.expression()
		keyword, isName := x.(*Name)
		switch {
		case isName && p.take("="):
			if slices.ContainsFunc(call.Keywords, func(k Keyword) bool { return k.Name == keyword.Name }) {
				p.fail(at, "the keyword %q is repeated", keyword.Name)
			}
			call.Keywords = append(call.Keywords, Keyword{keyword.Name, p.expression()})
		case len(call.Keywords) > 0:
			p.fail(at, "an argument without a keyword follows one with a keyword")
		default:
			call.Args = append(call.Args, x)
		}
	}
	return call
}
