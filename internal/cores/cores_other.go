//go:build !linux

package cores

import "os"

func machineName() string {
	name, _ := os.Hostname() // without one, all ranks count as sharing, which is only slow
	return name
}

// mask is the same for all processes, since they are not bound to cores here.
func mask() []byte { return []byte{0xff} }
