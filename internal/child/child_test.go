package child

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/strewn-go/strewn/internal/transport/mpi"
)

func TestMain(m *testing.M) {
	switch os.Getenv("CHILD") {
	case "":
		os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
		m.Run()
	case "answers":
		_, _, launched := mpi.Launched()
		fmt.Printf("a driver's warning\n{\"Launched\": %v, \"Settings\": %q}\n", launched, os.ExpandEnv("$STREWN_RANKS,$STREWN_RING,$STREWN_ROUTE"))
	case "complains":
		fmt.Fprintf(os.Stderr, "a driver's warning\n%s: the cause\n", filepath.Base(os.Args[0]))
		os.Exit(1)
	}
}

func TestAChildIsNoPartOfTheJob(t *testing.T) {
	for _, name := range append([]string{"STREWN_RANKS", "STREWN_RING", "STREWN_ROUTE"}, mpi.RankVariables...) {
		t.Setenv(name, "1")
	}
	var got struct {
		Launched bool
		Settings string
	}
	err := Process{Env: []string{"CHILD=answers", "STREWN_RING=8"}}.Ask(t.Context(), &got)
	if err != nil || got.Launched || got.Settings != ",8,1" {
		t.Errorf("got %+v and error %v", got, err)
	}
}

func TestErrors(t *testing.T) {
	for role, want := range map[string]string{"complains": "the cause", "is silent": "the process ended without an answer"} {
		if err := (Process{Env: []string{"CHILD=" + role}}).Ask(t.Context(), new(any)); err == nil || err.Error() != want {
			t.Errorf("a child that %s gives error %v", role, err)
		}
	}
}
