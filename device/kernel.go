package device

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/sched"
)

// defaultGrain is some tens of microseconds of simple arithmetic.
const defaultGrain = 1 << 15

// A Kernel is a Go function that a stream runs over a range of indices, on all
// the rank's cores. It is immutable, and may be shared by streams and ranks.
type Kernel struct {
	name   string
	fn     reflect.Value
	params []reflect.Type // after lo and hi
	grain  int
}

// NewKernel returns the kernel that calls fn, and goes by name in traces and errors.
//
// Fn's first two parameters are ints: it must do the indices from the first up
// to the second. The rest take the arguments of [Stream.Launch]. It may return an error.
//
//	scale := device.NewKernel("scale", func(lo, hi int, x []float32, by float32) {
//		for i := lo; i < hi; i++ {
//			x[i] *= by
//		}
//	})
func NewKernel(name string, fn any) *Kernel {
	f, index := reflect.ValueOf(fn), reflect.TypeFor[int]()
	if f.Kind() != reflect.Func || f.IsNil() {
		fault.Panicf("device.NewKernel", "kernel %q is %T, not a function", name, fn)
	}
	t := f.Type()
	returns := t.NumOut() == 0 || t.NumOut() == 1 && t.Out(0) == reflect.TypeFor[error]()
	if t.NumIn() < 2 || t.In(0) != index || t.In(1) != index || t.IsVariadic() || !returns {
		fault.Panicf("device.NewKernel", "kernel %q is %v; it must be func(lo, hi int, ...), and return nothing or an error", name, t)
	}
	k := &Kernel{name: name, fn: f, grain: defaultGrain}
	for i := 2; i < t.NumIn(); i++ {
		k.params = append(k.params, t.In(i))
	}
	return k
}

// WithGrain returns a kernel whose calls each do n indices, from a multiple of
// n on, in place of 32,768. Messages move between calls, so one should take
// some tens of microseconds: choose a smaller grain if an index is much work.
func (k *Kernel) WithGrain(n int) *Kernel {
	if k == nil || n < 1 {
		fault.Panicf("device.Kernel.WithGrain", "the kernel must not be nil, and the grain, %d, must be at least 1", n)
	}
	other := *k
	other.grain = n
	return &other
}

// Launch queues a kernel for the indices from 0 up to n.
//
// A *Buffer goes to a parameter that is a slice of its element type, which the
// kernel must not keep. An int or float64 goes to any numeric parameter that
// can hold it. Other arguments must have their parameter's type, and are
// copied: a slice with its elements, and anything else as by assignment.
func (s *Stream) Launch(k *Kernel, n int, args ...any) {
	const op = "device.Stream.Launch"
	switch {
	case k == nil || !k.fn.IsValid():
		fault.Panicf(op, "the kernel is nil; make one with NewKernel")
	case n < 0:
		fault.Panicf(op, "kernel %q cannot do %d indices", k.name, n)
	case len(args) != len(k.params):
		fault.Panicf(op, "kernel %q takes %d arguments, not %d", k.name, len(k.params), len(args))
	}
	q := s.inner().Open(op)
	w := sched.Work{Label: sched.Label{Name: k.name}, Kind: sched.Host}
	values := make([]reflect.Value, 2+len(args))
	for i, arg := range args {
		value, ok := capture(arg, k.params[i])
		if !ok {
			fault.Panicf(op, "argument %d of kernel %q must be %v, not %s", i+1, k.name, k.params[i], describe(arg))
		}
		if b, isBuffer := arg.(*Buffer); isBuffer {
			w.Buffers = append(w.Buffers, b.inner().Memory(op)...)
			w.Bytes += b.Len() * b.DType().Size()
		} else if w.Captured += int(value.Type().Size()); value.Kind() == reflect.Slice {
			w.Captured += value.Len() * int(value.Type().Elem().Size())
		}
		values[2+i] = value
	}
	w.Run = func(*sched.Step) error { return k.run(s.inner().Engine(), n, values) }
	q.Enqueue(w)
}

// capture copies an argument for a parameter of type t. A buffer stays as it is until the kernel runs.
func capture(arg any, t reflect.Type) (reflect.Value, bool) {
	v := reflect.ValueOf(arg)
	switch arg := arg.(type) {
	case nil:
		return v, false
	case *Buffer:
		if t.Kind() != reflect.Slice {
			return v, false
		}
		element, ok := dtype.Of(reflect.Zero(t.Elem()).Interface())
		return v, ok && (element == arg.DType() || !arg.DType().Valid())
	case int:
		switch zero := reflect.Zero(t); {
		case t == reflect.TypeFor[dtype.Half](): // an integer only to reflect
		case zero.CanInt() && !zero.OverflowInt(int64(arg)), zero.CanUint() && arg >= 0 && !zero.OverflowUint(uint64(arg)):
			return v.Convert(t), true
		case zero.CanFloat(), zero.CanComplex():
			return capture(float64(arg), t)
		}
	case float64:
		switch zero := reflect.Zero(t); {
		case zero.CanFloat():
			return v.Convert(t), true
		case zero.CanComplex():
			return reflect.ValueOf(complex(arg, 0)).Convert(t), true
		}
	}
	if v.Kind() == reflect.Slice {
		v = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	}
	return v, v.Type().AssignableTo(t)
}

func describe(arg any) string {
	switch arg := arg.(type) {
	case *Buffer:
		return fmt.Sprintf("a buffer of %v", arg.DType())
	case int, float64:
		return fmt.Sprint(arg)
	}
	return fmt.Sprintf("%T", arg)
}

// run calls the function for each grain of n. The first two values are left for lo and hi.
func (k *Kernel) run(engine *cpu.Engine, n int, values []reflect.Value) error {
	for i, t := range k.params {
		if v := &values[2+i]; v.Type() == reflect.TypeFor[*Buffer]() {
			b := v.Interface().(*Buffer)
			// Sound because capture has matched the element type, and the step holds the memory.
			*v = reflect.SliceAt(t.Elem(), unsafe.Pointer(unsafe.SliceData(b.inner().Bytes())), b.Len())
		}
	}
	var failed atomic.Pointer[error]
	engine.For((n+k.grain-1)/k.grain, func(task int) {
		if failed.Load() != nil {
			return
		}
		lo := task * k.grain
		args := append(make([]reflect.Value, 0, 12), values...)
		args[0], args[1] = reflect.ValueOf(lo), reflect.ValueOf(min(lo+k.grain, n))
		if results := k.fn.Call(args); len(results) == 1 && !results[0].IsNil() {
			err := fmt.Errorf("kernel %q: %w", k.name, results[0].Interface().(error))
			failed.CompareAndSwap(nil, &err)
		}
	})
	if err := failed.Load(); err != nil {
		return *err
	}
	return nil
}
