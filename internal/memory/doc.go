// Package memory pools the memory of arrays, outside the Go heap.
//
// Touching a fresh page costs several times more than copying it, so a [Pool]
// keeps what is released and hands it out again. A [Buffer] is made when work is
// queued and bound when that work starts. It goes back to the pool when its last
// reference is released or, failing that, when the pool finds it unreachable.
//
// Buffers come in three sizes. Up to 1 KiB they are Go memory. Up to 1 MiB they
// are blocks of a size class, carved from slabs of one huge page. Above that they
// are ranges of whole huge pages, which are split and coalesced in arenas.
//
// A pool may draw on a [Segment], which the other processes of the host can map.
package memory

import "os"

const (
	maxTiny  = 1 << 10
	maxSmall = 1 << 20
	hugePage = 2 << 20

	// maxMapping bounds one reservation of address space, so that a process can
	// map the segments of a few hundred others within its 128 TiB.
	maxMapping = 256 << 30
)

var pageSize = os.Getpagesize()

// roundUp rounds n up to a multiple of unit, which is a power of two.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }
