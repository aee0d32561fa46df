package mpi

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ebitengine/purego"
)

// fileNames lists what the libraries that suit a launcher are called, likeliest first.
func (f family) fileNames() []string {
	ofMPICH := []string{"libmpich.so.12", "libmpi.so.12", "libmpi_cray.so.12"}
	ofOpenMPI := []string{"libmpi.so.40"}
	ofAny := []string{"libmpi_abi.so.1", "libmpi.so"}
	if runtime.GOOS == "darwin" {
		ofMPICH, ofOpenMPI, ofAny = []string{"libmpi.12.dylib"}, []string{"libmpi.40.dylib"}, []string{"libmpi.dylib"}
	}
	switch {
	case f == hydra:
		return slices.Concat(ofMPICH, ofAny)
	case f == openMPI:
		return slices.Concat(ofOpenMPI, ofAny)
	case os.Getenv("PMIX_RANK") != "":
		return slices.Concat(ofOpenMPI, ofMPICH, ofAny)
	}
	return slices.Concat(ofMPICH, ofOpenMPI, ofAny)
}

// candidates lists the files that may be the launcher's library, and then bare
// names for the system's loader to look for.
func (f family) candidates() (paths []string) {
	dirs := []string{os.Getenv("OMPI_LIBDIR_LOC")}
	dirs = append(dirs, libraryDirs(launcherProgram())...)
	dirs = append(dirs, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	if program, err := exec.LookPath("mpiexec"); err == nil {
		dirs = append(dirs, libraryDirs(program)...)
	}
	names := f.fileNames()
	for _, dir := range dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
				paths = append(paths, path)
			}
		}
	}
	return append(paths, names...)
}

// libraryDirs lists where the libraries that were installed with a program may be.
func libraryDirs(program string) (dirs []string) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil || !filepath.IsAbs(program) {
		return nil
	}
	multiarch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	for _, lib := range []string{"lib/" + multiarch, "lib64", "lib", "lib/release"} {
		dirs = append(dirs, filepath.Join(program, "../..", lib))
	}
	return dirs
}

// launcherProgram returns the path of the nearest ancestor that is part of a
// launcher, if any. A shell, a debugger or "go run" may stand in between.
func launcherProgram() string {
	prefixes := []string{"hydra_", "pmi_proxy", "mpiexec", "mpirun", "orte", "prte"}
	for pid := os.Getppid(); pid > 0; pid = parentOf(pid) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // unreadable if it is another user's
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(filepath.Base(program), p) }) {
			return program
		}
	}
	return ""
}

// parentOf returns 0 if it cannot tell.
func parentOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	field, _, _ := strings.Cut(rest, "\n")
	parent, _ := strconv.Atoi(strings.TrimSpace(field))
	return parent
}

// ErrNoLibrary is in the error of [Open] if no library could be loaded.
var ErrNoLibrary = errors.New("cannot load an MPI library")

// load opens the library at path or, if that is empty, the one that suits the launcher.
func load(path string, f family) (*library, error) {
	paths := []string{path}
	if path == "" {
		paths = f.candidates()
	}
	var first error
	for _, p := range paths {
		// Open MPI's plug-ins look for its symbols in the global scope.
		handle, err := purego.Dlopen(p, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		if err == nil {
			return bind(handle, p)
		}
		if first == nil {
			first = err
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNoLibrary, oneLine(first.Error()))
}

// findRunning returns the library that the program has loaded and initialized.
func findRunning(path string) (*library, error) {
	paths := []string{path}
	if path == "" {
		paths = append(mappedLibraries(), noLauncher.fileNames()...)
	}
	noLoad := 0x4 // RTLD_NOLOAD
	if runtime.GOOS == "darwin" {
		noLoad = 0x10
	}
	found := false
	for _, p := range paths {
		handle, err := purego.Dlopen(p, purego.RTLD_LAZY|noLoad)
		if err != nil {
			continue
		}
		// The program's own reference keeps the library loaded, and it may want to unload it.
		_ = purego.Dlclose(handle)
		if lib, err := bind(handle, p); err == nil {
			if found = true; lib.running() {
				return lib, nil
			}
		}
	}
	// The global scope is for a library that is linked in statically. It comes last
	// because what is found there can never be unloaded.
	if !found {
		if lib, err := bind(purego.RTLD_DEFAULT, "the program"); err == nil && lib.running() {
			return lib, nil
		}
	}
	return nil, errors.New("no MPI library is running in this process; call MPI_Init_thread before handing over a communicator, and MPI_Finalize only afterwards")
}

// mappedLibraries lists the files of this process that are named like MPI libraries.
func mappedLibraries() (paths []string) {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the usual names must do
	for line := range strings.Lines(string(maps)) {
		if i := strings.IndexByte(line, '/'); i >= 0 && strings.HasPrefix(filepath.Base(line), "libmpi") {
			paths = append(paths, strings.TrimSpace(line[i:]))
		}
	}
	return slices.Compact(paths)
}
