package memory

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func (h Handle) fileName() string { return fmt.Sprintf("strewn-%x", h.Token) }

func createFile(h Handle) (int, error) {
	fd, err := unix.MemfdCreate(h.fileName(), unix.MFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	if err := unix.Ftruncate(fd, h.Size); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

// openFile checks the token before it opens anything, since the numbers may
// name a stranger's file, and again afterwards, since they may have been reused.
func openFile(h Handle) (int, error) {
	link := fmt.Sprintf("/proc/%d/fd/%d", h.PID, h.FD)
	if err := h.verify(link); err != nil {
		return 0, err
	}
	fd, err := unix.Open(link, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := h.verify(fmt.Sprintf("/proc/self/fd/%d", fd)); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

func (h Handle) verify(link string) error {
	target, err := os.Readlink(link)
	if err == nil && target != "/memfd:"+h.fileName()+" (deleted)" {
		return errors.New("it belongs to another host or PID namespace")
	}
	return err
}

func mapFile(fd, size int) (mapping, error) {
	m, err := mapAligned(size, unix.PROT_NONE)
	if err != nil {
		return mapping{}, err
	}
	// Sound because the fixed mapping replaces only the space that was just reserved.
	start := unsafe.Pointer(unsafe.SliceData(m.mem))
	if _, err := unix.MmapPtr(fd, 0, start, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		m.unmap()
		return mapping{}, err
	}
	adviseHuge(m.mem, true)
	_ = unix.Madvise(m.mem, unix.MADV_DONTDUMP) // a core dump would fill in every hole
	return m, nil
}

// allocate puts pages behind n bytes, so that touching them cannot raise SIGBUS.
func (s *Segment) allocate(offset, n int, huge bool) error {
	if huge {
		s.collapse(roundUp(offset, hugePage), (offset+n)&^(hugePage-1))
	}
	return s.fallocate(0, offset, n)
}

// collapse tries to fill a hole with huge pages, which shared files are mostly
// denied otherwise. The kernel wants one small page in each to start from; with
// no more than that, it has next to nothing to copy.
func (s *Segment) collapse(lo, hi int) {
	for ; lo < hi; lo += hugePage {
		if s.fallocate(0, lo, pageSize) != nil {
			return
		}
		// EAGAIN is a passing hitch. Anything else would only recur.
		if err := unix.Madvise(s.mem[lo:lo+hugePage], unix.MADV_COLLAPSE); err != nil && err != unix.EAGAIN {
			return
		}
	}
}

// punch frees the pages of n bytes, for every process. A refusal leaves them usable.
func (s *Segment) punch(offset, n int) {
	_ = s.fallocate(unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, n)
}

// fallocate goes in steps, because on older kernels a signal undoes the whole call.
func (s *Segment) fallocate(mode uint32, offset, n int) error {
	defer runtime.KeepAlive(s) // its cleanup closes the file
	for end := offset + n; offset < end; {
		next := min(end, roundUp(offset+1, hugePage))
		switch err := unix.Fallocate(s.file.fd, mode, int64(offset), int64(next-offset)); err {
		case nil:
			offset = next
		case unix.EINTR:
		default:
			return fmt.Errorf("fallocate: %w", err)
		}
	}
	return nil
}
