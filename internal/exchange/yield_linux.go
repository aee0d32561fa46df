package exchange

import "golang.org/x/sys/unix"

// yieldThread lets another process have the core.
func yieldThread() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
