package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// whole is a flag whose value is a multiple of a unit, above zero and up to a limit.
type whole struct {
	n           *int
	unit, limit int
}

func count(n *int, limit int) whole { return whole{n, 1, limit} }
func size(n *int, unit int) whole   { return whole{n, unit, 1 << 39} }

func (w whole) Type() string   { return "int" }
func (w whole) String() string { return strconv.Itoa(*w.n) }

func (w whole) Set(text string) error {
	n, err := strconv.Atoi(text)
	switch {
	case err != nil || n < 1 || n > w.limit:
		return fmt.Errorf("%q is not a whole number from %d to %d", text, w.unit, w.limit)
	case n%w.unit != 0:
		return fmt.Errorf("%d bytes do not make whole elements; give a multiple of %d", n, w.unit)
	}
	*w.n = n
	return nil
}

func checkPositive(flag string, d time.Duration) error {
	if d <= 0 {
		return fmt.Errorf("%s is %v, and must be above zero", flag, d)
	}
	return nil
}

// lengths is a flag whose value is a shape with a fixed number of axes, such as 100x50.
type lengths []int

func (l lengths) Type() string { return "shape" }

func (l lengths) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(l)), "[]"), " ", "x")
}

func (l lengths) Set(text string) error {
	parts := strings.Split(text, "x")
	if len(parts) != len(l) {
		return fmt.Errorf("a shape has %d lengths here, as in %v", len(l), l)
	}
	for i, part := range parts {
		if err := size(&l[i], 1).Set(part); err != nil {
			return err
		}
	}
	return nil
}
