// Package child runs the strewn command again, for what takes a fresh process:
// a first lookup, a second job under MPI, or a test that may crash or hang.
package child

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/strewn-go/strewn/internal/transport/mpi"
)

// graceTime is how long a process has to end by itself once it is told to.
const graceTime = 3 * time.Second

// A Process is a run of this program. It is no part of its parent's job, and
// has that one's settings but for the ranks, the device and the trace.
type Process struct {
	Args     []string
	Env      []string // further variables, as NAME=VALUE
	Launcher []string // the command that starts it, if any
}

// Run returns what the process printed. Its error is one line.
func (p Process) Run(ctx context.Context) (output []byte, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find this program, to run it again: %w", err)
	}
	argv := slices.Concat(p.Launcher, []string{self}, p.Args)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = append(slices.DeleteFunc(os.Environ(), isParents), p.Env...), &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // which a launcher passes on
	cmd.WaitDelay = graceTime
	if output, err = cmd.Output(); err != nil {
		err = cmp.Or(context.Cause(ctx), complaint(filepath.Base(self), stderr.String(), err))
	}
	return output, err
}

// Ask runs the process, and decodes the first line of JSON that it prints. Drivers and launchers may print others.
func (p Process) Ask(ctx context.Context, answer any) error {
	output, err := p.Run(ctx)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(output) {
		if bytes.HasPrefix(line, []byte("{")) {
			return json.Unmarshal(line, answer)
		}
	}
	return errors.New("the process ended without an answer")
}

func isParents(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(mpi.RankVariables, name) || name == "STREWN_RANKS" || name == "STREWN_DEVICE" || name == "STREWN_TRACE"
}

// complaint words why a process failed: in its own line if it printed one, and else by the first that has words.
func complaint(program, stderr string, exit error) error {
	first := ""
	for line := range strings.Lines(stderr) {
		if own, ok := strings.CutPrefix(line, program+": "); ok {
			return errors.New(strings.TrimSpace(own))
		}
		first = cmp.Or(first, strings.Trim(line, "-=* \t\r\n"))
	}
	if first == "" {
		return exit
	}
	return fmt.Errorf("%w: %.300s", exit, first)
}
