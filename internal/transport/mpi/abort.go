package mpi

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Abort asks the launcher to end the job.
func (t *Transport) Abort(status int) {
	// If the launcher or another goroutine in the library is stuck, exiting must do.
	time.AfterFunc(2*time.Second, func() { os.Exit(status) })
	// MPICH's launcher drops the output that it has not read, which is the part that says why.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if unread(unix.Stdout) == 0 && unread(unix.Stderr) == 0 {
			break
		}
	}
	serial.Lock()
	if inUse[t] {
		t.lib.code(fnAbort, t.lib.commWorld, uintptr(status))
	}
	os.Exit(status)
}

// unread returns how many bytes wait in a pipe, and 0 for any other file.
func unread(fd int) int {
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFIFO {
		return 0
	}
	var request uint = 0x541b // FIONREAD
	if runtime.GOOS == "darwin" {
		request = 0x4004667f
	}
	n, _ := unix.IoctlGetInt(fd, request) // 0 if it fails
	return n
}
