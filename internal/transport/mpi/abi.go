package mpi

import (
	"encoding/binary"

	"github.com/ebitengine/purego"
)

// A handle is a C handle of any kind: a pointer, or in MPICH's ABI an int. Every
// supported processor is little-endian, so C can store either in a zeroed handle.
type handle = uintptr

// An abi holds the constants and layouts in which the libraries differ.
type abi struct {
	commWorld, commSelf, commNull handle
	byteType, errorsReturn        handle

	anySource, anyTag int32
	threadSerialized  int32
	errInStatus       int32

	handleSize                          int
	statusSize                          int
	sourceOffset, tagOffset, codeOffset int // of MPI_SOURCE, MPI_TAG and MPI_ERROR in a status
}

// Room for the longest texts of any ABI.
const (
	maxVersionText = 8192
	maxErrorText   = 512
)

// mpichABI is shared by Intel MPI, Cray MPICH and MVAPICH.
var mpichABI = abi{
	commWorld: 0x44000000, commSelf: 0x44000001, commNull: 0x04000000,
	byteType: 0x4c00010d, errorsReturn: 0x54000001,
	anySource: -2, anyTag: -1, threadSerialized: 2, errInStatus: 17,
	handleSize: 4, statusSize: 20, sourceOffset: 8, tagOffset: 12, codeOffset: 16,
}

// standardABI is that of MPI 5.
var standardABI = abi{
	commWorld: 0x101, commSelf: 0x102, commNull: 0x100,
	byteType: 0x247, errorsReturn: 0x143,
	anySource: -1, anyTag: -2, threadSerialized: 2048, errInStatus: 19,
	handleSize: 8, statusSize: 32, sourceOffset: 0, tagOffset: 4, codeOffset: 8,
}

// openMPIABI fails for other libraries: Open MPI's predefined handles are the addresses of its symbols.
func openMPIABI(lib uintptr) (abi, error) {
	var failure error
	symbol := func(name string) handle {
		name = "ompi_mpi_" + name
		addr, err := purego.Dlsym(lib, name)
		if err != nil {
			failure = err
		} else if copied, err := purego.Dlsym(purego.RTLD_DEFAULT, name); err == nil {
			return copied // a program that is linked with the library may have its own, which then counts
		}
		return addr
	}
	a := abi{
		commWorld: symbol("comm_world"), commSelf: symbol("comm_self"), commNull: symbol("comm_null"),
		byteType: symbol("byte"), errorsReturn: symbol("errors_return"),
		anySource: -1, anyTag: -1, threadSerialized: 2, errInStatus: 18,
		handleSize: 8, statusSize: 24, sourceOffset: 0, tagOffset: 4, codeOffset: 8,
	}
	return a, failure
}

func detectABI(lib uintptr) abi {
	if abiVersion(lib) > 0 {
		return standardABI
	}
	if a, err := openMPIABI(lib); err == nil {
		return a
	}
	return mpichABI
}

// appendHandle adds h to a C array of handles.
func (a *abi) appendHandle(array []byte, h handle) []byte {
	if a.handleSize == 4 {
		return binary.LittleEndian.AppendUint32(array, uint32(h))
	}
	return binary.LittleEndian.AppendUint64(array, uint64(h))
}

// A status is the bytes of an MPI_Status.
type status []byte

func (s status) field(offset int) int { return int(int32(binary.LittleEndian.Uint32(s[offset:]))) }
