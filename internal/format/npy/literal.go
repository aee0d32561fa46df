package npy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/strewn-go/strewn/layout"
)

// A literal is what remains to be read of a header's Python dict. Its grammar
// has no recursion, as the only nested values are structured types, which are refused.
type literal struct{ rest string }

func parseHeader(text string) (Header, error) {
	var h Header
	l := literal{text}
	if !l.take("{") {
		return h, l.want("'{'")
	}
	missing := []string{"descr", "fortran_order", "shape"}
	for !l.take("}") {
		key, err := l.string()
		if err != nil {
			return h, err
		}
		i := slices.Index(missing, key)
		if i < 0 {
			return h, fmt.Errorf("the header is damaged: it has an unknown or repeated key %.40q", key)
		}
		missing = slices.Delete(missing, i, i+1)
		if !l.take(":") {
			return h, l.want("':'")
		}
		switch key {
		case "descr":
			err = l.descr(&h)
		case "fortran_order":
			h.Fortran, err = l.bool()
		case "shape":
			h.Shape, err = l.shape()
		}
		if err != nil {
			return h, err
		}
		if !l.take(",") && !l.at("}") {
			return h, l.want("',' or '}'")
		}
	}
	if len(missing) > 0 {
		return h, fmt.Errorf("the header is damaged: it has no %q", missing[0])
	}
	if strings.Trim(l.rest, blanks+"\x00") != "" {
		return h, l.want("its end")
	}
	return h, nil
}

const blanks = " \t\r\n"

// at skips blanks, and reports whether token comes next.
func (l *literal) at(token string) bool {
	l.rest = strings.TrimLeft(l.rest, blanks)
	return strings.HasPrefix(l.rest, token)
}

// take consumes token if it comes next.
func (l *literal) take(token string) bool {
	if !l.at(token) {
		return false
	}
	l.rest = l.rest[len(token):]
	return true
}

func (l *literal) want(what string) error {
	rest := strings.Trim(l.rest, blanks)
	if rest == "" {
		return fmt.Errorf("the header is damaged: it ends where %s should be", what)
	}
	return fmt.Errorf("the header is damaged: expected %s, found %.20q", what, rest)
}

func (l *literal) string() (string, error) {
	l.take("u") // Python 2's mark of Unicode
	if l.at("'") || l.at(`"`) {
		if s, rest, closed := strings.Cut(l.rest[1:], l.rest[:1]); closed {
			l.rest = rest
			return s, nil
		}
	}
	return "", l.want("a quoted string")
}

func (l *literal) bool() (bool, error) {
	switch {
	case l.take("True"):
		return true, nil
	case l.take("False"):
		return false, nil
	}
	return false, l.want("True or False")
}

func (l *literal) descr(h *Header) error {
	if l.at("[") || l.at("(") || l.at("{") {
		return errors.New("structured types are not supported: save each field as an array of its own")
	}
	text, err := l.string()
	if err == nil {
		h.DType, h.BigEndian, err = parseDescr(text)
	}
	return err
}

func (l *literal) shape() ([]int, error) {
	if !l.take("(") {
		return nil, l.want("a tuple for the shape")
	}
	shape := []int{}
	for !l.take(")") {
		if len(shape) == layout.MaxDims {
			return nil, fmt.Errorf("the header's shape is over the limit of %d axes", layout.MaxDims)
		}
		n, err := l.length()
		if err != nil {
			return nil, err
		}
		shape = append(shape, n)
		if !l.take(",") && !l.at(")") {
			return nil, l.want("',' or ')'")
		}
	}
	return shape, nil
}

func (l *literal) length() (int, error) {
	if l.at("-") {
		return 0, errors.New("the header is damaged: its shape has a negative length")
	}
	rest := strings.TrimLeft(l.rest, "0123456789")
	digits := l.rest[:len(l.rest)-len(rest)]
	if digits == "" {
		return 0, l.want("the length of an axis")
	}
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 0, errors.New("the header is damaged: its shape has a length over the limit of 2^58")
	}
	l.rest = strings.TrimPrefix(rest, "L") // Python 2's mark of a long integer
	return n, nil
}
