package mpi

import (
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

// MPI libraries install signal handlers as they load and start: UCX takes
// SIGSEGV and SIGHUP, and MPICH SIGUSR1. Go needs its own, for panics and for
// os/signal, so they are saved beforehand and put back.

// An action has room for the struct sigaction of any system. All begin with the handler.
type action [32]uintptr

// faultActions are Go's, from before a program could have loaded MPI by itself.
var faultActions = saveActions(syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL)

type actions map[syscall.Signal]*action

func saveActions(signals ...syscall.Signal) actions {
	saved := actions{}
	for _, s := range signals {
		if a := new(action); sigaction(s, nil, a) {
			saved[s] = a
		}
	}
	return saved
}

func saveAllActions() actions {
	var all []syscall.Signal
	for s := syscall.Signal(1); s < 32; s++ {
		all = append(all, s)
	}
	return saveActions(all...)
}

func (saved actions) restore() {
	for s, was := range saved {
		if now := new(action); sigaction(s, nil, now) && now[0] != was[0] {
			sigaction(s, was, nil)
		}
	}
}

func sigaction(s syscall.Signal, set, get *action) bool {
	addr, err := purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
	if err != nil {
		return false
	}
	r, _, _ := purego.SyscallN(addr, uintptr(s), at(set), at(get))
	runtime.KeepAlive(set)
	return int32(r) == 0
}
