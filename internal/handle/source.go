package handle

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver"
	"github.com/strewn-go/strewn/internal/sched"
)

var goTypes = [...]reflect.Type{
	dtype.Bool: reflect.TypeFor[bool](), dtype.Int8: reflect.TypeFor[int8](), dtype.Uint8: reflect.TypeFor[uint8](),
	dtype.Int16: reflect.TypeFor[int16](), dtype.Uint16: reflect.TypeFor[uint16](),
	dtype.Int32: reflect.TypeFor[int32](), dtype.Uint32: reflect.TypeFor[uint32](),
	dtype.Int64: reflect.TypeFor[int64](), dtype.Uint64: reflect.TypeFor[uint64](),
	dtype.Float16: reflect.TypeFor[dtype.Half](), dtype.Float32: reflect.TypeFor[float32](), dtype.Float64: reflect.TypeFor[float64](),
	dtype.Complex64: reflect.TypeFor[complex64](), dtype.Complex128: reflect.TypeFor[complex128](),
}

// launchSource completes the work of a launch on a device.
func (k *Kernel) launchSource(op string, w *sched.Work, n int, args []any) {
	type argument struct {
		buffer *Buffer
		value  []byte
	}
	copied := make([]argument, len(args))
	for i, arg := range args {
		ok, param := false, k.source.Params[i]
		switch b, isBuffer := arg.(*Buffer); {
		case param.Kind == driver.Buffer:
			copied[i].buffer, ok = b, isBuffer && (b.DType() == param.DType || !b.DType().Valid())
		case param.Kind == driver.Scalar:
			var v reflect.Value
			if v, ok = capture(arg, goTypes[param.DType]); ok {
				copied[i].value = bytesOf(v)
			}
		default:
			if v := reflect.ValueOf(arg); v.Kind() == reflect.Struct && v.Type().Size() > 0 && isPlain(v.Type()) {
				copied[i].value, ok = bytesOf(v), true
			} else {
				k.refuse(op, i, "a struct that holds only numbers, and arrays and structs of them", arg)
			}
		}
		if !ok {
			k.refuse(op, i, param, arg)
		}
		w.Captured += len(copied[i].value)
	}
	w.Run = func(step *sched.Step) error {
		bound := make([]driver.Arg, len(copied))
		for i, a := range copied {
			bound[i].DType, bound[i].Value = k.source.Params[i].DType, a.value
			bound[i].Memory, bound[i].Offset = a.buffer.Place()
		}
		return step.Queue().Launch(k.source, n, bound)
	}
}

// bytesOf returns a copy of a value as it lies in memory.
func bytesOf(v reflect.Value) []byte {
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	// Sound because the value holds no pointers, and the slice keeps it alive.
	return unsafe.Slice((*byte)(copied.UnsafePointer()), v.Type().Size())
}

var plainTypes sync.Map // of bool, by reflect.Type

// isPlain reports whether a type holds no pointers, so that it means the same on a device.
func isPlain(t reflect.Type) bool {
	if known, ok := plainTypes.Load(t); ok {
		return known.(bool)
	}
	plain := reflect.Bool <= t.Kind() && t.Kind() <= reflect.Complex128
	switch t.Kind() {
	case reflect.Array:
		plain = isPlain(t.Elem())
	case reflect.Struct:
		plain = true
		for field := range t.Fields() {
			plain = plain && isPlain(field.Type)
		}
	}
	plainTypes.Store(t, plain)
	return plain
}
