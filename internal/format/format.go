// Package format is the contract between the store and the file formats, each
// of which has a folder below this one.
//
// A format moves boxes between a file and plain memory. It knows nothing of
// ranks: the store decides who moves which box, makes the ranks agree on
// errors, and gives a finished file its name.
package format

import (
	"io"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/layout"
)

// HeadSize is the number of bytes by which a file's format is recognised.
const HeadSize = 512

// A Format is one kind of file.
type Format struct {
	Name      string
	Extension string // of the files written in it, with the dot

	// Detect reports whether a file that starts with head is of this format.
	Detect func(head []byte) bool
	// Open checks a file, and reads none of its elements.
	Open func(path string) (Source, error)
	// Create turns an empty file into one that lacks only its elements. One rank calls it.
	Create func(path string, m Meta) error
	// Attach opens what Create made. Each rank calls it.
	Attach func(path string, m Meta) (Sink, error)
}

// Meta describes a stored array.
type Meta struct {
	DType   dtype.DType
	Shape   []int
	Fortran bool // the first axis varies fastest, in the file and in the memory of a box
}

// A Source is a stored array that is open for reading.
type Source interface {
	Meta() Meta
	// Read fills mem with the elements of a box, which is not empty. Several
	// goroutines may call it at once.
	Read(box layout.Box, mem []byte) error
	io.Closer
}

// A Sink is a stored array that is open for writing. The ranks write boxes that do not overlap.
type Sink interface {
	// Write stores the elements of a box, which is not empty.
	Write(box layout.Box, mem []byte) error
	// Sync returns once what was written would outlive a crash.
	Sync() error
	io.Closer
}
