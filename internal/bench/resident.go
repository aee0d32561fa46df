package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/strewn-go/strewn/internal/team"
)

// megabytes returns one rank's share of a size in /proc/self/status, or zero where there is no such file.
func (r *Run) megabytes(field string) float64 {
	status, _ := os.ReadFile("/proc/self/status")
	var kibibytes float64
	if _, rest, found := strings.Cut(string(status), field+":"); found {
		fmt.Sscan(rest, &kibibytes)
	}
	return kibibytes * 1024 / 1e6 * float64(r.Processes) / float64(r.Job.Size())
}

// restartPeak gives back all memory that is not in use, and lowers the process's high-water mark to what is left.
func (r *Run) restartPeak() error {
	if err := r.barrier(); err != nil {
		return err
	}
	(*team.Team)(r.Job.World()).Scheduler().Pool().Trim()
	debug.FreeOSMemory()
	if err := r.barrier(); err != nil {
		return err
	}
	os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // where that fails, the peak is only too high
	return r.barrier()
}
