package handle

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/driver/cpu"
	"github.com/strewn-go/strewn/internal/fault"
	"github.com/strewn-go/strewn/internal/kernel"
	"github.com/strewn-go/strewn/internal/registry"
	"github.com/strewn-go/strewn/internal/sched"
)

// defaultGrain is some tens of microseconds of simple arithmetic.
const defaultGrain = 1 << 15

// A Kernel is a user's: a Go function for the CPU, C source for other devices, or both. It is immutable.
type Kernel struct {
	name   string
	fn     reflect.Value
	params []reflect.Type // after lo and hi
	grain  int
	source *driver.Source
}

// NewKernel returns a kernel with neither form.
func NewKernel(name string) *Kernel { return &Kernel{name: name, grain: defaultGrain} }

// with returns a changed copy of the kernel. It panics in the name of op if that is nil.
func (k *Kernel) with(op string, change func(*Kernel)) *Kernel {
	k.check(op)
	other := *k
	change(&other)
	return &other
}

func (k *Kernel) check(op string) {
	if k == nil || k.grain == 0 {
		fault.Panicf(op, "the kernel is nil; make one with NewKernel or NewCKernel")
	}
}

// WithFunc returns the kernel with a Go function.
func (k *Kernel) WithFunc(op string, fn any) *Kernel {
	return k.with(op, func(k *Kernel) {
		f, index := reflect.ValueOf(fn), reflect.TypeFor[int]()
		if f.Kind() != reflect.Func || f.IsNil() {
			fault.Panicf(op, "kernel %q is %T, not a function", k.name, fn)
		}
		t := f.Type()
		returns := t.NumOut() == 0 || t.NumOut() == 1 && t.Out(0) == reflect.TypeFor[error]()
		if t.NumIn() < 2 || t.In(0) != index || t.In(1) != index || t.IsVariadic() || !returns {
			fault.Panicf(op, "kernel %q is %v; it must be func(lo, hi int, ...), and return nothing or an error", k.name, t)
		}
		k.fn, k.params = f, nil
		for i := 2; i < t.NumIn(); i++ {
			k.params = append(k.params, t.In(i))
		}
	})
}

// WithSource returns the kernel with C source, which defines a function of the kernel's name.
func (k *Kernel) WithSource(op, code string) *Kernel {
	return k.with(op, func(k *Kernel) {
		var err error
		k.source, err = driver.NewSource(k.name, code)
		fault.Check(op, err)
	})
}

// WithGrain returns the kernel whose Go function does n indices in a call.
func (k *Kernel) WithGrain(op string, n int) *Kernel {
	if n < 1 {
		fault.Panicf(op, "the grain is %d, and must be at least 1", n)
	}
	return k.with(op, func(k *Kernel) { k.grain = n })
}

// Work returns the launch of the kernel on a device, for n indices. It checks
// and copies the arguments, among which a buffer is a *Buffer.
func (k *Kernel) Work(op string, d *registry.Device, engine *cpu.Engine, n int, args []any) sched.Work {
	k.check(op)
	takes := len(k.params)
	switch {
	case d.IsCPU() && !k.fn.IsValid():
		fault.Panicf(op, "kernel %q has only C source, which the CPU cannot run; give it a Go function too", k.name)
	case !d.IsCPU() && k.source == nil:
		fault.Panicf(op, "kernel %q has only a Go function, which %v cannot run; give it C source too", k.name, d)
	case !d.IsCPU():
		takes = len(k.source.Params)
	}
	if n < 0 {
		fault.Panicf(op, "kernel %q cannot do %d indices", k.name, n)
	}
	if len(args) != takes {
		fault.Panicf(op, "kernel %q takes %d arguments, not %d", k.name, takes, len(args))
	}
	w := sched.Work{Label: sched.Label{Name: k.name}, Device: d}
	for _, arg := range args {
		if b, ok := arg.(*Buffer); ok {
			b.CheckOn(op, d)
			if mem := b.Memory(op); w.Buffers == nil {
				w.Buffers = mem
			} else {
				w.Buffers = append(w.Buffers, mem...)
			}
			w.Bytes += b.Len() * b.DType().Size()
		}
	}
	if d.IsCPU() {
		k.callFunc(op, &w, engine, n, args)
	} else {
		k.launchSource(op, &w, n, args)
	}
	return w
}

func (k *Kernel) refuse(op string, i int, want, arg any) {
	var given string
	switch arg := arg.(type) {
	case *Buffer:
		given = fmt.Sprintf("a buffer of %v", arg.DType())
	case int, float64:
		given = fmt.Sprint(arg)
	default:
		given = fmt.Sprintf("%T", arg)
	}
	fault.Panicf(op, "argument %d of kernel %q must be %v, not %s", i+1, k.name, want, given)
}

// callFunc completes the work of a launch on the CPU.
func (k *Kernel) callFunc(op string, w *sched.Work, engine *cpu.Engine, n int, args []any) {
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		value, ok := capture(arg, k.params[i])
		if !ok {
			k.refuse(op, i, k.params[i], arg)
		}
		if w.Captured += int(value.Type().Size()); value.Kind() == reflect.Slice {
			w.Captured += value.Len() * int(value.Type().Elem().Size())
		}
		values[i] = value
	}
	w.Kind, w.Run = sched.Host, func(step *sched.Step) error { return k.run(step.Scheduler(), engine, n, values) }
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
		return v, t.Elem() == goTypes[arg.DType()] || !arg.DType().Valid() && slices.Contains(goTypes[:], t.Elem())
	case int:
		switch zero := reflect.Zero(t); {
		case t == reflect.TypeFor[dtype.Half](), zero.CanFloat(), zero.CanComplex():
			return capture(float64(arg), t)
		case zero.CanInt() && !zero.OverflowInt(int64(arg)), zero.CanUint() && arg >= 0 && !zero.OverflowUint(uint64(arg)):
			return v.Convert(t), true
		}
	case float64:
		switch zero := reflect.Zero(t); {
		case t == reflect.TypeFor[dtype.Half]():
			return reflect.ValueOf(kernel.ToHalf(arg)), true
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

// run calls the function for each grain of n, until one fails or the job ends.
func (k *Kernel) run(s *sched.Scheduler, engine *cpu.Engine, n int, values []reflect.Value) error {
	for i, t := range k.params {
		if v := &values[i]; v.Type() == reflect.TypeFor[*Buffer]() {
			b := v.Interface().(*Buffer)
			// Sound because capture has matched the element type, and the step holds the memory.
			*v = reflect.SliceAt(t.Elem(), unsafe.Pointer(unsafe.SliceData(b.Bytes())), b.Len())
		}
	}
	if n <= k.grain {
		return k.call(0, n, values)
	}
	var failed atomic.Pointer[error]
	engine.For((n-1)/k.grain+1, func(task int) {
		defer func() {
			if value := recover(); value != nil { // here, while the stack shows where
				s.Abort(fmt.Errorf("%s: %w", k.name, fault.FromPanic(value)))
			}
		}()
		if lo := task * k.grain; failed.Load() == nil && s.Err() == nil {
			if err := k.call(lo, lo+min(k.grain, n-lo), values); err != nil {
				failed.CompareAndSwap(nil, &err)
			}
		}
	})
	if err := failed.Load(); err != nil {
		return *err
	}
	return s.Err()
}

func (k *Kernel) call(lo, hi int, values []reflect.Value) error {
	if lo == hi {
		return nil
	}
	args := append(append(make([]reflect.Value, 0, 12), reflect.ValueOf(lo), reflect.ValueOf(hi)), values...)
	if results := k.fn.Call(args); len(results) == 1 && !results[0].IsNil() {
		return fmt.Errorf("kernel %q: %w", k.name, results[0].Interface().(error))
	}
	return nil
}
