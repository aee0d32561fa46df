package signals

import (
	"syscall"
	"testing"
)

func TestGuardsThatOverlapRestoreGosHandler(t *testing.T) {
	const s = syscall.SIGUSR2
	before := Save(s)
	ignore := func() {
		if !sigaction(s, &action{0: 1}, nil) || Save(s)[s][0] == before[s][0] {
			t.Fatal("cannot replace the handler")
		}
	}
	first := Guard()
	ignore()
	second := Guard()
	first()
	ignore()
	second()
	if before.Restore() != 0 {
		t.Error("the library's handler stayed")
	}
}
