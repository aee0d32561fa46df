package cpu

import (
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
)

// tileFrom is the least number of elements for which tiles repay their planning.
const tileFrom = 1 << 13

var tileRows = 16

// crosswise returns the axis along which some input is fastest in memory, if
// that is not the last in order. Visited in that order, such an input would
// give one element for each line that is fetched.
func crosswise(c *kernel.Call, order []uint8, count int) (axis uint8, ok bool) {
	if count < tileFrom {
		return 0, false
	}
	last := order[len(order)-1]
	for i := range c.In {
		strides := c.In[i].Strides
		axis = last
		for _, other := range order {
			if strides[other] != 0 && abs(strides[other]) < abs(strides[axis]) {
				axis = other
			}
		}
		if axis != last {
			return axis, true
		}
	}
	return 0, false
}

// mapTiles maps in tiles of about a block, whose columns run along the last
// axis in order, and whose rows along another.
func (e *Engine) mapTiles(c *kernel.Call, order []uint8, rowAxis uint8) {
	colAxis := order[len(order)-1]
	height, width := c.Shape[rowAxis], c.Shape[colAxis]
	widest, _ := measure(c.Program)
	block := blockBytes / widest
	cols := min(width, block/min(height, max(tileRows, lineBytes/widest)))
	rows := min(height, block/cols)

	outer := slices.DeleteFunc(slices.Clone(order), func(axis uint8) bool { return axis == rowAxis || axis == colAxis })
	for _, down := range cut(height, rows) {
		for _, along := range cut(width, cols) {
			part := &kernel.Call{Program: c.Program, Scalars: c.Scalars}
			for _, axis := range outer {
				part.Shape = append(part.Shape, c.Shape[axis])
			}
			part.Shape = append(part.Shape, down.tiles, along.tiles, down.side, along.side)
			tiled := func(o kernel.Operand) kernel.Operand {
				row, col := o.Strides[rowAxis], o.Strides[colAxis]
				view := kernel.View{Offset: o.Offset + down.first*row + along.first*col}
				for _, axis := range outer {
					view.Strides = append(view.Strides, o.Strides[axis])
				}
				view.Strides = append(view.Strides, down.side*row, along.side*col, row, col)
				return kernel.Operand{Mem: o.Mem, View: view}
			}
			part.Out = tiled(c.Out)
			for _, in := range c.In {
				part.In = append(part.In, tiled(in))
			}
			if order, count := longAxes(nil, part.Shape); count > 0 {
				e.mapAlong(part, order, count)
			}
		}
	}
}

// A tiling is a stretch of an axis that is cut into tiles of one size.
type tiling struct{ first, tiles, side int }

// cut divides n indices into whole tiles and what is left, which may be nothing.
func cut(n, side int) [2]tiling {
	return [2]tiling{{0, n / side, side}, {n - n%side, 1, n % side}}
}
