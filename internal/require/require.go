// Package require lets a test skip when something that it needs is not installed.
package require

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Missing skips the test for want of a feature, such as "mpi". It fails the
// test instead if STREWN_REQUIRE, a list with commas, names that feature.
func Missing(t testing.TB, feature, reason string) {
	t.Helper()
	if slices.Contains(strings.Split(os.Getenv("STREWN_REQUIRE"), ","), feature) {
		t.Fatalf("STREWN_REQUIRE names %s, but %s", feature, reason)
	}
	t.Skip(reason)
}
