package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/format"
	"github.com/strewn-go/strewn/layout"
)

// stored returns a file of a version with the given header, and room for a small array.
func stored(version byte, text string) []byte {
	b := append([]byte(magic), version, 0)
	b = binary.LittleEndian.AppendUint32(b, uint32(len(text)))
	if version == 1 {
		b = b[:len(b)-2]
	}
	return slices.Concat(b, []byte(text), make([]byte, 64))
}

func dict(descr, shape string) []byte {
	return stored(1, fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape))
}

func read(b []byte) (Header, int64, error) { return ReadHeader(bytes.NewReader(b), int64(len(b))) }

func TestHeaderRoundTrip(t *testing.T) {
	for i, typ := range dtype.All() {
		for _, shape := range [][]int{{}, {3}, {0, 1 << 40}, {2, 1, 2}, slices.Repeat([]int{1}, layout.MaxDims)} {
			want := Header{format.Meta{DType: typ, Shape: shape, Fortran: i%2 == 0}, i%3 == 0 && typ.Size() > 1}
			b := want.Encode()
			got, offset, err := read(append(b, make([]byte, 64)...))
			if err != nil || !cmp.Equal(got, want) || offset != int64(len(b)) || offset%alignment != 0 {
				t.Errorf("%q: got %+v at %d, %v", b, got, offset, err)
			}
		}
	}
}

var spellings = []string{
	"{'descr': '<i4', 'fortran_order': True, 'shape': (3, 2), }    \n",
	"{'shape': (3,2), 'descr': '<i4', 'fortran_order': True}",
	` { "descr" : "<i4" ,` + "\n\t" + `"fortran_order" : True , "shape" : ( 3 , 2 , ) , }`,
	"{u'descr': u'<i4', u'fortran_order': True, u'shape': (3L, 2L)}\n\x00\x00",
}

func TestHeaderSpellings(t *testing.T) {
	want := Header{Meta: format.Meta{DType: dtype.Int32, Shape: []int{3, 2}, Fortran: true}}
	for _, text := range spellings {
		for version := byte(1); version <= 3; version++ {
			b := stored(version, text)
			if got, offset, err := read(b); err != nil || !cmp.Equal(got, want) || offset != int64(len(b)-64) {
				t.Errorf("version %d of %q: got %+v at %d, %v", version, text, got, offset, err)
			}
		}
	}
}

var refused = []struct {
	file []byte
	want string
}{
	{nil, "cut short"},
	{[]byte("hello, world\n"), "not a .npy file"},
	{stored(4, spellings[0]), "version 4.0"},
	{dict("'<f8'", "(4,)")[:30], "its header needs at least 68 bytes, and there are 30"},
	{[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "over the limit of 1048576"},
	{dict("'<f8'", "(3, 3)"), "needs 72 bytes after the header, and there are 64"},
	{dict("'<f8'", "(1099511627776, 1099511627776)"), "over the limit of 2^58 elements"},
	{dict("'<f8'", "(0, 1099511627776, 1099511627776)"), "over the limit of 2^58 elements"},
	{dict("'<f8'", "(99999999999999999999,)"), "a length over the limit"},
	{dict("'<f8'", "(-4,)"), "negative length"},
	{dict("'<f8'", "(1.5,)"), `expected ',' or ')', found ".5,), }"`},
	{dict("'<f8'", "("+strings.Repeat("1,", layout.MaxDims+1)+")"), "limit of 64 axes"},
	{dict("[('x', '<i4')]", "(1,)"), "structured types"},
	{dict("'<U5'", "(1,)"), "Unicode strings"},
	{dict("'|S5'", "(1,)"), "byte strings"},
	{dict("'|O'", "(1,)"), "pickles"},
	{dict("'<M8[D]'", "(1,)"), "datetime64"},
	{dict("'<f16'", "(1,)"), "long doubles"},
	{dict("'\x1b[2J'", "(1,)"), `unknown type "\x1b[2J"`},
	{dict("''", "(1,)"), "unknown type"},
	{stored(1, "{'descr': '<f8', 'shape': ()}"), `no "fortran_order"`},
	{stored(1, "{'shape': (), 'shape': ()}"), "repeated key"},
	{stored(1, "{'shape': (), "), "ends where a quoted string should be"},
	{stored(1, spellings[1]+"x"), "expected its end"},
}

func TestHeaderRefusals(t *testing.T) {
	for _, c := range refused {
		if _, _, err := read(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want %q", c.file, err, c.want)
		}
	}
}

func FuzzReadHeader(f *testing.F) {
	for i, text := range spellings {
		f.Add(stored(byte(1+i%3), text))
	}
	for _, c := range refused {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		h, offset, err := read(b)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Fatalf("the error is not one plain line: %q", err)
			}
			return
		}
		need := float64(h.DType.Size())
		for _, n := range h.Shape {
			need *= float64(n)
		}
		if !(0 <= need && need <= float64(len(b[offset:]))) {
			t.Fatalf("%+v was accepted with %d bytes of data", h, len(b[offset:]))
		}
		if again, _, err := read(append(h.Encode(), b[offset:]...)); err != nil || !cmp.Equal(again, h) {
			t.Fatalf("%+v reads back as %+v, %v", h, again, err)
		}
	})
}
