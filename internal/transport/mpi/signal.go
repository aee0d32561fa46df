package mpi

import (
	"syscall"

	"github.com/strewn-go/strewn/internal/signals"
)

// MPI libraries install signal handlers as they load and start: UCX takes
// SIGSEGV and SIGHUP, and MPICH SIGUSR1. Go's are saved beforehand and put back.

// faultHandlers are Go's, from before a program could have loaded MPI by itself.
var faultHandlers = signals.Save(syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL)
