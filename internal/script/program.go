// Package script runs the language of "strewn eval": a subset of Python, in
// which NumPy's names stand for the operations of package nd.
//
// Every rank runs the whole program. Nothing in it depends on the rank, so all
// of them make the same calls, and meet the same faults.
//
// To add a function, method or attribute, add an entry to [library]; to add an
// operator on arrays, add one to [binaryOperators] or [unaryOperators].
package script

import (
	"errors"
	"fmt"
	"slices"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/script/syntax"
	"github.com/strewn-go/strewn/nd"
)

// A Program is a text that parses, ends with an expression, and uses only
// names that exist. It can be run many times, and by several ranks at once.
type Program struct {
	source     string
	statements []syntax.Node
}

// Compile checks a program that is to be given the named inputs.
func Compile(source string, inputs []string) (*Program, error) {
	statements, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	if len(statements) == 0 {
		return nil, errors.New("the program is empty: give an expression, such as 'a.mean(axis=0)'")
	}
	names := scope{source, slices.Clone(inputs)}
	for _, statement := range statements {
		if err := names.check(statement); err != nil {
			return nil, err
		}
	}
	switch last := statements[len(statements)-1].(type) {
	case *syntax.Assign, *syntax.Update:
		return nil, syntax.ErrorAt(source, last.Start(), errors.New("the program ends with an assignment: end it with its result, as in 'a += 1; a'"))
	}
	return &Program{source, statements}, nil
}

// A Result is the value of a program's last expression.
type Result struct {
	job   *strewn.Job
	value value
}

// Run runs the program, which may write to its inputs. It is collective.
func (p *Program) Run(job *strewn.Job, inputs map[string]*nd.Array) (Result, error) {
	e := evaluator{job: job, variables: map[string]value{}, made: map[*nd.Array]bool{}}
	for name, a := range inputs {
		e.variables[name] = a
		e.noteMade(a)
	}
	result := Result{job: job}
	err := try(func() {
		for _, statement := range p.statements {
			result.value = e.run(statement)
		}
	})
	if err != nil {
		return Result{}, syntax.ErrorAt(p.source, e.at, err)
	}
	return result, nil
}

// Array returns the result as numpy.asarray would. It is collective.
func (r Result) Array() (a *nd.Array, err error) {
	if err := try(func() { a = toArray(r.job, r.value, 0) }); err != nil {
		return nil, fmt.Errorf("the result is not an array: %w", err)
	}
	return a, nil
}

// Text returns the result as Python's print would write it. It is collective.
func (r Result) Text() (text string, err error) {
	err = try(func() { text = show(r.value) })
	return text, err
}

// A refusal is a fault of the program. Like a misuse of nd, it travels as a
// panic, which keeps the entries of the library to a line each.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// must returns v, or raises err as a refusal.
func must[T any](v T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return v
}

// try returns the refusal or the misuse that f raises.
func try(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			panic(r)
		}
	}()
	return nd.Try(f)
}
