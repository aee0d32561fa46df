// Package layout says which rank holds which part of an array.
//
// A [Layout] is a shape and one [Box] of it for each rank. The boxes are the
// cells of a grid: together they cover the shape, and along any axis two of
// them span either the same indices or none in common. Several ranks may hold
// the same box, which makes them replicas, and any box may be empty. That is
// enough for a replicated array, for one or several split axes, for uneven
// shards, and for any slice or transposition of these.
//
// Layouts are immutable, and every rank knows the whole of one. The package is
// plain arithmetic: it does no I/O, and needs no job.
//
// Constructors return an error for bad input. Methods panic on an axis, rank
// or index that is out of range, as indexing a slice does.
package layout
