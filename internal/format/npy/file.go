package npy

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/strewn-go/strewn/internal/format"
	"github.com/strewn-go/strewn/layout"
)

// Format is the .npy format.
var Format = format.Format{
	Name:      "npy",
	Extension: ".npy",
	Detect:    func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) },
	Open:      open,
	Create:    create,
	Attach:    attach,
}

// A file is a header, and the elements that start at an offset.
type file struct {
	*os.File
	header Header
	offset int64
}

func open(path string) (format.Source, error) {
	osFile, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: osFile}
	info, err := f.Stat()
	if err == nil {
		f.header, f.offset, err = ReadHeader(osFile, info.Size())
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func create(path string, m format.Meta) error {
	return os.WriteFile(path, Header{Meta: m}.Encode(), 0o666)
}

func attach(path string, m format.Meta) (format.Sink, error) {
	osFile, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	h := Header{Meta: m}
	return &file{osFile, h, int64(len(h.Encode()))}, nil
}

func (f *file) Meta() format.Meta { return f.header.Meta }

func (f *file) Read(box layout.Box, mem []byte) error {
	for offset, run := range runs(f.header.Meta, box, mem) {
		if _, err := f.ReadAt(run, f.offset+offset); err == io.EOF {
			return errors.New("the file was cut short while it was being read")
		} else if err != nil {
			return err
		}
		f.header.decode(run)
	}
	return nil
}

func (f *file) Write(box layout.Box, mem []byte) error {
	for offset, run := range runs(f.header.Meta, box, mem) {
		if _, err := f.WriteAt(run, f.offset+offset); err != nil {
			return err
		}
	}
	return nil
}

// runs cuts mem, which holds a box, into the longest parts that have no gaps
// in the file, and yields each with its offset from the array's first element.
func runs(m format.Meta, box layout.Box, mem []byte) iter.Seq2[int64, []byte] {
	type axis struct{ n, lo, count int }
	axes := make([]axis, len(m.Shape)) // the fastest first
	for i, n := range m.Shape {
		axes[i] = axis{n, box.Lo[i], box.Hi[i] - box.Lo[i]}
	}
	if !m.Fortran {
		slices.Reverse(axes)
	}
	length := 1
	for _, a := range axes {
		if length *= a.count; a.count < a.n {
			break
		}
	}
	size := m.DType.Size()
	return func(yield func(int64, []byte) bool) {
		for at := 0; at*size < len(mem); at += length {
			offset, stride, rest := 0, size, at
			for _, a := range axes {
				offset += (a.lo + rest%a.count) * stride
				stride, rest = stride*a.n, rest/a.count
			}
			if !yield(int64(offset), mem[at*size:(at+length)*size]) {
				return
			}
		}
	}
}
