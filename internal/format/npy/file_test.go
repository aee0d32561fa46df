package npy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/format"
	"github.com/strewn-go/strewn/layout"
)

func TestRunsAreAsLongAsTheyCanBe(t *testing.T) {
	for _, c := range []struct {
		fortran bool
		lo, hi  []int
		want    string // each run's offset and length
	}{
		{false, []int{0, 0, 0}, []int{2, 3, 4}, "0+48"},
		{false, []int{1, 0, 0}, []int{2, 3, 4}, "24+24"},
		{false, []int{0, 1, 0}, []int{2, 3, 4}, "8+16 32+16"},
		{false, []int{0, 1, 1}, []int{2, 3, 3}, "10+4 18+4 34+4 42+4"},
		{true, []int{0, 0, 1}, []int{2, 3, 3}, "12+24"},
		{true, []int{1, 1, 2}, []int{2, 3, 4}, "30+2 34+2 42+2 46+2"},
	} {
		m := format.Meta{DType: dtype.Int16, Shape: []int{2, 3, 4}, Fortran: c.fortran}
		box := layout.Box{Lo: c.lo, Hi: c.hi}
		var got []string
		for offset, run := range runs(m, box, make([]byte, 2*box.Size())) {
			got = append(got, fmt.Sprintf("%d+%d", offset, len(run)))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%v of %+v: got %s, want %s", box, m, got, c.want)
		}
	}
}

func TestReadDecodesAndNoticesACut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	header := Header{format.Meta{DType: dtype.Int16, Shape: []int{2, 2}}, true}.Encode()
	if err := os.WriteFile(path, slices.Concat(header, []byte("abcdefgh")), 0o666); err != nil {
		t.Fatal(err)
	}
	source, err := Format.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	column, mem := layout.Box{Lo: []int{0, 1}, Hi: []int{2, 2}}, make([]byte, 4)
	if err := source.Read(column, mem); err != nil || string(mem) != "dchg" {
		t.Errorf("read %q, %v", mem, err)
	}
	if err := os.Truncate(path, int64(len(header))+7); err != nil {
		t.Fatal(err)
	}
	if err := source.Read(column, mem); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a cut file gave error %v", err)
	}
}
