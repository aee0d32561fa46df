package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/strewn-go/strewn"
)

// printable words an error for a terminal. It is one line, whatever the names
// in it, but for the record of recent operations that some failures have.
func printable(err error) string {
	if f, ok := errors.AsType[*strewn.Failure](err); ok && len(f.Record) > 0 {
		return escape(err.Error(), "\n")
	}
	return escape(err.Error(), "")
}

// escape writes out the characters that a terminal would act on, other than those to keep.
func escape(text, keep string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if r == utf8.RuneError || !unicode.IsGraphic(r) && !strings.ContainsRune(keep, r) {
			character = strings.Trim(strconv.Quote(character), `"`)
		}
		b.WriteString(character)
		text = text[size:]
	}
	return b.String()
}

// byteSize writes a number of bytes in the largest unit that it fills.
func byteSize(n int) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}
