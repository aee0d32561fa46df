// Package text words the numbers that appear in messages.
package text

import (
	"strconv"
	"strings"
)

// Tuple writes a shape or a list of axes as Python does: "()", "(3,)", "(7, 5)".
func Tuple(values []int) string {
	if len(values) == 1 {
		return "(" + strconv.Itoa(values[0]) + ",)"
	}
	return "(" + List(values) + ")"
}

// List writes values with commas between them.
func List(values []int) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = strconv.Itoa(v)
	}
	return strings.Join(parts, ", ")
}

// Count writes n and a regular noun: "1 rank", "4 ranks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
