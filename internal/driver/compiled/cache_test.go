package compiled

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
)

// A fake compiles a source to itself.
type fake struct {
	compileErr, loadErr error
	binaries            int
}

func (f *fake) Compile(source string) (string, error) { return source, f.compileErr }

func (f *fake) Load(binary []byte) (string, error) { return string(binary), f.loadErr }

func (f *fake) Binary(kernel string) ([]byte, error) {
	f.binaries++
	return []byte(kernel), nil
}

type renderer func() string

func (r renderer) Source() (string, error) { return r(), nil }

// compiles gets a kernel from a new cache, and reports whether it was compiled.
func compiles(t *testing.T, f *fake, identity, source string) bool {
	t.Helper()
	c := New(f, identity)
	if got, err := c.Get(nil, renderer(func() string { return source })); got != source || err != nil {
		t.Fatalf("got %q, %v, want %q", got, err, source)
	}
	n, _ := c.Counts()
	return n > 0
}

func TestCallersShareOneBuild(t *testing.T) {
	t.Setenv("STREWN_CACHE", "off")
	c := New(new(fake), "")
	var renders atomic.Int32
	var started, callers sync.WaitGroup
	slow := renderer(func() string {
		renders.Add(1)
		started.Wait()
		return "slow"
	})
	started.Add(8 + 1)
	for range 8 {
		callers.Go(func() {
			started.Done()
			if got, _ := c.Get([]byte("a"), slow); got != "slow" {
				t.Errorf("got %q", got)
			}
		})
	}
	c.Get([]byte("b"), renderer(func() string { return "not held up" }))
	started.Done()
	callers.Wait()
	key := []byte("a")
	if allocs := testing.AllocsPerRun(100, func() { c.Get(key, slow) }); allocs != 0 || renders.Load() != 1 {
		t.Errorf("rendered %d times, and a hit allocates %v times", renders.Load(), allocs)
	}
}

func TestOnlyLackOfMemoryIsRetried(t *testing.T) {
	t.Setenv("STREWN_CACHE", t.TempDir())
	for failure, want := range map[error]int64{errors.New("syntax"): 1, driver.ErrOutOfMemory: 2} {
		c := New(&fake{compileErr: failure}, "")
		for range 2 {
			if _, err := c.Get(nil, renderer(func() string { return "a" })); err != failure {
				t.Errorf("got %v, want %v", err, failure)
			}
		}
		if got, _ := c.Counts(); got != want {
			t.Errorf("after %v: compiled %d times, want %d", failure, got, want)
		}
	}
}

func TestDisk(t *testing.T) {
	t.Setenv("STREWN_CACHE", t.TempDir())
	f := new(fake)
	if !compiles(t, f, "v1", "a") || compiles(t, f, "v1", "a") || !compiles(t, f, "v2", "a") || !compiles(t, f, "v1", "b") {
		t.Error("binaries are not kept by identity and source")
	}
	if !compiles(t, &fake{loadErr: errors.New("invalid")}, "v1", "a") {
		t.Error("a binary that the driver refuses is not rebuilt")
	}
	path := func(source string) string { return filepath.Join(Folder(), disk{identity: "v1"}.name(source)) }
	flipped, _ := os.ReadFile(path("a"))
	flipped[len(flipped)-1] ^= 1
	another, _ := os.ReadFile(path("b"))
	for damage, data := range map[string][]byte{"empty": nil, "changed": flipped, "another's": another} {
		if err := os.WriteFile(path("a"), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if !compiles(t, f, "v1", "a") || compiles(t, f, "v1", "a") {
			t.Errorf("an entry that is %s is not rebuilt once", damage)
		}
	}
}

func TestNoDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("file", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{"off", "file/folder"} {
		t.Setenv("STREWN_CACHE", setting)
		f := new(fake)
		for range 2 {
			if !compiles(t, f, "", "a") || f.binaries > 0 {
				t.Errorf("with %q, a binary was fetched or kept", setting)
			}
		}
	}
}
