package cpu

import "github.com/strewn-go/strewn/internal/kernel"

const maxAxes = 64

// longAxes appends the axes whose extent is not 1 to order, and counts the elements.
func longAxes(order []uint8, shape []int) ([]uint8, int) {
	count := 1
	for axis, n := range shape {
		if n != 1 {
			order = append(order, uint8(axis))
			count *= n
		}
	}
	return order, count
}

// sortAxes orders axes from the slowest in memory to the fastest. Of two axes,
// the first operand that moves along both decides; failing one, they stay as they are.
func sortAxes(order []uint8, operands []kernel.Operand) {
	for i := 1; i < len(order); i++ {
		axis, place := order[i], i
		for j := i - 1; j >= 0; j-- {
			by := slower(operands, axis, order[j])
			if by < 0 {
				break
			}
			if by > 0 {
				place = j
			}
		}
		copy(order[place+1:i+1], order[place:i])
		order[place] = axis
	}
}

// slower is positive if axis a is slower in memory than b, negative if it is
// faster, and zero if the operands do not tell.
func slower(operands []kernel.Operand, a, b uint8) int {
	for i := range operands {
		strides := operands[i].Strides
		if x, y := abs(strides[a]), abs(strides[b]); x != 0 && y != 0 && x != y {
			return x - y
		}
	}
	return 0
}

// extent returns the number of indices that axes span.
func extent(shape []int, axes []uint8) int {
	n := 1
	for _, axis := range axes {
		n *= shape[axis]
	}
	return n
}

func abs(x int) int { return max(x, -x) }
