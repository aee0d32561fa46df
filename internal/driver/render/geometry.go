package render

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/strewn-go/strewn/internal/kernel"
)

const (
	maxOperands = 1 + kernel.MaxInputs // the output is operand 0
	maxAxes     = 64                   // of extent 2 or more, as their product is an int
	// directAxes is how many outer axes fit in parameters that are passed directly.
	// A reduction has half of them for its kept axes, and half for the others.
	directAxes = 4
)

// An axis has an extent, and a stride in bytes for each operand.
type axis struct {
	n      int
	stride [maxOperands]int
}

// A geometry is a call with its axes in normal form: none of extent 1, the
// fastest first, and neighbours merged wherever all operands allow it.
type geometry struct {
	offset  [maxOperands]int
	size    [maxOperands]int // of an element; zero for an input that the program does not read
	scalars []kernel.Scalar
	axes    []axis // all of a map's, and those that a reduction combines
	kept    []axis
}

// A grid divides a geometry among groups. A kernel sees rows of n elements, and
// some kernels a second axis of cols. A group does a chunk of each of height rows.
type grid struct {
	along, across axis   // of n, and of cols
	outer, kept   []axis // of the rows, and of a reduction's other outputs
	chunk, height int
	lanes         int // items that share a row
	strips        int // pieces of cols

	// For reductions only.
	team        int // items that share an output
	memberShift int // the bit of an item's index at which its place in the team starts
	slotShift   int // and that at which its output's place in the block does
	outputs     int // strips, times the extent of kept
	blocks      int // groups that share the outputs
	pitch       int // bytes from one slice's results to the next's
}

func (g *grid) chunks() int { return max(ceilDiv(g.along.n, g.chunk), 1) }

// slices returns the number of pieces that the rows are cut into.
func (g *grid) slices() int { return g.chunks() * max(ceilDiv(extent(g.outer), g.height), 1) }

// bind takes the operands of c. The axes whose bits are set in kept go to p.kept.
func (p *Planner) bind(c *kernel.Call, kept uint64) {
	l := &p.launch
	l.signature = signature{program: c.Program}
	p.size = [maxOperands]int{0: sizeOf(l.result())}
	for _, instr := range c.Program {
		if instr.Func == kernel.Input {
			p.size[1+instr.Args[0]] = sizeOf(instr.Type)
		}
	}
	l.Buffers, p.offset[0] = append(l.Buffers[:0], c.Out.Handle), c.Out.Offset
	for k := 1; k < l.operands(); k++ {
		l.Buffers, p.offset[k] = append(l.Buffers, c.In[k-1].Handle), c.In[k-1].Offset
	}
	p.scalars, p.axes, p.kept = c.Scalars, p.axes[:0], p.kept[:0]
	for i, n := range c.Shape {
		if n == 1 {
			continue
		}
		a := axis{n: n}
		a.stride[0] = c.Out.Strides[i]
		for k := 1; k < len(l.Buffers); k++ {
			if p.size[k] > 0 {
				a.stride[k] = c.In[k-1].Strides[i]
			}
		}
		if kept>>i&1 != 0 {
			p.kept = append(p.kept, a)
		} else {
			p.axes = append(p.axes, a)
		}
	}
}

// pace orders axes by how far an operand moves along them. Where it is broadcast comes last.
func (a *axis) pace(operand int) int {
	if s := a.stride[operand]; s != 0 {
		return max(s, -s)
	}
	return math.MaxInt
}

// normalize sorts axes by the strides of the leading operand, and merges them.
// One axis is always left, if only of extent 1.
func normalize(axes []axis, lead int) []axis {
	if len(axes) == 0 {
		return append(axes, axis{n: 1})
	}
	slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(a.pace(lead), b.pace(lead)) })
	last := 0
	for i := 1; i < len(axes); i++ {
		if axes[last].continuesInto(&axes[i]) {
			axes[last].n *= axes[i].n
		} else {
			last++
			axes[last] = axes[i]
		}
	}
	return axes[:last+1]
}

func (a *axis) continuesInto(next *axis) bool {
	for k := range a.stride {
		if next.stride[k] != a.stride[k]*a.n {
			return false
		}
	}
	return true
}

// adjacent returns a bit for each operand whose elements follow one another along a.
func (p *Planner) adjacent(a *axis) (operands uint32) {
	for k := range p.launch.Buffers {
		if a.stride[k] == p.size[k] || a.n == 1 {
			operands |= 1 << k
		}
	}
	return operands
}

// run launches the kernel of the signature. It lays the parameters out as c/geometry.h declares them.
func (p *Planner) run(g *grid, groups int) error {
	l := &p.launch
	operands := len(l.Buffers)
	w := appendInts(p.words[:0], g.along.n, g.chunk, extent(g.outer), g.height, g.across.n, g.outputs, g.pitch,
		len(g.outer)|len(g.kept)<<32, log2(g.lanes)|log2(g.team)<<32, g.memberShift|g.slotShift<<32)
	w = appendDivisor(appendDivisor(appendDivisor(w, g.chunks()), g.strips), g.blocks)
	w = appendInts(w, p.offset[:operands]...)
	w = appendInts(w, g.along.stride[:operands]...)
	w = appendInts(w, g.across.stride[:operands]...)
	var identity kernel.Scalar
	keptRoom := 0
	if l.reduction != 0 {
		identity, keptRoom = l.reduction.Identity(l.result()), directAxes/2
	}
	w = appendScalar(w, &identity)
	for _, instr := range l.program {
		if instr.Func == kernel.Constant {
			w = appendScalar(w, &p.scalars[instr.Args[0]])
		}
	}
	outerRoom := directAxes - keptRoom
	l.Indirect = len(g.kept) > keptRoom || len(g.outer) > outerRoom || !l.fits(len(w)+directAxes*(3+operands))
	if l.Indirect {
		keptRoom, outerRoom = len(g.kept), len(g.outer)
	}
	p.words = appendAxes(appendAxes(w, g.kept, keptRoom, operands), g.outer, outerRoom, operands)
	l.Key, l.Groups, l.Params = l.appendKey(l.Key[:0]), groups, kernel.Bytes(p.words)
	return p.runner.Run(l)
}

// fits reports whether so many words can be passed beside the buffers, with one to spare for alignment.
func (l *Launch) fits(words int) bool { return 8*(len(l.Buffers)+1+words) <= l.target.ArgBytes }

func appendAxes(w []int64, axes []axis, room, operands int) []int64 {
	for i := range axes {
		w = appendInts(appendDivisor(w, axes[i].n), axes[i].stride[:operands]...)
	}
	return appendZeros(w, (room-len(axes))*(3+operands))
}

func appendZeros(w []int64, n int) []int64 {
	w = slices.Grow(w, n)[:len(w)+n]
	clear(w[len(w)-n:])
	return w
}

func appendInts(w []int64, values ...int) []int64 {
	for _, v := range values {
		w = append(w, int64(v))
	}
	return w
}

func appendScalar(w []int64, s *kernel.Scalar) []int64 {
	return append(w, int64(binary.LittleEndian.Uint64(s[:])), int64(binary.LittleEndian.Uint64(s[8:])))
}

// appendDivisor appends n, and the magic number and shift with which
// (mul_hi(i, magic) + i) >> shift is i/n for any i below 2^63. A GPU has no
// instruction that divides integers.
func appendDivisor(w []int64, n int) []int64 {
	if n <= 1 {
		return append(w, 1, 0, 0)
	}
	shift := log2(n)
	magic, _ := bits.Div64(1<<shift-uint64(n), 0, uint64(n))
	return append(w, int64(n), int64(magic+1), int64(shift))
}

func extent(axes []axis) int {
	n := 1
	for i := range axes {
		n *= axes[i].n
	}
	return n
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// log2 rounds up, and is zero below 2.
func log2(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

// powerOf2 returns the least that is not below n.
func powerOf2(n int) int { return 1 << log2(n) }
