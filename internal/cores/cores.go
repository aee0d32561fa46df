// Package cores tells which processes of a job run on the same cores.
package cores

import (
	"bytes"
	"crypto/sha256"
)

// machineBytes is the length of a machine's identity.
const machineBytes = 8

// Allowed describes where this process may run: its machine, and then a bit for each core.
func Allowed() []byte {
	machine := sha256.Sum256([]byte(machineName()))
	return append(machine[:machineBytes], mask()...)
}

// SameMachine reports whether two results of Allowed come from one machine.
func SameMachine(a, b []byte) bool { return bytes.Equal(a[:machineBytes], b[:machineBytes]) }

// Overlap reports whether two results of Allowed have a core in common.
func Overlap(a, b []byte) bool {
	if !SameMachine(a, b) {
		return false
	}
	for i := machineBytes; i < min(len(a), len(b)); i++ {
		if a[i]&b[i] != 0 {
			return true
		}
	}
	return false
}
