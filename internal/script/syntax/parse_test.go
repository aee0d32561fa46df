package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// show writes nodes as a program with a bracket round every operation.
func show(separator string, nodes ...Node) string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		switch n := n.(type) {
		case *Literal:
			parts[i] = fmt.Sprintf("%T:%v", n.Value, n.Value)
			parts[i] = strings.NewReplacer("*big.Int:", "", "<nil>:<nil>", "None", "syntax.Ellipsis:{}", "...").Replace(parts[i])
		case *Name:
			parts[i] = n.Name
		case *Sequence:
			parts[i] = map[bool]string{false: "tuple", true: "list"}[n.List] + "{" + show(", ", n.Items...) + "}"
		case *Unary:
			parts[i] = "(" + n.Op + " " + show("", n.X) + ")"
		case *Binary:
			parts[i] = "(" + show(" "+n.Op+" ", n.X, n.Y) + ")"
		case *Comparison:
			parts[i] = fmt.Sprintf("%v{%s}", n.Ops, show(", ", n.Operands...))
		case *Attribute:
			parts[i] = show("", n.X) + "." + n.Name
		case *Subscript:
			parts[i] = show("[", n.X, n.Index) + "]"
		case *Slice:
			parts[i] = show(":", n.Lo, n.Hi, n.Step)
		case *Call:
			parts[i] = show("", n.Func) + "(" + show(", ", n.Args...)
			for _, k := range n.Keywords {
				parts[i] += " " + k.Name + "=" + show("", k.Value)
			}
			parts[i] += ")"
		case *Assign:
			parts[i] = show(" = ", Children(n)...)
		case *Update:
			parts[i] = show(" "+n.Op+"= ", n.Target, n.Value)
		}
	}
	return strings.Join(parts, separator)
}

var trees = map[string]string{
	"a + b * c - d":                      "((a + (b * c)) - d)",
	"a / b // c % d @ e":                 "((((a / b) // c) % d) @ e)",
	"-a ** -b ** c * d":                  "((- (a ** (- (b ** c)))) * d)",
	"~a + +b":                            "((~ a) + (+ b))",
	"a | b ^ c & d << e + f":             "(a | (b ^ (c & (d << (e + f)))))",
	"a < b | c <= d":                     "[< <=]{a, (b | c), d}",
	"(a < b) != c":                       "[!=]{[<]{a, b}, c}",
	"a or not b == c and d":              "(a or ((not [==]{b, c}) and d))",
	"-a.T[0](b).c":                       "(- a.T[0](b).c)",
	"(); (a); (a,); a, b,":               "tuple{}; a; tuple{a}; tuple{a, b}",
	"[]; [a]; [(a, b), [c],]":            "list{}; list{a}; list{tuple{a, b}, list{c}}",
	"a[:, 1:, :2, ::-1, ..., None]":      "a[tuple{::, 1::, :2:, ::(- 1), ..., None}]",
	"a[0,]; a[()]; a[b:c:d]":             "a[tuple{0}]; a[tuple{}]; a[b:c:d]",
	"f(); f(a, b == c, k=(d, e),)":       "f(); f(a, [==]{b, c} k=tuple{d, e})",
	"a = b, c[0] = d, e":                 "a = tuple{b, c[0]} = tuple{d, e}",
	"a, = b":                             "tuple{a} = b",
	"a[0] **= 2; a >>= b; a <= b":        "a[0] **= 2; a >>= b; [<=]{a, b}",
	"a # one\n\n(b +\r\n c);\nd \\\n- e": "a; (b + c); (d - e)",
	"0x_fF; 0o17; 0b11; 1_000; 00":       "255; 15; 3; 1000; 0",
	"18446744073709551616":               "18446744073709551616",
	"1.; .5; 1e3; 01.5E-1; 1e999":        "float64:1; float64:0.5; float64:1000; float64:0.15; float64:+Inf",
	"2j; 1.5J; True":                     "complex128:(0+2i); complex128:(0+1.5i); bool:true",
	`'a"#'; "it\'s"; höhe`:               `string:a"#; string:it's; höhe`,
}

func TestTrees(t *testing.T) {
	for source, want := range trees {
		statements, err := Parse(source)
		if got := show("; ", statements...); err != nil || got != want {
			t.Errorf("%q:\n got %s, %v\nwant %s", source, got, err, want)
		}
	}
}

var faults = map[string]string{
	"a +":                            "column 4: syntax error: expected a value, found the end of the program",
	"a\né +\nb":                      "line 2, column 4: syntax error: expected a value, found the end of the line",
	"a[1":                            `column 2: syntax error: this "[" is never closed`,
	"f(a]":                           `column 4: syntax error: expected "," or ")", found "]"`,
	"a b":                            `column 3: syntax error: expected an operator`,
	"a + not b":                      `column 5: syntax error: expected a value, found "not"`,
	"a[]":                            "expected a value",
	"a[1:2:3:4]":                     `found ":"`,
	"a.(b)":                          "the name of an attribute",
	"a + 1 = 2":                      "only names and subscripts",
	"a, f() = b":                     "column 4: syntax error: only names and subscripts",
	"a, b += 1":                      "a single name",
	"f(k=1, 2)":                      "column 8: syntax error: an argument without a keyword",
	"f(k=1, k=2)":                    "is repeated",
	"import os":                      `"import" is not part of this language`,
	"'abc":                           "never closed",
	`'\q'`:                           "column 2: syntax error: unknown escape",
	"012":                            "cannot start with 0",
	"1e":                             `"1e" is not a number`,
	"a \x1b":                         `unexpected character "\x1b"`,
	"a \xff":                         `unexpected character "\xff"`,
	strings.Repeat("(", MaxDepth+1):  "limit of 200 levels",
	strings.Repeat("-", MaxLength):   "limit of 200 levels",
	strings.Repeat(" ", MaxLength+1): "limit of 65536",
}

func TestFaults(t *testing.T) {
	for source, want := range faults {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got error %v, want %q", source, err, want)
		}
	}
}

func TestIsName(t *testing.T) {
	for text, want := range map[string]bool{"t": true, "_x2": true, "höhe": true, "": false, "2x": false, "a.b": false, "None": false, "in": false} {
		if IsName(text) != want {
			t.Errorf("IsName(%q) is not %v", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{trees, faults} {
		for source := range seeds {
			f.Add(source[:min(len(source), 2*MaxDepth)])
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		nodes, err := Parse(source)
		if err != nil {
			if _, placed := errors.AsType[*Error](err); !placed && len(source) <= MaxLength || strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Fatalf("the error is not one plain line with a place: %q", err)
			}
			return
		}
		for i := 0; i < len(nodes); i++ {
			if at := nodes[i].Start(); at < 0 || int(at) >= len(source) {
				t.Fatalf("a %T lies at %d, outside the program", nodes[i], at)
			}
			nodes = append(nodes, Children(nodes[i])...)
		}
	})
}
