package drivertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/strewn-go/strewn/internal/driver"
)

const childVariable = "STREWN_TEST_CHILD"

// Child reports whether this process is one that [Again] started.
func Child() bool { return os.Getenv(childVariable) != "" }

// Again runs the test t, which is not a subtest, in a process of its own with more variables, and returns its output.
func Again(t *testing.T, variables ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), childVariable+"=1"), variables...)
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("the test did not pass in another process (%v):\n%s", err, out)
	}
	return string(out)
}

// RunCache checks, in several processes, that the kernels of d persist. It must be all that t does.
func RunCache(t *testing.T, d driver.Device) {
	if Child() {
		s := newSuite(t, d, Options{}, 0)
		var callers sync.WaitGroup
		var results []driver.Memory
		for range 3 {
			add, m := s.counter(5)
			q := s.newQueue(driver.QueueConfig{})
			defer q.Close()
			results = append(results, m)
			callers.Go(func() {
				if err := q.Map(add); err != nil {
					t.Error(err)
				} else if end, err := q.Record(); err != nil || end.Wait() != nil {
					t.Error("the queue failed:", err)
				}
			})
		}
		callers.Wait()
		for _, m := range results {
			s.expectAll(m, 1)
		}
		fmt.Printf("compiled %d, loaded %d\n", d.Counters().Compiles, d.Counters().Loads)
		return
	}

	folder := t.TempDir()
	expect := func(process, want string) {
		t.Helper()
		if out := Again(t, "STREWN_CACHE="+folder); !strings.Contains(out, want) {
			t.Fatalf("the process %s should have %s:\n%s", process, want, out)
		}
	}
	expect("that was first", "compiled 1, loaded 0")
	expect("that was second", "compiled 0, loaded 1")
	entries, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %q, want one entry", entries)
	}
	if err := os.Truncate(entries[0], 100); err != nil {
		t.Fatal(err)
	}
	expect("after the damage", "compiled 1, loaded 0")
	expect("after the repair", "compiled 0, loaded 1")
}
