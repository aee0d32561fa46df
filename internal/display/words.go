package display

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/strewn-go/strewn/dtype"
)

const maxFraction = 8 // digits after the point

// words returns the elements of mem as words of one width, which line up in columns.
func words(t dtype.DType, mem []byte) []string {
	switch t.Kind() {
	case dtype.Float:
		return floatWords(t, floats(t, mem, t.Size()), false)
	case dtype.Complex:
		part := t.Real()
		words := floatWords(part, floats(part, mem, t.Size()), false)
		for i, im := range floatWords(part, floats(part, mem[part.Size():], t.Size()), true) {
			end := len(strings.TrimRight(im, " "))
			words[i] += im[:end] + "j" + im[end:]
		}
		return words
	}
	var words []string
	for element := range slices.Chunk(mem, t.Size()) {
		words = append(words, Scalar(t, element))
	}
	if t == dtype.Bool {
		return alignRight(words, len("False"))
	}
	return alignRight(words, 0)
}

func floats(t dtype.DType, mem []byte, stride int) []float64 {
	var values []float64
	for element := range slices.Chunk(mem, stride) {
		values = append(values, float(t, element))
	}
	return values
}

func alignRight(words []string, width int) []string {
	for _, word := range words {
		width = max(width, len(word))
	}
	for i, word := range words {
		words[i] = fmt.Sprintf("%*s", width, word)
	}
	return words
}

// floatWords lines values up on their points. With plus, each has a sign.
func floatWords(t dtype.DType, values []float64, plus bool) []string {
	format := notation(t, values)
	numbers := make([]decimal, len(values))
	var fraction, exponent, width int
	for i, x := range values {
		switch {
		case finite(x):
			numbers[i] = rounded(t, x, format)
			fraction, exponent = max(fraction, len(numbers[i].fraction)), max(exponent, len(numbers[i].exponent))
		case plus:
			width = len("+inf")
		}
	}
	words := make([]string, len(values))
	for i, d := range numbers {
		switch {
		case !finite(values[i]):
			words[i] = alone(t, values[i])
		case format == 'f':
			words[i] = fmt.Sprintf("%s.%-*s", d.whole, fraction, d.fraction)
		default:
			if len(d.fraction) < fraction { // the value's own further digits, not zeros
				d = split(strconv.FormatFloat(values[i], 'e', fraction, 64))
			}
			words[i] = fmt.Sprintf("%s.%se%c%0*s", d.whole, d.fraction, d.exponent[0], exponent-1, d.exponent[1:])
		}
		if plus {
			words[i] = signed(words[i])
		}
	}
	return alignRight(words, width)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// notation returns 'e' if values are too large, too small or too far apart for 'f'.
func notation(t dtype.DType, values []float64) byte {
	least, most := math.Inf(1), 0.0
	for _, x := range values {
		if finite(x) && x != 0 {
			least, most = min(least, math.Abs(x)), max(most, math.Abs(x))
		}
	}
	if most >= cutoffs[t].array || least < round(t, 1e-4) || round(t, most/least) > 1000 {
		return 'e'
	}
	return 'f'
}

// A decimal is the parts of a number's text. The whole part and the exponent keep their signs.
type decimal struct{ whole, fraction, exponent string }

func split(text string) (d decimal) {
	text, d.exponent, _ = strings.Cut(text, "e")
	d.whole, d.fraction, _ = strings.Cut(text, ".")
	return d
}

// rounded returns the shortest form of x, cut to [maxFraction] digits after the point.
func rounded(t dtype.DType, x float64, format byte) decimal {
	d := split(shortest(t, x, format))
	if len(d.fraction) > maxFraction {
		d = split(strconv.FormatFloat(x, format, maxFraction, 64))
		d.fraction = strings.TrimRight(d.fraction, "0")
	}
	return d
}
