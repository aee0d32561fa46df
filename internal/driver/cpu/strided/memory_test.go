package strided

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// mapMemory returns fresh pages, which last until the test ends.
func mapMemory(t testing.TB, size int) []byte {
	t.Helper()
	mem, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unix.Munmap(mem) })
	return mem
}

// hugeMemory returns warm memory, on huge pages where the system grants them.
func hugeMemory(t testing.TB, size int) []byte {
	const madvHugePage = 14 // x/sys names it on Linux alone
	mem := mapMemory(t, ceilDiv(size+1, 2<<20)*(2<<20))
	if runtime.GOOS == "linux" {
		unix.Madvise(mem, madvHugePage)
	}
	for i := 0; i < size; i += 4096 {
		mem[i] = 1
	}
	return mem[:size]
}

// pens are regions between pages that fault when they are read or written.
type pens [][]byte

const penBytes = 4 << 20

// memory returns size bytes of the ith pen, against the page at its start or at its end.
func (p *pens) memory(t testing.TB, i, size int, atEnd bool) []byte {
	page := os.Getpagesize()
	for len(*p) <= i {
		mem := mapMemory(t, penBytes+2*page)
		for _, guard := range [][]byte{mem[:page], mem[page+penBytes:]} {
			if err := unix.Mprotect(guard, unix.PROT_NONE); err != nil {
				t.Fatal(err)
			}
		}
		*p = append(*p, mem[page:][:penBytes:penBytes])
	}
	if atEnd {
		return (*p)[i][penBytes-size:]
	}
	return (*p)[i][:size]
}
