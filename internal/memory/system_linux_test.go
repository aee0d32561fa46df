package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for want, files := range map[int]map[string]string{
		math.MaxInt: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		1000: {
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/memory.max":      "1000\n",
			"sys/fs/cgroup/job/step/memory.max": "3000\n",
		},
		2000: {
			"proc/self/cgroup":                           "5:cpu:/a\n4:memory:/not/mounted\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "2000\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != want {
			t.Errorf("got %d, want %d from %v", got, want, files)
		}
	}
}
