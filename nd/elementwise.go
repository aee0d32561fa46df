package nd

import (
	"slices"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/text"
)

// maxOperands is the most that an element-wise function takes.
const maxOperands = len(kernel.Instr{}.Args)

// An application is an element-wise function and its operands, checked. Nothing has been queued for it.
type application struct {
	f        kernel.Func
	operands []operand
	scalars  [maxOperands]kernel.Scalar
	in, out  dtype.DType
	shape    []int
	// lead is the array whose layout the result follows: the largest split one, and the leftmost on a tie.
	lead *Array
}

func newApplication(op string, f kernel.Func, operands []operand) application {
	ap := application{f: f, operands: operands}
	for _, o := range operands {
		switch x := o.array; {
		case x == nil:
		case ap.lead == nil:
			ap.lead, ap.shape = x, x.shape
		default:
			ap.lead.checkPartner(op, x)
			ap.shape = broadcast(op, ap.shape, x.shape)
			if x.outranks(ap.lead) {
				ap.lead = x
			}
		}
	}
	if ap.lead == nil {
		fault.Panicf(op, "at least one operand must be an array")
	}
	var err error
	ap.in, ap.out, err = f.Resolve(promote(operands))
	fault.Check(op, err)
	for i, o := range operands {
		ap.scalars[i] = o.mustScalar(op, ap.in)
	}
	return ap
}

func (a *Array) outranks(b *Array) bool {
	if a.layout.IsReplicated() != b.layout.IsReplicated() {
		return b.layout.IsReplicated()
	}
	return a.Size() > b.Size()
}

// broadcast returns the shape to which two broadcast.
func broadcast(op string, a, b []int) []int {
	if slices.Equal(a, b) {
		return a
	}
	long, short := a, b
	if len(b) > len(a) {
		long, short = b, a
	}
	shape := slices.Clone(long)
	tail := shape[len(long)-len(short):]
	for i, n := range short {
		if tail[i] == 1 {
			tail[i] = n
		} else if n != 1 && n != tail[i] {
			fault.Panicf(op, "shapes %s and %s do not broadcast", text.Tuple(a), text.Tuple(b))
		}
	}
	return shape
}

// express returns the application's value on this rank's shard of frame.
func (ap *application) express(frame *Array) (*expression, value) {
	e := &expression{program: make(kernel.Program, 0, 4), inputs: make([]input, 0, len(ap.operands))}
	in := kernel.Instr{Func: ap.f, Type: ap.out}
	for i, o := range ap.operands {
		if o.array == nil {
			in.Args[i] = e.constant(ap.in, ap.scalars[i])
		} else {
			in.Args[i] = e.cast(e.load(o.array, frame), ap.in)
		}
	}
	return e, e.add(in)
}

func newOperands(op string, room []operand, args []Operand) []operand {
	for _, arg := range args {
		room = append(room, newOperand(op, arg))
	}
	return room
}

// apply returns f of its operands, as a new array.
func apply(op string, f kernel.Func, args ...Operand) *Array {
	ap := newApplication(op, f, newOperands(op, make([]operand, 0, maxOperands), args))
	lead := ap.lead
	defer lead.enter(op).leave()
	var result *Array
	if slices.Equal(lead.shape, ap.shape) {
		result = lead.like(ap.out)
	} else {
		l, err := lead.layout.Project(ap.shape)
		fault.Check(op, err)
		result = newArray(lead.job, ap.out, l, nil)
	}
	e, _ := ap.express(result)
	return result.define(e)
}

// update replaces a by f of a and b.
func (a *Array) update(op string, f kernel.Func, b Operand) *Array {
	defer a.enter(op).leave()
	ap := newApplication(op, f, []operand{newOperand(op, a), newOperand(op, b)})
	if !slices.Equal(ap.shape, a.shape) {
		fault.Panicf(op, "a result of shape %s does not fit the array of shape %s", text.Tuple(ap.shape), text.Tuple(a.shape))
	}
	if !dtype.CanCastSameKind(ap.out, a.dtype) {
		fault.Panicf(op, "a result of dtype %v does not fit the array of dtype %v; cast one of them first", ap.out, a.dtype)
	}
	e, v := ap.express(a)
	e.cast(v, a.dtype)
	a.overwrite(e)
	return a
}

// AsType returns a copy of the array with another dtype. Like NumPy's astype,
// it allows every cast: fractions and imaginary parts are dropped, and integers wrap.
func (a *Array) AsType(t dtype.DType) *Array {
	const op = "nd.Array.AsType"
	defer a.enter(op).leave()
	checkDType(op, t)
	return a.asType(t)
}

func (a *Array) asType(t dtype.DType) *Array {
	e := new(expression)
	e.cast(e.load(a, a), t)
	return a.like(t).define(e)
}

func checkDType(op string, t dtype.DType) {
	if !t.Valid() {
		fault.Panicf(op, "%v is not a dtype", t)
	}
}
