package script

import (
	"math/big"
	"slices"
	"strings"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/display"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/nd"
)

// show is Python's str(v), except that arrays and dtypes look the same inside
// a tuple or a list as they do alone.
func show(v value) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case string:
		return v
	case dtype.DType:
		return v.String()
	case *nd.Array:
		return showArray(v)
	case *sequence:
		return showSequence(v)
	case *builtin, boundMethod:
		refuse("the result is a function: call it, with brackets")
	}
	if level(v) == notNumber {
		refuse("the result is %s, which cannot be printed", describe(v))
	}
	return showNumber(v)
}

func showNumber(v value) string {
	switch v := v.(type) {
	case bool:
		return display.Scalar(dtype.Bool, kernel.Bytes([]bool{v}))
	case float64:
		return display.Scalar(dtype.Float64, kernel.Bytes([]float64{v}))
	case complex128:
		return display.Scalar(dtype.Complex128, kernel.Bytes([]complex128{v}))
	}
	return v.(*big.Int).String()
}

func showSequence(s *sequence) string {
	items := make([]string, len(s.items))
	for i, item := range s.items {
		if items[i] = show(item); typeName(item) == "string" {
			items[i] = "'" + items[i] + "'"
		}
	}
	text := strings.Join(items, ", ")
	switch {
	case s.list:
		return "[" + text + "]"
	case len(items) == 1:
		text += ","
	}
	return "(" + text + ")"
}

func showArray(a *nd.Array) (text string) {
	err := corners(a).Copy(nd.Replicated(), nd.COrder()).Inspect(func(shard nd.Shard) error {
		text = display.Array(a.DType(), a.Shape(), shard.Bytes[:shard.Box.Size()*a.DType().Size()])
		return nil
	})
	return must(text, a.Job().Agree(err))
}

// corners returns the part of a that is printed. No other element is read or sent.
func corners(a *nd.Array) *nd.Array {
	shape := a.Shape()
	shown := display.Shown(shape)
	if slices.Equal(shown, shape) {
		return a
	}
	part := nd.Empty(a.Job(), shown, nd.As(a.DType()), nd.Replicated())
	var fetch func(corner ...nd.Index)
	fetch = func(corner ...nd.Index) {
		switch axis := len(corner); {
		case axis == len(shape):
			part.Set(a.At(corner...), corner...)
		case shown[axis] == shape[axis]:
			fetch(append(corner, nd.All())...)
		default:
			fetch(append(corner, nd.To(display.Edge))...)
			fetch(append(corner, nd.From(-display.Edge))...)
		}
	}
	fetch()
	return part
}
