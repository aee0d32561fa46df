package mpitest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/strewn-go/strewn/internal/require"
)

// findIP starts scripts that call ip, which an ordinary user's PATH may lack.
const findIP = "PATH=$PATH:/usr/sbin:/sbin; "

// loopbackOnly returns the prefix that gives a command a network of its own, or
// nil where that is not permitted. Launchers listen on every interface they find.
var loopbackOnly = sync.OnceValue(func() []string {
	prefix := []string{"unshare", "--net"}
	if os.Geteuid() != 0 {
		prefix = append(prefix, "--map-root-user")
	}
	prefix = append(prefix, "sh", "-c", "("+findIP+`ip link set lo up) && exec "$@"`, "sh")
	if exec.Command(prefix[0], slices.Concat(prefix[1:], []string{"true"})...).Run() != nil {
		return nil
	}
	return prefix
})

// A network is a bridge in a namespace of its own, where the launcher runs, and the test hosts on it.
type network struct {
	hub   int      // a process in the bridge's namespace
	hosts []string // addresses
	agent string   // a script that stands in for ssh
}

const (
	subnet     = "10.77.0."
	hubAddress = subnet + "254"
)

// Across returns a launcher that deals ranks out to k new test hosts, rank r to
// host r mod k, and forces MPI onto TCP. A test host has a network namespace, a
// host name and a /dev/shm of its own, and lasts until the test ends. Its interface is eth0.
func (l Launcher) Across(t *testing.T, k int) Launcher {
	t.Helper()
	if IsRank() {
		return l
	}
	if os.Geteuid() != 0 || exec.Command("unshare", "--net", "--uts", "--ipc", "--mount", "sh", "-ec",
		findIP+"command -v nsenter; ip link add br0 type bridge; ip link add v0 type veth peer name v1").Run() != nil {
		require.Missing(t, "netns", "test hosts need root, network namespaces, ip, nsenter and unshare")
	}
	n := &network{agent: filepath.Join(shortTempDir(t), "agent")}
	n.hub = isolate(t, "hub")
	within(t, n.hub, "ip link add br0 type bridge; ip addr add "+hubAddress+"/24 dev br0; ip link set br0 up")
	script := "#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done\ncase $1 in\n"
	for i := 1; i <= k; i++ {
		pid, address := isolate(t, fmt.Sprintf("host%d", i)), subnet+strconv.Itoa(i)
		within(t, n.hub, fmt.Sprintf("ip link add v%d type veth peer name eth0 netns %d; ip link set v%[1]d master br0 up", i, pid))
		within(t, pid, "ip addr add "+address+"/24 dev eth0; ip link set eth0 up")
		n.hosts = append(n.hosts, address)
		script += fmt.Sprintf("%s) pid=%d;;\n", address, pid)
	}
	script += "*) exit 255;;\nesac\nshift\nexec nsenter --target $pid --net --uts --ipc --mount sh -c \"$*\"\n"
	if err := os.WriteFile(n.agent, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	l.network = n
	return l
}

// isolate starts a process that holds new namespaces until its input is closed,
// so that nothing is left behind even if the test binary is killed.
func isolate(t *testing.T, name string) (pid int) {
	t.Helper()
	cmd := exec.Command("unshare", "--net", "--uts", "--ipc", "--mount", "sh", "-ec", findIP+
		"echo "+name+" >/proc/sys/kernel/hostname; mount -t tmpfs tmpfs /dev/shm; ip link set lo up; echo ready; exec cat")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		_ = cmd.Wait() // a failure to start is reported below
	})
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatalf("making the test host %s: %v", name, err)
	}
	return cmd.Process.Pid
}

func enter(pid int) []string {
	return []string{"nsenter", "--target", strconv.Itoa(pid), "--net", "--uts"}
}

func within(t *testing.T, pid int, script string) {
	t.Helper()
	args := append(enter(pid), "sh", "-ec", findIP+script)
	if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// launch adds to a launcher's arguments and environment what it needs to start ranks on the test hosts.
func (n *network) launch(l Launcher, ranks int, args, env []string) (_, _ []string) {
	args = append(enter(n.hub), args...)
	if !l.OpenMPI() {
		return append(args, "-launcher", "rsh", "-launcher-exec", n.agent, "-localhost", hubAddress, "-hosts", strings.Join(n.hosts, ",")),
			append(env, "UCX_TLS=self,tcp", "UCX_NET_DEVICES=eth0", "FI_PROVIDER=tcp", "FI_TCP_IFACE=eth0")
	}
	slots := fmt.Sprintf(":%d", ranks)
	return append(args, "--host", strings.Join(n.hosts, slots+",")+slots, "--map-by", "node"),
		append(env, "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=eth0",
			"OMPI_MCA_plm_rsh_agent="+n.agent, "OMPI_MCA_plm_rsh_no_tree_spawn=1", // version 4
			"PRTE_MCA_plm_ssh_agent="+n.agent, "PRTE_MCA_plm_ssh_no_tree_spawn=1") // version 5
}
