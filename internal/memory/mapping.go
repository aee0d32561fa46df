package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A mapping is address space that starts on a huge page.
type mapping struct {
	mem   []byte
	whole []byte // as the system mapped it, with the slack for alignment
}

// mapAligned maps n bytes of private memory, of which no page is resident.
func mapAligned(n, protection int) (mapping, error) {
	whole, err := unix.Mmap(-1, 0, n+hugePage, protection, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return mapping{}, fmt.Errorf("mmap: %w", err)
	}
	skip := int(-address(whole) % hugePage)
	return mapping{mem: whole[skip:][:n:n], whole: whole}, nil
}

func mapPrivate(n int) (mapping, error) {
	m, err := mapAligned(n, unix.PROT_READ|unix.PROT_WRITE)
	if err == nil {
		adviseHuge(m.mem, true)
	}
	return m, err
}

func (m mapping) unmap() { _ = unix.Munmap(m.whole) } // fails only for what was never mapped

// address returns where mem starts. Sound because it never becomes a pointer again.
func address(mem []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(mem))) }
