package mpi

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/strewn-go/strewn/internal/mpitest"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, part)
		}
	}
}

func checkPanicsWork(t *testing.T) {
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			t.Error("no panic from a nil pointer")
		}
	}()
	var nothing [1]*int
	*nothing[os.Getpid()>>62]++
}

func checkSignalsWork(t *testing.T) {
	checkPanicsWork(t)
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1} {
		caught := make(chan os.Signal, 1)
		signal.Notify(caught, s)
		if err := syscall.Kill(os.Getpid(), s); err != nil {
			t.Fatal(err)
		}
		<-caught
		signal.Stop(caught)
	}
}

// TestLifeOfAProcess goes from libraries that will not load to the exit, in one job.
func TestLifeOfAProcess(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		quietly(t, l.Run(t, 2, func() {
			_, err := Open(Config{Library: filepath.Join(t.TempDir(), "libnone.so")})
			wantError(t, err, "libnone.so", "'s launcher", "STREWN_MPI_LIBRARY", "Debian")
			if runtime.GOOS == "linux" {
				_, err = Open(Config{Library: "libm.so.6"})
				wantError(t, err, "libm.so.6", "lacks MPI_", "STREWN_MPI_LIBRARY")
			}

			tr := open(t, Config{})
			if name := strings.ToLower(strings.Replace(strings.Replace(tr.Library(), "Open ", "Open", 1), " ", "-", 1)); !strings.HasPrefix(l.Name, name) {
				t.Errorf("%s found %s", l.Name, tr.Library())
			}
			checkSignalsWork(t)

			// A message that is too long is a fault, not the end of the process.
			r := record(tr)
			if tr.Rank() == 0 {
				tr.Send(1, 0, make([]byte, 100), new(event))
			} else {
				received := new(event)
				tr.Recv(0, 0, make([]byte, 10), received)
				for r.fault == nil && !received.happened {
					tr.Poll()
				}
				wantError(t, r.fault, tr.Library(), "runcated")
			}
			if err := errors.Join(tr.Close(), tr.Close()); err != nil {
				t.Error(err)
			}
			checkSignalsWork(t)
			_, err = Open(Config{})
			wantError(t, err, "only once")
		}))
	})
}

func TestWrongLibrary(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		other := map[bool]family{true: hydra, false: openMPI}[l.OpenMPI()]
		var path string
		for _, dir := range libraryDirs("/usr/bin/env") {
			if found, _ := filepath.Glob(filepath.Join(dir, other.fileNames()[0])); len(found) > 0 {
				path = found[0]
			}
		}
		if path == "" {
			t.Skip("no other MPI is installed")
		}
		quietly(t, l.Run(t, 2, func() {
			_, err := Open(Config{Library: path})
			wantError(t, err, path, "MPICH", "Open MPI", "'s launcher", "run alone", "STREWN_MPI_LIBRARY")
		}))
	})
}

func TestExitStatusAfterClose(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		if mpitest.IsRank() {
			tr := open(t, Config{})
			r := record(tr)
			if tr.Rank() == 0 {
				tr.Post(1, fmt.Append(nil, os.Getpid()), nil)
			}
			r.await(tr.Rank())
			if err := tr.Close(); err != nil {
				t.Fatal(err)
			}
			if tr.Rank() == 0 {
				os.Exit(0)
			}
			// Rank 1 outlives rank 0, and the launcher must let it.
			for first, _ := strconv.Atoi(string(r.last)); syscall.Kill(first, 0) == nil && !isZombie(first); {
				runtime.Gosched()
			}
			time.Sleep(50 * time.Millisecond) // a launcher gives no sign of deciding not to kill
			os.Exit(3)
		}
		out, err := l.Rerun(t, 2).CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || bytes.Contains(out, []byte("BAD TERMINATION")) {
			t.Errorf("error %v, output:\n%s", err, out)
		}
	})
}

func isZombie(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("(zombie)"))
}

func TestAbortEndsARankThatNeverAnswers(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		if mpitest.IsRank() {
			tr := open(t, Config{})
			if tr.Rank() == 0 {
				go tr.Close()
				fmt.Fprintln(os.Stderr, "last words")
				tr.Abort(7)
			}
			select {}
		}
		out, err := l.Rerun(t, 2).CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 || !bytes.Contains(out, []byte("last words")) {
			t.Errorf("error %v, output:\n%s", err, out)
		}
	})
}

// ownMPI starts MPI as a program would by itself.
func ownMPI(t *testing.T, threads bool) *library {
	os.Setenv("HWLOC_COMPONENTS", "-opencl") // for speed; the process is a rank of this test alone
	lib, err := load("", readLaunch(os.Getenv).family)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Adopt(Config{}, lib.commWorld)
	wantError(t, err, "MPI_Init_thread")
	var level uintptr
	if threads {
		level = uintptr(lib.threadSerialized)
	}
	if _, err := lib.query(fnInitThread, 0, 0, level); err != nil {
		t.Fatal(err)
	}
	return lib
}

func TestAdopt(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		quietly(t, l.Run(t, 3, func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			lib := ownMPI(t, true)
			_, err := Open(Config{})
			wantError(t, err, "hand over")
			_, err = Adopt(Config{}, lib.commNull)
			wantError(t, err, "null")

			// The even ranks and the odd, each in reverse order.
			rank, _, _ := Launched()
			split, err := purego.Dlsym(lib.handle, "MPI_Comm_split")
			if err != nil {
				t.Fatal(err)
			}
			var half handle
			purego.SyscallN(split, lib.commWorld, uintptr(rank%2), uintptr(-rank), at(&half))
			for round, c := range []Config{{}, {SharedLimit: -(rank % 2)}} {
				whole, part := adopt(t, c, lib.commWorld), adopt(t, c, half)
				// One rank without shared memory leaves its whole host without.
				if near := whole.Near((rank + 1) % 3); near != (round == 0 && runtime.GOOS == "linux") {
					t.Errorf("round %d: Near is %v on rank %d", round, near, rank)
				}
				if whole.Rank() != rank || part.Size() != 2-rank%2 || part.Rank() != (2-rank)/2 {
					t.Errorf("rank %d is %d of %d in its half", rank, part.Rank(), part.Size())
				}
				greet(t, whole)
				greet(t, part)
				if err := errors.Join(whole.Close(), part.Close()); err != nil {
					t.Error(err)
				}
			}
			checkPanicsWork(t)
			if _, err := lib.update(fnCommFree, half); err != nil {
				t.Error(err)
			}
			if err := lib.finalize(false); err != nil {
				t.Error(err)
			}
		}))
	})
}

func TestAdoptNeedsThreads(t *testing.T) {
	each(t, func(t *testing.T, l mpitest.Launcher) {
		l.Run(t, 1, func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			lib := ownMPI(t, false)
			_, err := Adopt(Config{}, lib.commWorld)
			wantError(t, err, "MPI_THREAD_SERIALIZED")
			if err := lib.finalize(false); err != nil {
				t.Error(err)
			}
		})
	})
}

func adopt(t *testing.T, c Config, comm handle) *Transport {
	t.Helper()
	tr, err := Adopt(c, comm)
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

// greet passes a frame round the ranks.
func greet(t *testing.T, tr *Transport) {
	r, n := record(tr), tr.Size()
	if n == 1 {
		return
	}
	tr.Post((tr.Rank()+1)%n, fmt.Append(nil, tr.Rank(), n), nil)
	r.await(1)
	if want := fmt.Sprint((tr.Rank()+n-1)%n, n); string(r.last) != want {
		t.Errorf("got %q, want %q", r.last, want)
	}
}
