package doctor

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/strewn-go/strewn/internal/child"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/memory"
	"github.com/strewn-go/strewn/internal/text"
)

func vectorLevel(e *exam) []Finding {
	f := Finding{Found: fmt.Sprintf("%v on %s", isa.Best(), runtime.GOARCH)}
	if forced := os.Getenv("STREWN_VECTOR"); forced != "" {
		f.Advice = fmt.Sprintf("STREWN_VECTOR forces %q; unset it for the best", forced)
	}
	var names []string
	for _, level := range isa.Supported() {
		if _, err := e.selfTest(child.Process{Env: []string{"STREWN_VECTOR=" + level.String()}}); err != nil {
			return []Finding{f.tested("", fmt.Errorf("with %v: %w", level, err))}
		}
		names = append(names, level.String())
	}
	return []Finding{f.tested("arithmetic and sums with "+strings.Join(names, ", "), nil)}
}

func cores(e *exam) []Finding {
	usable := runtime.GOMAXPROCS(0)
	f := Finding{Found: text.Count(usable, "core")}
	if all := runtime.NumCPU(); usable < all {
		f.Advice = fmt.Sprintf("GOMAXPROCS or the container's quota keeps strewn from using all %d", all)
	}
	ranks := min(max(2, usable), 8)
	_, err := e.selfTest(child.Process{Args: []string{"-n", strconv.Itoa(ranks)}})
	return []Finding{f.tested(fmt.Sprintf("a resplit between %d ranks in one process", ranks), err)}
}

func sharedMemory(*exam) []Finding {
	const size = 2 << 20
	missing := func(err error) []Finding {
		return []Finding{{
			Status: Missing, Found: err.Error(),
			Advice: "MPI ranks of one host will exchange by messages, which is slower; direct copies need Linux with memfd_create and /proc",
		}}
	}
	own, err := memory.NewSegment(size)
	if err != nil {
		return missing(err)
	}
	defer own.Close()
	if err := own.Allocate(size); err != nil {
		return missing(err)
	}
	other, err := memory.OpenSegment(own.Handle())
	if err != nil {
		return missing(err)
	}
	defer other.Close()
	if rand.Read(own.Bytes()[:size]); !bytes.Equal(own.Bytes()[:size], other.Bytes()[:size]) {
		err = errors.New("two mappings of one segment differ")
	}
	f := Finding{Found: "segments for direct copies between the MPI ranks of a host"}
	return []Finding{f.tested("2 MiB written through one mapping and read through another", err)}
}
