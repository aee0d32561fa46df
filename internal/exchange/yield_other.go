//go:build !linux

package exchange

// yieldThread does nothing here: other processes get the core when the system takes it away.
func yieldThread() {}
