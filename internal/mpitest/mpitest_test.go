package mpitest

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAFailingRankFailsTheJob(t *testing.T) {
	Each(t, func(t *testing.T, l Launcher) {
		t.Parallel()
		if IsRank() {
			t.Fatal("as planned")
		}
		out, err := l.Rerun(t, 1).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "as planned") {
			t.Errorf("error %v, output:\n%s", err, out)
		}
	})
}

func TestHostsAreSeparate(t *testing.T) {
	Each(t, func(t *testing.T, l Launcher) {
		t.Parallel()
		const script = `echo ${PMI_RANK:-$PMIX_RANK} $(uname -n) $(stat -c %d /dev/shm) $(readlink /proc/self/ns/net)`
		cmd := l.Across(t, 2).Command(t, 3, "sh", "-c", script)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		lines := slices.Sorted(strings.Lines(string(out)))
		if err != nil || len(lines) != 3 {
			t.Fatalf("error %v, output:\n%s", err, out)
		}
		first, second, third := strings.Fields(lines[0]), strings.Fields(lines[1]), strings.Fields(lines[2])
		for i := 1; i < 4; i++ {
			if first[i] == second[i] || first[i] != third[i] {
				t.Fatalf("only ranks 0 and 2 should share a host:\n%s", out)
			}
		}
	})
}
