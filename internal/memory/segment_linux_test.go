package memory

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fileBytes returns how much memory the system has given to s.
func fileBytes(t *testing.T, s *Segment) int {
	t.Helper()
	var st unix.Stat_t
	if err := unix.Fstat(s.file.fd, &st); err != nil {
		t.Fatal(err)
	}
	return int(st.Blocks) * 512
}

// resident returns how much memory the system has given to b, which is alone in its pool.
func resident(t *testing.T, b *Buffer) int {
	t.Helper()
	if s := b.block.place.arena.segment; s != nil {
		return fileBytes(t, s)
	}
	mem := b.block.mem
	pages := make([]byte, len(mem)/pageSize)
	// Sound because pages has a byte for each page of mem.
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, address(mem), uintptr(len(mem)), uintptr(unsafe.Pointer(&pages[0]))); errno != 0 {
		t.Fatal(errno)
	}
	return bytes.Count(pages, []byte{1}) * pageSize
}

func TestPeerSeesPooledMemory(t *testing.T) {
	own := segment(t, 0)
	peer, err := OpenSegment(own.Handle())
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	p := NewPool(own, 0)
	for _, n := range []int{5000, 3 * mib} {
		b := bound(t, p, n)
		offset, ok := own.Offset(b.Bytes())
		if !ok {
			t.Fatalf("%d bytes are not in the segment", n)
		}
		stamp(peer.Bytes()[offset:][:n], 7)
		if !stamped(b.Bytes(), 7) {
			t.Error("the peer's writes did not arrive")
		}
		b.Release()
	}
	if got := fileBytes(t, own); got != footprint(p) {
		t.Errorf("the file has %d bytes, and the pool counts %d", got, footprint(p))
	}
	if p.Trim(); fileBytes(t, own) != 0 {
		t.Errorf("the file has %d bytes after Trim", fileBytes(t, own))
	}
	if _, ok := own.Offset(peer.Bytes()[:8]); ok {
		t.Error("foreign memory has an offset")
	}
}

func TestOpenRefusesOtherFiles(t *testing.T) {
	wrongToken := segment(t, 0).Handle()
	wrongFile := wrongToken
	wrongToken.Token[0]++
	wrongFile.FD = int32(os.Stdout.Fd())
	for _, h := range []Handle{wrongToken, wrongFile, {}} {
		if _, err := OpenSegment(h); err == nil {
			t.Errorf("opened %+v", h)
		}
	}
}

func TestScarceSegmentFallsBack(t *testing.T) {
	s := segment(t, 8*mib)
	p := NewPool(s, 0)
	isShared := func(b *Buffer) bool {
		stamp(b.Bytes(), 1)
		_, ok := s.Offset(b.Bytes())
		return ok
	}
	first, second := bound(t, p, 6*mib), bound(t, p, 6*mib)
	if !isShared(first) || isShared(second) {
		t.Error("only the first buffer should be shared")
	}
	first.Release()
	second.Release()
	if !isShared(bound(t, p, 8*mib)) || fileBytes(t, s) != 8*mib {
		t.Errorf("the segment was not reused: it has %d bytes", fileBytes(t, s))
	}
}

func TestRefusedPagesFallBack(t *testing.T) {
	s := segment(t, 0)
	fd := s.file.fd
	s.file.fd = -1 // so that fallocate fails
	defer func() { s.file.fd = fd }()
	p := NewPool(s, 0)
	b := bound(t, p, 4*mib)
	if _, ok := s.Offset(b.Bytes()); ok || footprint(p) != 4*mib {
		t.Errorf("shared: %v, %+v", ok, p.Stats())
	}
}

// BenchmarkFirstTouch measures fresh memory: bound, then written once by its owner or by a peer.
func BenchmarkFirstTouch(b *testing.B) {
	const n = 128 * mib
	for _, kind := range []string{"private", "shared", "peer"} {
		b.Run(kind, func(b *testing.B) {
			var own, peer *Segment
			if kind != "private" {
				own = segment(b, 0)
			}
			p := NewPool(own, 0)
			b.SetBytes(n)
			for b.Loop() {
				buf := bound(b, p, n)
				mem := buf.Bytes()
				if kind == "peer" {
					if peer == nil {
						var err error
						if peer, err = OpenSegment(own.Handle()); err != nil {
							b.Fatal(err)
						}
					}
					offset, _ := own.Offset(mem)
					mem = peer.Bytes()[offset:][:n]
				}
				stamp(mem, 1)
				b.StopTimer()
				b.ReportMetric(float64(hugeMapped(b, mem))/n, "huge")
				buf.Release()
				p.Trim()
				b.StartTimer()
			}
		})
	}
}

// hugeMapped returns how many bytes of the mapping that starts at mem are on huge pages.
func hugeMapped(b *testing.B, mem []byte) (n int) {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		b.Fatal(err)
	}
	_, entry, _ := bytes.Cut(maps, fmt.Appendf(nil, "%x-", address(mem)))
	for _, field := range []string{"AnonHugePages:", "ShmemPmdMapped:"} {
		_, rest, _ := bytes.Cut(entry, []byte(field))
		var kib int
		if _, err := fmt.Sscan(string(rest), &kib); err != nil {
			b.Fatal(err)
		}
		n += kib << 10
	}
	return n
}
