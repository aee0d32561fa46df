package cores

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

// machineName is the same in all containers on one kernel, whatever their host names.
func machineName() string {
	if id, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		return string(id)
	}
	name, _ := os.Hostname() // without one, all ranks count as sharing, which is only slow
	return name
}

func mask() []byte {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return []byte{0xff}
	}
	bits := make([]byte, 1024/8) // the size of a CPUSet
	for core := range 8 * len(bits) {
		if set.IsSet(core) {
			bits[core/8] |= 1 << (core % 8)
		}
	}
	return bytes.TrimRight(bits, "\x00")
}
