//go:build !linux

package opencl

// yieldThread does nothing here: the driver's threads get the core when the system takes it away.
func yieldThread() {}
