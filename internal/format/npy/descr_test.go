package npy

import (
	"bytes"
	"testing"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/format"
)

func TestDescrSpellings(t *testing.T) {
	for text, want := range map[string]struct {
		DType     dtype.DType
		BigEndian bool
	}{
		"<f8": {DType: dtype.Float64}, "=f4": {DType: dtype.Float32}, "f2": {DType: dtype.Float16},
		"|b1": {DType: dtype.Bool}, "?": {DType: dtype.Bool}, "b": {DType: dtype.Int8},
		"<u1": {DType: dtype.Uint8}, ">i1": {DType: dtype.Int8}, "uint16": {DType: dtype.Uint16},
		">d": {DType: dtype.Float64, BigEndian: true}, ">c16": {DType: dtype.Complex128, BigEndian: true},
	} {
		got, big, err := parseDescr(text)
		if got != want.DType || big != want.BigEndian || err != nil {
			t.Errorf("parseDescr(%q) = %v, %v, %v; want %v, %v", text, got, big, err, want.DType, want.BigEndian)
		}
	}
}

func TestDecodeSwapsEachPart(t *testing.T) {
	for typ, want := range map[dtype.DType]string{
		dtype.Uint8:      "0123456789abcdef",
		dtype.Float16:    "1032547698badcfe",
		dtype.Int32:      "32107654ba98fedc",
		dtype.Complex64:  "32107654ba98fedc",
		dtype.Complex128: "76543210fedcba98",
	} {
		mem := []byte("0123456789abcdef")
		if (Header{format.Meta{DType: typ}, true}).decode(mem); string(mem) != want {
			t.Errorf("%v: got %s, want %s", typ, mem, want)
		}
	}
}

func TestDecodeMakesBoolsValid(t *testing.T) {
	var mem, want []byte
	for b := range 257 {
		mem = append(mem, 0, byte(255-b), 0xff)
		want = append(want, 0, min(byte(255-b), 1), 1)
	}
	if (Header{Meta: format.Meta{DType: dtype.Bool}}).decode(mem); !bytes.Equal(mem, want) {
		t.Errorf("got %v, want %v", mem, want)
	}
}
