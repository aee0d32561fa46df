package loops

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/strewn-go/strewn/dtype"
	"github.com/strewn-go/strewn/internal/driver/cpu/isa"
	"github.com/strewn-go/strewn/internal/kernel"
)

// A sample is what NumPy gives for one loop.
type sample struct {
	name     string
	from, to dtype.DType
	want     []byte
	operands [][]byte
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func samples() []sample { return readSamples("testdata/numpy_loops.txt.gz") }

func readSamples(path string) (all []sample) {
	packed := bytes.NewReader(must(os.ReadFile(path)))
	for line := range strings.Lines(string(must(io.ReadAll(must(gzip.NewReader(packed)))))) {
		fields := strings.Fields(line)
		s := sample{name: fields[0], from: must(dtype.Parse(fields[1])), to: must(dtype.Parse(fields[2]))}
		s.want = must(hex.DecodeString(fields[3]))
		for _, operand := range fields[4:] {
			s.operands = append(s.operands, must(hex.DecodeString(operand)))
		}
		all = append(all, s)
	}
	return all
}

func (s sample) String() string { return fmt.Sprint(s.name, " ", s.from, " ", s.to) }

// named returns every loop of a set, by the name of its sample.
func named(set *Set) map[string]Loop {
	all := map[string]Loop{}
	enter := func(name string, from, to dtype.DType, loop Loop) {
		if loop != nil {
			all[sample{name: name, from: from, to: to}.String()] = loop
		}
	}
	ufuncs := strings.NewReplacer("min", "minimum", "max", "maximum", " ", "_")
	for _, t := range dtype.All() {
		for _, to := range dtype.All() {
			enter("cast", t, to, set.Cast(t, to))
		}
		for f := kernel.Add; f <= kernel.Conjugate; f++ {
			enter(f.String(), t, t, set.Func(f, t))
		}
		for r := kernel.Min; r < reductions; r++ {
			enter(ufuncs.Replace(r.String()), t, t, set.Combine(r, t))
		}
	}
	return all
}

// run applies a loop to n elements, and fails if it writes beyond them.
func run(t *testing.T, loop Loop, to dtype.DType, n int, operands [][]byte) []byte {
	t.Helper()
	var args [3]unsafe.Pointer
	for i, operand := range operands {
		args[i] = unsafe.Pointer(&operand[0])
	}
	guard := bytes.Repeat([]byte{0xa5}, 64)
	dst := append(make([]byte, n*to.Size()), guard...)
	loop(unsafe.Pointer(&dst[0]), args[0], args[1], args[2], n)
	if !bytes.HasSuffix(dst, guard) {
		t.Fatalf("a loop wrote beyond its %d elements of %v", n, to)
	}
	return dst[:n*to.Size()]
}

// difference returns the first element in which two arrays differ, or -1. All NaNs are alike.
func difference(t dtype.DType, a, b []byte) int {
	part := t.Real()
	isNaN := func(mem []byte) bool {
		var v float64
		At(isa.Portable).Cast(part, dtype.Float64)(unsafe.Pointer(&v), unsafe.Pointer(&mem[0]), nil, nil, 1)
		return isNaN(v)
	}
	for i := 0; i < len(a); i += part.Size() {
		x, y := a[i:][:part.Size()], b[i:][:part.Size()]
		if !bytes.Equal(x, y) && !(isNaN(x) && isNaN(y)) {
			return i / t.Size()
		}
	}
	return -1
}

func TestLoopsMatchNumPy(t *testing.T) {
	const repeats = 64 // so that every element passes through a whole vector
	for _, level := range isa.Supported() {
		unchecked := named(At(level))
		for _, s := range samples() {
			loop := unchecked[s.String()]
			if delete(unchecked, s.String()); loop == nil {
				t.Fatalf("%v: no loop for %v", level, s)
			}
			for i := range s.operands {
				s.operands[i] = bytes.Repeat(s.operands[i], repeats)
			}
			want, size := bytes.Repeat(s.want, repeats), s.to.Size()
			got := run(t, loop, s.to, len(want)/size, s.operands)
			if i := difference(s.to, got, want); i >= 0 {
				t.Errorf("%v: %v of %x: element %d is %x, want %x", level, s, s.operands[0][i*s.from.Size():][:s.from.Size()], i, got[i*size:][:size], want[i*size:][:size])
			}
		}
		for name := range unchecked {
			t.Errorf("%v: NumPy gave no sample for %s", level, name)
		}
	}
}

// randomBits returns n elements with any bits, a quarter of them zero.
func randomBits(rng *rand.Rand, t dtype.DType, n int) []byte {
	mem := make([]byte, n*t.Size())
	for i := range mem {
		if mem[i] = byte(rng.Uint32()); t == dtype.Bool {
			mem[i] &= 1
		}
	}
	for range n / 4 {
		clear(mem[rng.IntN(n)*t.Size():][:t.Size()])
	}
	return mem
}

func TestLevelsAgreeAtEveryLength(t *testing.T) {
	rng, portable := rand.New(rand.NewPCG(1, 2)), named(At(isa.Portable))
	for _, level := range isa.Supported()[1:] {
		vector := named(At(level))
		for _, s := range samples() {
			const most = 2000
			for i := range s.operands {
				s.operands[i] = randomBits(rng, s.from, most)
			}
			want := run(t, portable[s.String()], s.to, most, s.operands)
			for n := 1; n <= 131; n++ {
				if n == 131 {
					n = most
				}
				got := run(t, vector[s.String()], s.to, n, s.operands)
				// With one operand, no two NaNs meet.
				if !bytes.HasPrefix(want, got) && (len(s.operands) == 1 || difference(s.to, got, want) >= 0) {
					t.Fatalf("%v: %v differs from the portable loop on %d elements", level, s, n)
				}
			}
		}
	}
}

func TestLoopsWorkInPlace(t *testing.T) {
	for _, level := range isa.Supported() {
		all := named(At(level))
		for _, s := range samples() {
			if s.from.Size() != s.to.Size() {
				continue
			}
			for i := range s.operands {
				var args [3]unsafe.Pointer
				dst := slices.Clone(s.operands[i])
				for j, operand := range s.operands {
					args[j] = unsafe.Pointer(&operand[0])
				}
				args[i] = unsafe.Pointer(&dst[0])
				if all[s.String()](args[i], args[0], args[1], nil, len(dst)/s.to.Size()); difference(s.to, dst, s.want) >= 0 {
					t.Errorf("%v: %v is wrong when it overwrites operand %d", level, s, i)
				}
			}
		}
	}
}

func TestLoopsExistForWhatKernelAllows(t *testing.T) {
	set := At(isa.Portable)
	for _, typ := range dtype.All() {
		for _, f := range kernel.Funcs() {
			if in, _, err := f.Resolve(typ); err == nil && set.Func(f, in) == nil {
				t.Errorf("%v has no loop for %v", f, in)
			}
		}
		for r := kernel.Sum; r < reductions; r++ {
			if has := set.Combine(r, typ) != nil; has != r.Suits(typ) {
				t.Errorf("%v of %v: it is %v that there is a loop", r, typ, has)
			}
		}
	}
}
