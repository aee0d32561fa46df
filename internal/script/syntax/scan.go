package syntax

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	endOfText kind = iota
	endOfLine
	symbol // an operator, a bracket, or one of Python's reserved words
	name
	literal
)

type token struct {
	kind  kind
	pos   Pos
	text  string
	value any // of a literal
}

func (t token) String() string {
	switch t.kind {
	case endOfText:
		return "the end of the program"
	case endOfLine:
		return "the end of the line"
	}
	return fmt.Sprintf("%.20q", t.text)
}

// symbols has each operator before those that it starts with.
var symbols = strings.Fields(`**= //= <<= >>= ** // << >> <= >= == != += -= *= /= %= @= &= |= ^=
	+ - * / % @ & | ^ ~ < > = ( ) [ ] , : ; .`)

var constants = map[string]any{"True": true, "False": false, "None": nil}

var wordOperators = []string{"and", "or", "not"}

// absent lists the words of Python that the language leaves out.
var absent = strings.Fields(`as assert async await break class continue def del elif else except finally
	for from global if import in is lambda nonlocal pass raise return try while with yield`)

// IsName reports whether a program can use text as a variable.
func IsName(text string) bool {
	_, constant := constants[text]
	return text != "" && word(text) == text && !isDigit(text[0]) &&
		!constant && !slices.Contains(wordOperators, text) && !slices.Contains(absent, text)
}

// A scanner cuts a program into tokens.
type scanner struct {
	source string
	at     int
	open   int // brackets, inside which a line end is a blank
}

// fail ends the parse. [Parse] recovers the error.
func (s *scanner) fail(at Pos, format string, args ...any) {
	panic(ErrorAt(s.source, at, fmt.Errorf("syntax error: "+format, args...)))
}

func (s *scanner) scan() token {
	s.skipBlanks()
	t := token{kind: literal, pos: Pos(s.at)}
	switch rest := s.source[s.at:]; {
	case rest == "":
		t.kind = endOfText
	case rest[0] == '\n':
		t.kind, t.text = endOfLine, "\n"
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		t.text, t.value = s.number(rest)
	case rest[0] == '\'' || rest[0] == '"':
		t.text, t.value = s.string(rest)
	case strings.HasPrefix(rest, "..."):
		t.text, t.value = "...", Ellipsis{}
	case word(rest) != "":
		t.text = word(rest)
		t.kind, t.value = s.classify(t.text)
	default:
		t.kind, t.text = symbol, s.symbol(rest)
	}
	s.at += len(t.text)
	return t
}

func (s *scanner) skipBlanks() {
	for s.at < len(s.source) {
		switch rest := s.source[s.at:]; {
		case strings.IndexByte(" \t\r\f", rest[0]) >= 0, rest[0] == '\n' && s.open > 0:
			s.at++
		case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
			s.at += strings.IndexByte(rest, '\n') + 1
		case rest[0] == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			s.at += len(comment)
		default:
			return
		}
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// word returns the letters, digits and underscores at the start of text.
func word(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return text[:len(text)-len(rest)]
}

func (s *scanner) classify(word string) (kind, any) {
	if value, ok := constants[word]; ok {
		return literal, value
	}
	if slices.Contains(wordOperators, word) {
		return symbol, nil
	}
	if slices.Contains(absent, word) {
		s.fail(Pos(s.at), "%q is not part of this language, which has only expressions and assignments", word)
	}
	return name, nil
}

func (s *scanner) symbol(rest string) string {
	i := slices.IndexFunc(symbols, func(symbol string) bool { return strings.HasPrefix(rest, symbol) })
	if i < 0 {
		_, size := utf8.DecodeRuneInString(rest)
		s.fail(Pos(s.at), "unexpected character %q", rest[:size])
	}
	switch symbols[i] {
	case "(", "[":
		s.open++
	case ")", "]":
		s.open--
	}
	return symbols[i]
}

var (
	based   = regexp.MustCompile(`^0([xX](_?[0-9a-fA-F])+|[oO](_?[0-7])+|[bB](_?[01])+)`)
	decimal = regexp.MustCompile(strings.ReplaceAll(`^(D(\.(D)?)?|\.D)([eE][-+]?D)?[jJ]?`, "D", `\d(_?\d)*`))
)

func (s *scanner) number(rest string) (text string, value any) {
	text = based.FindString(rest)
	integer := text != ""
	if !integer {
		text = decimal.FindString(rest)
		integer = !strings.ContainsAny(text, ".eEjJ")
		if integer && text[0] == '0' && strings.Trim(text, "0_") != "" {
			s.fail(Pos(s.at), "an integer cannot start with 0")
		}
	}
	if tail := word(rest[len(text):]); tail != "" {
		s.fail(Pos(s.at), "%.20q is not a number", text+tail)
	}
	// The patterns let through only what parses, and a float that is too large is infinite, as in Python.
	digits := strings.ReplaceAll(text, "_", "")
	if integer {
		n, _ := new(big.Int).SetString(digits, 0)
		return text, n
	}
	mantissa := strings.TrimRight(digits, "jJ")
	x, _ := strconv.ParseFloat(mantissa, 64)
	if mantissa != digits {
		return text, complex(0, x)
	}
	return text, x
}

var escapes = map[byte]byte{'\\': '\\', '\'': '\'', '"': '"', 'n': '\n', 'r': '\r', 't': '\t'}

func (s *scanner) string(rest string) (text, value string) {
	var b []byte
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		c := rest[i]
		if c == rest[0] {
			return rest[:i+1], string(b)
		}
		if c == '\\' && i+1 < len(rest) {
			i++
			if c = escapes[rest[i]]; c == 0 {
				s.fail(Pos(s.at+i-1), `unknown escape in a string: there are \\, \', \", \n, \r and \t`)
			}
		}
		b = append(b, c)
	}
	s.fail(Pos(s.at), "this string is never closed")
	return "", ""
}
