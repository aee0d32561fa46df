// Package display writes arrays and numbers as NumPy's print does with its
// default options. It takes plain memory, and knows nothing of ranks.
package display

import (
	"bytes"
	"slices"
	"strings"

	"github.com/strewn-go/strewn/dtype"
)

// Edge is the number of indices that a summary shows at each end of an axis.
const Edge = 3

const (
	threshold = 1000 // elements, above which an array is summarised
	lineWidth = 75
)

// Shown returns the shape of the part of an array that is printed. Where an
// axis is shorter than in shape, it stands for the first and last [Edge] indices.
func Shown(shape []int) []int {
	shown, size := slices.Clone(shape), 1
	for _, n := range shape {
		size *= n
	}
	if size > threshold {
		for axis, n := range shape {
			shown[axis] = min(n, 2*Edge)
		}
	}
	return shown
}

// Array returns the text of an array. Mem holds only the elements of the part
// that is [Shown], in C order.
func Array(t dtype.DType, shape []int, mem []byte) string {
	if len(shape) == 0 {
		return Scalar(t, mem)
	}
	if len(mem) == 0 {
		return "[]"
	}
	p := printer{shape: shape, shown: Shown(shape), words: words(t, mem)}
	p.block(0)
	return string(p.text)
}

type printer struct {
	shape, shown []int
	words        []string // of the elements that are yet to be written
	text         []byte
	lineStart    int
}

// block writes the brackets of one axis, and what lies in them.
func (p *printer) block(axis int) {
	inner := len(p.shape) - 1 - axis
	p.text = append(p.text, '[')
	for i := range p.shown[axis] {
		if i == Edge && p.shown[axis] < p.shape[axis] {
			p.separate(axis, len("..."))
			p.text = append(p.text, "..."...)
		}
		if i > 0 {
			p.separate(axis, len(p.words[0]))
		}
		if inner > 0 {
			p.block(axis + 1)
		} else {
			p.text, p.words = append(p.text, p.words[0]...), p.words[1:]
		}
	}
	p.text = append(p.text, ']')
}

// separate writes what lies between two items of an axis. In a row that is a
// space, if a word of the given width and all the closing brackets then fit.
func (p *printer) separate(axis, width int) {
	inner := len(p.shape) - 1 - axis
	if inner == 0 && len(p.text)-p.lineStart+1+width+len(p.shape) <= lineWidth {
		p.text = append(p.text, ' ')
		return
	}
	p.text = append(bytes.TrimRight(p.text, " "), strings.Repeat("\n", max(inner, 1))...)
	p.lineStart = len(p.text)
	p.text = append(p.text, strings.Repeat(" ", axis+1)...)
}
