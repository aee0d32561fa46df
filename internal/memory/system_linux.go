package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// adviseHuge asks for huge pages, or for none. A refusal costs only speed.
func adviseHuge(mem []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(mem, advice)
}

// purgePrivate frees the pages of mem. A refusal, as for locked pages, leaves them usable.
func purgePrivate(mem []byte) { _ = unix.Madvise(mem, unix.MADV_DONTNEED) }

// capacity returns the bytes of memory that the process may use.
var capacity = sync.OnceValue(func() int {
	limit := cgroupLimit(os.DirFS("/"))
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		limit = min(limit, int(info.Totalram)*int(info.Unit))
	}
	return limit
})

// cgroupLimit returns the lowest memory limit of the process's control groups and their ancestors.
func cgroupLimit(root fs.FS) int {
	limit := math.MaxInt
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // no file, no limit
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(fields[1], "memory") { // version 1
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if n, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
