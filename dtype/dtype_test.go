package dtype_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/strewn-go/strewn/dtype"
)

func TestEachDTypeIsFoundAgain(t *testing.T) {
	values := []any{
		false, int8(0), uint8(0), int16(0), uint16(0), int32(0), uint32(0), int64(0), uint64(0),
		dtype.Half(0), float32(0), float64(0), complex64(0), complex128(0),
	}
	for i, want := range dtype.All() {
		if got, err := dtype.Parse(want.String()); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v", want, got, err)
		}
		if got, ok := dtype.Find(want.Kind(), want.Size()); got != want || !ok {
			t.Errorf("Find gives %v, %v for %v", got, ok, want)
		}
		if got, ok := dtype.Of(values[i]); got != want || !ok || int(reflect.TypeOf(values[i]).Size()) != want.Size() {
			t.Errorf("Of(%T) = %v, %v, want %v of the same size", values[i], got, ok, want)
		}
		if name := want.String(); want.IsInteger() != strings.Contains(name, "int") || want.IsInexact() != (want >= dtype.Float16) {
			t.Errorf("%v: IsInteger is %v and IsInexact %v", want, want.IsInteger(), want.IsInexact())
		}
	}
}

func TestWhatIsNoDType(t *testing.T) {
	for _, name := range []string{"", "float", "Float32", "DType(0)", "\x1b[2J"} {
		if _, err := dtype.Parse(name); err == nil || !strings.Contains(err.Error(), "complex128") || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("Parse(%q) gives %q, want an error that quotes it and lists the dtypes", name, err)
		}
	}
	for _, value := range []any{nil, 1, "1", []float32{1}} {
		if got, ok := dtype.Of(value); ok {
			t.Errorf("Of(%#v) = %v", value, got)
		}
	}
	if got, ok := dtype.Find(dtype.Float, 16); ok {
		t.Errorf("Find(Float, 16) = %v", got)
	}
	for _, bad := range []dtype.DType{0, 15, 255} {
		if bad.Valid() || bad.Size() != 0 || bad.Kind() != 0 || bad.IsInteger() || bad.IsInexact() || !strings.HasPrefix(bad.String(), "DType(") {
			t.Errorf("%v passes for a dtype", bad)
		}
	}
}
