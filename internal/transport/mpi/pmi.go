package mpi

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Between hosts, the MPI_Finalize of MPICH 4.0 over UCX often hangs: one
// rank waits for a peer to acknowledge a flush, while the peer has gone on to wait
// for the launcher. Close has settled all traffic by then, so with that library
// it takes leave of the launcher by itself, in version 1 of the PMI protocol.

func (lib *library) hangsInFinalize() bool {
	return strings.HasPrefix(lib.version, "MPICH 4.0") && strings.Contains(lib.about, "ch4:ucx")
}

// launcherSocket returns the socket of a launcher that speaks PMI.
func launcherSocket() (fd int, ok bool) {
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	return fd, err == nil
}

// leaveLauncher waits for every rank, so that none is still using a connection, and signs off.
func leaveLauncher(fd int) error {
	if err := askLauncher(fd, "cmd=barrier_in", "cmd=barrier_out"); err != nil {
		return err
	}
	return askLauncher(fd, "cmd=finalize", "cmd=finalize_ack")
}

func askLauncher(fd int, request, want string) error {
	if _, err := unix.Write(fd, []byte(request+"\n")); err != nil {
		return fmt.Errorf("sending %s to the launcher: %w", request, err)
	}
	var reply string
	for buf := make([]byte, 256); !strings.Contains(reply, "\n"); {
		n, err := unix.Read(fd, buf)
		if err == unix.EINTR {
			continue
		}
		if n <= 0 {
			break
		}
		reply += string(buf[:n])
	}
	if !strings.HasPrefix(reply, want) {
		return fmt.Errorf("the launcher answered %s with %q, not %s", request, reply, want)
	}
	return nil
}
