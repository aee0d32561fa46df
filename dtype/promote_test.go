package dtype_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/strewn-go/strewn/dtype"
)

func TestRulesMatchNumPy(t *testing.T) {
	want, err := os.ReadFile("testdata/numpy_promotion.txt")
	if err != nil {
		t.Fatal(err)
	}
	codes := map[dtype.Kind]string{dtype.Boolean: "b", dtype.Unsigned: "u", dtype.Signed: "i", dtype.Float: "f", dtype.Complex: "c"}
	got := new(strings.Builder)
	for _, a := range dtype.All() {
		fmt.Fprintln(got, "dtype", a, codes[a.Kind()], a.Size(), a.Real())
		fmt.Fprintln(got, "weak", a, "bool", dtype.PromoteWeak(a, dtype.Boolean))
		fmt.Fprintln(got, "weak", a, "int", dtype.PromoteWeak(a, dtype.Signed))
		fmt.Fprintln(got, "weak", a, "float", dtype.PromoteWeak(a, dtype.Float))
		fmt.Fprintln(got, "weak", a, "complex", dtype.PromoteWeak(a, dtype.Complex))
		for _, b := range dtype.All() {
			fmt.Fprintln(got, "pair", a, b, dtype.Promote(a, b), dtype.CanCast(a, b), dtype.CanCastSameKind(a, b))
		}
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-NumPy +got):\n%s", diff)
	}
}

func TestInvalidDTypesDoNotPromote(t *testing.T) {
	for _, bad := range []dtype.DType{0, dtype.Complex128 + 1, 255} {
		for _, good := range dtype.All() {
			for _, pair := range [][2]dtype.DType{{bad, good}, {good, bad}} {
				if a, b := pair[0], pair[1]; dtype.Promote(a, b) != 0 || dtype.CanCast(a, b) || dtype.CanCastSameKind(a, b) {
					t.Errorf("%v meets %v", a, b)
				}
			}
		}
		for kind := dtype.Boolean; kind <= dtype.Complex; kind++ {
			if got := dtype.PromoteWeak(bad, kind); got != 0 {
				t.Errorf("%v and a weak number of kind %d give %v", bad, kind, got)
			}
		}
	}
}
