// Package collective holds the algorithms of the collective operations. Each
// runs within one [exchange.Call], on plain bytes, and is built from that call's messages.
//
// They work for any number of peers. Small data takes about log2(p) rounds,
// and of large data no peer sends or receives much more than it must. Which
// algorithm runs depends only on what the call's signature covers, so all peers choose alike.
//
// A reduced value has the same bits on all peers, because either one of them
// computes it and the others copy it, or all compute it from the same operands
// in the same order with the same code.
//
// Transfers may still be under way when a function returns. A caller that goes
// on to use the memory must call [exchange.Call.Flush] first.
package collective

// Sizes in bytes.
const (
	// directBytes is the size from which near peers reduce straight between their buffers.
	directBytes = 2 << 10
	// smallBytes is the most for which rounds cost more than moving data needlessly.
	smallBytes = 8 << 10
	// bruckBytes is the largest block of an all-to-all that is worth forwarding.
	bruckBytes = 256
	// segmentBytes is how much data is worked on at a time, which bounds scratch memory to a few times this.
	segmentBytes = 4 << 20
	// pieceBytes is the unit of a pipeline.
	pieceBytes = 256 << 10
)
