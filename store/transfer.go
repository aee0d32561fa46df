package store

import (
	"slices"

	"github.com/strewn-go/strewn"
	"github.com/strewn-go/strewn/internal/exchange"
	"github.com/strewn-go/strewn/internal/format"
	"github.com/strewn-go/strewn/internal/team"
	"github.com/strewn-go/strewn/layout"
	"github.com/strewn-go/strewn/nd"
)

// A transfer is one rank's part in a load or a save.
//
// It sees every file as being in C order: a file in Fortran order holds the
// transpose of its array, which is a view.
type transfer struct {
	job        *strewn.Job
	verb, path string
	meta       format.Meta
	tally      *tally
}

// agree is [strewn.Job.Agree] for an error of the transfer.
func (t *transfer) agree(err error) error { return t.job.Agree(describe(t.verb, t.path, err)) }

// share returns every rank's text. It is collective.
func (t *transfer) share(text string) ([][]byte, error) {
	ranks := (*team.Team)(t.job.World())
	ranks.Group().Enter("store")
	defer ranks.Group().Leave()
	return ranks.Share(exchange.Signature{Name: t.verb}, []byte(text))
}

// inFileOrder returns the view of a whose axes are in the file's order.
func (t *transfer) inFileOrder(a *nd.Array) *nd.Array {
	if t.meta.Fortran {
		return a.T()
	}
	return a
}

// stored takes a box of that view, counted from a corner, to a box of the stored array.
func (t *transfer) stored(corner []int, box layout.Box) layout.Box {
	box = layout.Box{Lo: slices.Clone(box.Lo), Hi: slices.Clone(box.Hi)}
	for axis, by := range corner {
		box.Lo[axis] += by
		box.Hi[axis] += by
	}
	if t.meta.Fortran {
		slices.Reverse(box.Lo)
		slices.Reverse(box.Hi)
	}
	return box
}

func (t *transfer) bytes(box layout.Box) int { return box.Size() * t.meta.DType.Size() }

// subscript returns the subscript that picks a box.
func subscript(box layout.Box) []nd.Index {
	index := make([]nd.Index, len(box.Lo))
	for axis := range index {
		index[axis] = nd.Range(box.Lo[axis], box.Hi[axis])
	}
	return index
}
