// Package kernel describes the work that array operations lower to, in terms
// that every driver understands: a fused element-wise [Program] applied as a
// map or fed to a [Reduction], and strided copies ([Move]).
//
// Descriptions are pure values. Offsets and strides count bytes, so that the
// real part of a complex array is a view like any other.
package kernel

import "github.com/strewn-go/strewn/dtype"

// Limits on one Program. Whoever fuses expressions stays within them.
const (
	MaxInstrs = 64
	MaxInputs = 16
)

// An Instr computes one value for each element.
type Instr struct {
	Func Func
	Type dtype.DType // of the value; every step rounds to it
	// Args holds the positions of earlier instructions. For Input it holds an
	// index into Call.In, and for Constant one into Call.Scalars. The operands
	// of a function already have the dtypes that Func.Resolve asks for.
	Args [3]uint8
}

// A Program is a fused element-wise expression, whose result is the value of
// its last instruction. It holds no shape and no scalar's value, so it can
// serve as the key of compiled code.
type Program []Instr

// An Operand is a strided view of bound memory. A stride may be negative, or
// zero to broadcast. Elements are aligned to the size of their real part.
type Operand struct {
	Mem    []byte  // on the CPU
	Handle uintptr // on any other device: its driver's name for the memory
	View
}

// A Call applies a Program at every index of Shape.
//
// In a map, Out receives each value, and is either disjoint from an input or
// exactly the same view. In a reduction, Out has a stride for each axis of
// Shape too, those of the reduced axes are ignored, and it is disjoint from
// all inputs. Out has the dtype of the program's result.
type Call struct {
	Program Program
	Shape   []int
	Out     Operand
	In      []Operand
	Scalars []Scalar
	// Order, for a reduction, lists the axes from slowest to fastest, which on the CPU
	// settles how a sum rounds whatever is fused into it. Nil leaves that to the inputs.
	Order []int
}

// A Side is one end of a Move: a view into one of the memories that the copy is run with.
type Side struct {
	Mem int // index of the memory
	View
}

// A Move copies one box of elements. The moves of one copy share an index
// space, in which this box starts at Lo: moves that lie side by side there
// usually do so in memory, and a driver may interleave them to touch each
// cache line once. Dst and Src are views of the box itself, so their offsets
// are those of the element at Lo. No byte is written twice, or both read and written.
type Move struct {
	Lo, Shape []int
	Dst, Src  Side
}
