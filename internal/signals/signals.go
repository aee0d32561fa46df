// Package signals keeps Go's signal handlers in place around C libraries that
// install their own, as UCX, MPICH, PoCL and LLVM do. Go needs its handlers
// for panics and for os/signal.
package signals

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// An action has room for the struct sigaction of any system. All begin with the handler.
type action [32]uintptr

// Handlers are the actions of some signals at one time.
type Handlers map[syscall.Signal]*action

// Save returns the present handlers of signals.
func Save(signals ...syscall.Signal) Handlers {
	saved := Handlers{}
	for _, s := range signals {
		if a := new(action); sigaction(s, nil, a) {
			saved[s] = a
		}
	}
	return saved
}

// Restore puts back the handlers that have changed, and returns how many had.
func (saved Handlers) Restore() (changed int) {
	for s, was := range saved {
		if now := new(action); sigaction(s, nil, now) && now[0] != was[0] {
			sigaction(s, was, nil)
			changed++
		}
	}
	return changed
}

// Guards that overlap share what the first saved, as a later one might save a library's handler.
var guards struct {
	sync.Mutex
	open  int
	saved Handlers
}

// Guard saves all handlers, and returns the function that restores them:
//
//	defer signals.Guard()()
func Guard() (restore func()) {
	guards.Lock()
	defer guards.Unlock()
	if guards.open++; guards.open == 1 {
		var all []syscall.Signal
		for s := syscall.Signal(1); s < 32; s++ {
			all = append(all, s)
		}
		guards.saved = Save(all...)
	}
	return func() {
		guards.Lock()
		defer guards.Unlock()
		guards.saved.Restore()
		guards.open--
	}
}

var sigactionAddress = sync.OnceValues(func() (uintptr, error) { return purego.Dlsym(purego.RTLD_DEFAULT, "sigaction") })

func sigaction(s syscall.Signal, set, get *action) bool {
	address, err := sigactionAddress()
	if err != nil {
		return false
	}
	// Sound because SyscallN keeps what is converted in its arguments alive and in place.
	r, _, _ := purego.SyscallN(address, uintptr(s), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)))
	return int32(r) == 0
}
