package registry

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxFilter is the most bytes in a filter.
const maxFilter = 1024

var kinds = []string{"cpu", "gpu", "accelerator"}

// A filter is one alternative: backend:type:number, each part optional, and then /IofN for each level of sub-device.
type filter struct {
	backend, kind string
	number        int // among the matches, or -1 for all of them
	parts         []part
}

type part struct{ index, of int }

// Check returns an error if text is not a filter. It loads no driver.
func (r *Registry) Check(text string) error {
	_, err := r.parse(text)
	return err
}

func (r *Registry) parse(text string) (filters []filter, err error) {
	if len(text) > maxFilter {
		return nil, fmt.Errorf("a device filter has %d bytes, and the limit is %d", len(text), maxFilter)
	}
	var backends []string
	for _, b := range r.backends {
		backends = append(backends, b.name)
	}
	for alternative := range strings.SplitSeq(text, ",") {
		f, err := parseAlternative(strings.TrimSpace(alternative), backends)
		if err != nil {
			return nil, fmt.Errorf("%q is not a device filter: %w; write backend:type:number, each part optional, with a backend of %v and a type of %v",
				text, err, backends, kinds)
		}
		filters = append(filters, f)
	}
	return filters, nil
}

func parseAlternative(text string, backends []string) (filter, error) {
	levels := strings.Split(text, "/")
	f, words := filter{number: -1}, strings.Split(levels[0], ":")
	// take consumes the next word if it fits a part, or is empty, which leaves that part out.
	take := func(fits func(string) bool) (word string) {
		if len(words) > 0 && (words[0] == "" || fits(words[0])) {
			word, words = words[0], words[1:]
		}
		return word
	}
	f.backend = take(func(w string) bool { return slices.Contains(backends, w) })
	f.kind = take(func(w string) bool { return slices.Contains(kinds, w) })
	if word := take(func(w string) bool { return number(w) >= 0 }); word != "" {
		f.number = number(word)
	}
	switch {
	case len(words) > 0:
		return f, fmt.Errorf("%q is unknown or out of place", words[0])
	case f.backend == "" && f.kind == "" && f.number < 0:
		return f, errors.New("an alternative is empty")
	case len(levels) > 1:
		f.number = max(f.number, 0)
	}
	for _, level := range levels[1:] {
		index, of, _ := strings.Cut(level, "of")
		p := part{number(index), number(of)}
		if p.index < 0 || p.index >= p.of {
			return f, fmt.Errorf("%q is no sub-device, such as /0of2 or /1of2", "/"+level)
		}
		f.parts = append(f.parts, p)
	}
	return f, nil
}

// number returns the value of some digits, or -1.
func number(word string) int {
	n, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}
