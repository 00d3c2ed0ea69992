// Package slurmtest runs a real Slurm of two nodes, n1 and n2, with four cores
// each, two make-believe GPUs on n2, and no accounting. Its daemons bind every
// interface, so they get a network namespace. Each also gets a host name and a pid
// namespace, which ends with a pipe from the test: nothing outlives the test,
// however that ends.
package slurmtest

import (
	"bufio"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

var (
	//go:embed slurm.conf
	configuration string
	//go:embed network.sh
	networkScript string
	//go:embed host.sh
	hostScript string
)

// address is reserved for documentation, and has no route out of the namespace.
const address = "192.0.2.1"

// Cluster is a running Slurm, which belongs to one test.
type Cluster struct {
	t       testing.TB
	dir     string
	network *process
	hosts   map[string]*process
}

// process lives until its input is closed.
type process struct {
	pid   int
	input io.WriteCloser
	ended chan struct{}
}

func (c *Cluster) start(cmd *exec.Cmd) *process {
	c.t.Helper()
	input, err := cmd.StdinPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, cmd.Start())
	p := &process{pid: cmd.Process.Pid, input: input, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait()
	}()
	c.t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.input.Close()
	<-p.ended
}

var probeNamespaces = sync.OnceValue(func() error {
	if os.Geteuid() != 0 {
		return errors.New("the tests do not run as root")
	}
	if output, err := exec.Command("unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "true").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

// Options says how a cluster differs from the usual one.
type Options struct {
	// Settings are further lines of slurm.conf.
	Settings []string
	// SharedPIDs puts both nodes in one pid namespace, as MPICH and MVAPICH need to talk
	// between them: UCX takes the nodes for one machine, and looks for each peer in /proc.
	// Then neither FailNode nor a search for a node's processes can tell them apart.
	SharedPIDs bool
}

// Start returns a cluster whose nodes are idle, and to which any account may submit.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	st.Need(t, "slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "setpriv", "ip")
	if err := probeNamespaces(); err != nil {
		st.Missing(t, "Slurm needs namespaces of its own: %v", err)
	}
	dir, err := os.MkdirTemp(st.Scratch(), "slurm")
	require.NoError(t, err)
	c := &Cluster{t: t, dir: dir, hosts: map[string]*process{}}
	t.Cleanup(c.showLogs)
	c.configure(options.Settings)
	c.startNetwork()
	c.Boot("munge", "munged", "--foreground", "--force", "--origin="+address, "--socket="+c.path("munge.socket"), "--key-file="+c.path("munge.key"),
		"--pid-file="+c.path("munge.pid"), "--seed-file="+c.path("munge.seed"))
	c.until("munge", func() bool {
		_, err := os.Stat(c.path("munge.socket"))
		return err == nil
	})
	c.StartController()
	c.Boot("n1", "slurmd", "-D", "-N", "n1")
	isolation := ownPIDs
	if options.SharedPIDs {
		c.untilIdle("n1")
		isolation = []string{fmt.Sprintf("--pid=/proc/%d/ns/pid_for_children", c.hosts["n1"].pid), "unshare"}
	}
	c.boot("n2", isolation, "slurmd", "-D", "-N", "n2")
	c.untilIdle("n1,n2")
	return c
}

// configure sets every mode itself, so that other accounts get in whatever the umask.
func (c *Cluster) configure(settings []string) {
	for folder, mode := range map[string]os.FileMode{
		st.Scratch(): 0o711, c.dir: 0o755, c.path("n1"): 0o755, c.path("n2"): 0o755, c.path("tmp"): 0o777 | os.ModeSticky,
	} {
		require.NoError(c.t, os.MkdirAll(folder, mode))
		require.NoError(c.t, os.Chmod(folder, mode))
	}
	write := func(path string, mode os.FileMode, text string) {
		require.NoError(c.t, os.WriteFile(path, []byte(text), mode))
		require.NoError(c.t, os.Chmod(path, mode))
	}
	values := map[string]string{"dir": c.dir, "address": address}
	write(c.Conf(), 0o644, os.Expand(configuration, func(key string) string { return values[key] })+strings.Join(settings, "\n")+"\n")
	// Slurm counts a GPU only if it has a device file, and any will do.
	write(c.path("gres.conf"), 0o644, "NodeName=n2 Name=gpu Type=mock File=/dev/null,/dev/zero\n")
	write(c.path("hosts"), 0o644, "127.0.0.1 localhost\n"+address+" head n1 n2\n")
	write(c.path("munge.key"), 0o600, rand.Text()+rand.Text())
}

func (c *Cluster) untilIdle(nodes string) {
	c.until(nodes+" to be idle", func() bool {
		return c.Run("sinfo", "--noheader", "--partition=batch", "--nodes="+nodes, "--format=%t") == "idle"
	})
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) startNetwork() {
	output, sink, err := os.Pipe()
	require.NoError(c.t, err)
	defer output.Close()
	cmd := exec.Command("unshare", "--net", "--ipc", "sh", "-c", networkScript, "network.sh", address)
	cmd.Stdout, cmd.Stderr = sink, sink
	c.network = c.start(cmd)
	require.NoError(c.t, sink.Close())
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(c.t, "ready\n", line)
}

var ownPIDs = []string{"unshare", "--pid", "--fork", "--kill-child"}

// Boot adds a host that runs a daemon in the foreground, until the test ends.
func (c *Cluster) Boot(host string, daemon ...string) { c.boot(host, ownPIDs, daemon...) }

// isolation is the rest of nsenter's options, and the start of unshare's.
func (c *Cluster) boot(host string, isolation []string, daemon ...string) {
	log, err := os.OpenFile(c.path(host+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(c.t, err)
	defer log.Close()
	cmd := c.Command("nsenter", slices.Concat(
		[]string{fmt.Sprintf("--ipc=/proc/%d/ns/ipc", c.network.pid)}, isolation,
		[]string{"--uts", "--mount-proc", "sh", "-c", hostScript, "host.sh", host, c.path("hosts")}, daemon,
	)...)
	cmd.Stdout, cmd.Stderr = log, log
	c.hosts[host] = c.start(cmd)
}

// until is st.Until, but gives up at once if a daemon has died.
func (c *Cluster) until(what string, holds func() bool) {
	c.t.Helper()
	st.Until(c.t, what, func() bool {
		for host, p := range c.hosts {
			select {
			case <-p.ended:
				c.t.Fatalf("the daemon on %s has ended", host)
			default:
			}
		}
		return holds()
	})
}

func (c *Cluster) showLogs() {
	if !c.t.Failed() {
		return
	}
	logs, _ := filepath.Glob(c.path("*.log"))
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		c.t.Logf("the end of %s:\n%s", filepath.Base(log), text[max(len(text)-2000, 0):])
	}
}

// StartController starts slurmctld, with the state that it last saved.
func (c *Cluster) StartController() {
	c.t.Helper()
	c.Boot("head", "slurmctld", "-D")
	c.until("the controller", func() bool {
		output, _ := c.Command("scontrol", "ping").Output()
		return strings.Contains(string(output), "is UP")
	})
}

// StopController shuts slurmctld down. Jobs run on.
func (c *Cluster) StopController() {
	c.t.Helper()
	_, err := io.WriteString(c.hosts["head"].input, "stop\n")
	require.NoError(c.t, err)
	<-c.hosts["head"].ended
	delete(c.hosts, "head")
}

// FailNode kills all that runs on a node. It then tells the controller, which
// would take minutes to notice.
func (c *Cluster) FailNode(node string) {
	c.t.Helper()
	c.hosts[node].kill()
	delete(c.hosts, node)
	c.Run("scontrol", "update", "NodeName="+node, "State=DOWN", "Reason=power cut")
}

// Processes returns the command lines of all that runs on a node, but for its daemon.
func (c *Cluster) Processes(node string) (lines []string) {
	namespace, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid_for_children", c.hosts[node].pid))
	require.NoError(c.t, err)
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if own, _ := os.Readlink(folder + "/ns/pid"); own != namespace {
			continue
		}
		// A zombie's is empty, and those of host.sh end with the daemon's.
		words, _ := os.ReadFile(folder + "/cmdline")
		if line := strings.ReplaceAll(string(words), "\x00", " "); line != "" && !strings.HasSuffix(line, "slurmd -D -N "+node+" ") {
			lines = append(lines, line)
		}
	}
	return lines
}
