package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/strewn-go/strewn/device"
	"github.com/strewn-go/strewn/internal/registry"
	"github.com/strewn-go/strewn/internal/team"
)

// sharers returns how many ranks share this process, and so its pools.
func (r *Run) sharers() float64 { return float64(r.Job.Size()) / float64(r.Processes) }

// megabytes returns one rank's share of a size in /proc/self/status.
func (r *Run) megabytes(field string) float64 { return processMegabytes(field) / r.sharers() }

// processMegabytes returns a size in /proc/self/status, or zero where there is no such file.
func processMegabytes(field string) float64 {
	status, _ := os.ReadFile("/proc/self/status")
	var kibibytes float64
	if _, rest, found := strings.Cut(string(status), field+":"); found {
		fmt.Sscan(rest, &kibibytes)
	}
	return kibibytes * 1024 / 1e6
}

// held returns one rank's megabytes on the job's device, now and at their peak.
// On the CPU that is all resident memory, and elsewhere what the pool counts.
func (r *Run) held() (now, peak float64) {
	if r.onCPU() {
		return r.megabytes("VmRSS"), r.megabytes("VmHWM")
	}
	stats := r.Job.Stats()
	return float64(stats.Memory) / 1e6 / r.sharers(), float64(stats.PeakMemory) / 1e6 / r.sharers()
}

// where qualifies a figure from held.
func (r *Run) where() string {
	if r.onCPU() {
		return ""
	}
	return " in the device's pool"
}

// makeRoom starts a case in which each rank holds so many buffers of a size.
// It refuses sizes that cannot fit before anything is allocated, as Go would crash on them.
func (r *Run) makeRoom(name string, bytes float64, buffers int) error {
	var err error
	for _, d := range []*device.Device{device.CPU(), r.Job.Device()} {
		info, total := d.Info(), bytes*float64(buffers)*r.sharers()
		if bytes > float64(info.MaxBuffer) {
			err = fmt.Errorf("%s needs buffers of %.6g MB, and %v allows %d MB; pass a smaller size", name, bytes/1e6, d, info.MaxBuffer/1e6)
		} else if total > float64(info.Memory) {
			err = fmt.Errorf("%s needs %.6g MB, and %v has %d MB; pass a smaller size", name, total/1e6, d, info.Memory/1e6)
		}
	}
	if err := r.Job.Agree(err); err != nil {
		return err
	}
	return r.restartPeak()
}

// restartPeak gives back all memory that is not in use, and lowers the high-water marks to what is left.
func (r *Run) restartPeak() error {
	if err := r.barrier(); err != nil {
		return err
	}
	host := (*team.Team)(r.Job.World()).Scheduler().Pool()
	pool := (*registry.Device)(r.Job.Device()).Pool(host)
	if host.Trim(); pool != host {
		pool.Trim()
	}
	debug.FreeOSMemory()
	if err := r.barrier(); err != nil {
		return err
	}
	if pool != host {
		pool.RestartPeak()
	}
	os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // where that fails, the peak is only too high
	return r.barrier()
}
