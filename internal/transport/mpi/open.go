package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"

	"github.com/strewn-go/strewn/internal/signals"
)

// Config holds the settings of a transport.
type Config struct {
	// Library is the path of the MPI library. If it is empty, the launcher's is found.
	Library string
	// SharedLimit is the most bytes that a pool may take from this rank's segment.
	// Zero means no limit. If it is negative, no rank of this host is near.
	SharedLimit int
}

// initialized is the library whose MPI_Init_thread Open has called, which a process may do once. Serial guards it.
var initialized *library

// Opened returns the version and the file of the library that [Open] started, if it has.
func Opened() (version, path string) {
	serial.Lock()
	defer serial.Unlock()
	if initialized == nil {
		return "", ""
	}
	return initialized.version, initialized.path
}

// Open loads and initializes MPI, and returns a transport over all ranks of the
// job, each of which calls it. Closing the transport finalizes MPI for good.
func Open(c Config) (*Transport, error) {
	var (
		lib       *library
		started   = make(chan error)
		finalize  = make(chan bool) // whether the job spans hosts
		finalized = make(chan error)
	)
	go func() {
		// The thread that initializes MPI must be the one that finalizes it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		lib, err = initialize(c.Library, readLaunch(os.Getenv))
		if started <- err; err == nil {
			finalized <- lib.finalize(<-finalize)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	// A failure from here on leaves MPI running: to finalize would wait for
	// ranks that have not failed, whereas exiting makes the launcher end them.
	t, err := connect(lib, lib.commWorld, c.SharedLimit)
	if err != nil {
		return nil, err
	}
	t.finalize = func() error {
		finalize <- t.host.ranks < t.size
		return <-finalized
	}
	return t, nil
}

func initialize(path string, l launch) (*library, error) {
	serial.Lock()
	defer serial.Unlock()
	if initialized != nil {
		return nil, errors.New("MPI can be started only once in a process; run everything in one job")
	}
	defer signals.Guard()()
	// Looking for OpenCL devices takes hwloc longer than all the rest of the start.
	const hwloc = "HWLOC_COMPONENTS"
	if _, set := os.LookupEnv(hwloc); !set {
		os.Setenv(hwloc, "-opencl")
		defer os.Unsetenv(hwloc)
	}

	lib, err := load(path, l.family)
	if err != nil {
		return nil, fmt.Errorf("%w; with %v, %s", err, l.family, l.family.remedy())
	}
	if began, _ := lib.query(fnInitialized); began != 0 {
		return nil, errors.New("the program has initialized MPI itself; hand over its communicator")
	}
	wrong := func(why string) error {
		return fmt.Errorf("%s (%q) does not suit %v: %s; %s", lib.version, lib.path, l.family, why, l.family.remedy())
	}
	if !lib.maySuit(l.family) {
		return nil, wrong("each rank would run alone")
	}

	initialized = lib
	level, err := lib.query(fnInitThread, 0, 0, uintptr(lib.threadSerialized))
	if err != nil {
		return nil, wrong(err.Error())
	}
	// Errors that belong to no communicator are raised on one of these, by the version of MPI.
	for _, comm := range []handle{lib.commWorld, lib.commSelf} {
		if err := lib.call(fnCommSetErrhandler, comm, lib.errorsReturn); err != nil {
			return nil, err
		}
	}
	rank, size, err := lib.place(lib.commWorld)
	switch {
	case err != nil:
		return nil, err
	case l.size > 0 && size != l.size || size == 1 && rank != l.rank:
		err = wrong("each rank would run alone")
	case level < int(lib.threadSerialized):
		err = fmt.Errorf("%s (%q) lacks MPI_THREAD_SERIALIZED; set STREWN_MPI_LIBRARY to one that was built for threads", lib.version, lib.path)
	default:
		return lib, nil
	}
	lib.code(fnFinalize) // every rank has come to the same end, and err says more than this could
	return nil, err
}

// maySuit rules out what it can before MPI_Init_thread, which may abort rather than fail.
func (lib *library) maySuit(f family) bool {
	switch {
	case f == hydra:
		return !lib.isOpenMPI()
	case f == openMPI && strings.HasPrefix(lib.version, "MPICH"):
		_, err := purego.Dlsym(lib.handle, "PMIx_Init") // some builds use PMIx, and only those can join
		return err == nil
	}
	return true
}

func (lib *library) place(comm handle) (rank, size int, err error) {
	if rank, err = lib.query(fnCommRank, comm); err != nil {
		return 0, 0, err
	}
	size, err = lib.query(fnCommSize, comm)
	return rank, size, err
}

func (lib *library) finalize(spansHosts bool) error {
	serial.Lock()
	defer serial.Unlock()
	if fd, ok := launcherSocket(); ok && spansHosts && lib.hangsInFinalize() {
		return leaveLauncher(fd)
	}
	defer signals.Guard()()
	if err := lib.call(fnFinalize); err != nil {
		return err
	}
	// MPICH 5 takes leave of its launcher in an exit handler, which Go's exit does
	// not run but unloading does. Without it, the launcher kills the other ranks.
	if lib.isOpenMPI() {
		return nil
	}
	return purego.Dlclose(lib.handle)
}

// Adopt returns a transport over the ranks of comm, the C value of an MPI_Comm,
// for a program that has initialized MPI itself and will finalize it. Each rank
// of comm calls it. Unless the program has MPI_THREAD_MULTIPLE, it must not call
// MPI while a method of the transport may be running.
func Adopt(c Config, comm uintptr) (*Transport, error) {
	serial.Lock()
	lib, err := findRunning(c.Library)
	if err == nil {
		err = lib.checkAdoptable(comm)
	}
	serial.Unlock()
	if err != nil {
		return nil, err
	}
	faultHandlers.Restore()
	return connect(lib, comm, c.SharedLimit)
}

func (lib *library) checkAdoptable(comm handle) error {
	level, err := lib.query(fnQueryThread)
	if err != nil {
		return err
	}
	if level < int(lib.threadSerialized) {
		return errors.New("MPI was initialized for one thread only; call MPI_Init_thread with MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE")
	}
	if comm == 0 || comm == lib.commNull {
		return errors.New("the MPI communicator is null; hand over one that this rank belongs to")
	}
	inter, err := lib.query(fnCommTestInter, comm)
	if err == nil && inter != 0 {
		return errors.New("the MPI communicator joins two groups; hand over the result of MPI_Intercomm_merge")
	}
	return err
}
