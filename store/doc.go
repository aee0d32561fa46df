// Package store loads arrays from files and saves them, with every rank moving
// its own share. It knows NumPy's .npy format: versions 1 to 3, either byte
// order, C or Fortran order, and every dtype.
//
// [Load], [Save] and [Stat] are collective, and wait. All ranks must pass the
// same path, and see the same file there. An error on any rank is returned on
// all of them, and the job can go on.
//
// # Large requests
//
// Where each shard lies in the file in one run, or in runs of at least 256 KiB,
// the ranks read or write their shards directly. Otherwise, as when short rows
// are split, they go through the file in rounds: each moves one run of up to
// 16 MiB, and redistribution takes the elements to or from their shards. That
// needs 32 MiB a rank beyond the array, and the buffers of redistribution.
// Reads use all of a rank's threads. Replicas are written once.
//
// # Whole files or none
//
// Save writes a hidden temporary file beside its target. Once every rank has
// written and synced its share, that takes the target's name. So a failure, a
// full disk or a cancelled job leaves an older file as it was, and only a
// process that is killed outright can leave the temporary file behind.
package store
