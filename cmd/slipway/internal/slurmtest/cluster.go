// Package slurmtest runs a real Slurm of two nodes, n1 and n2, with four cores
// each and no accounting. Its daemons bind every interface, so they get a network
// namespace. Each also gets a host name and a pid namespace, which ends with a
// pipe from the test: nothing outlives the test, however that ends.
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

// Start returns a cluster whose nodes are idle. settings are further lines of slurm.conf.
func Start(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	st.Need(t, "slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "ip")
	if err := probeNamespaces(); err != nil {
		st.Missing(t, "Slurm needs namespaces of its own: %v", err)
	}
	dir, err := os.MkdirTemp(st.Scratch(), "slurm")
	require.NoError(t, err)
	c := &Cluster{t: t, dir: dir, hosts: map[string]*process{}}
	t.Cleanup(c.showLogs)
	values := map[string]string{"dir": dir, "address": address}
	for name, text := range map[string]string{
		"slurm.conf": os.Expand(configuration, func(key string) string { return values[key] }) + strings.Join(settings, "\n") + "\n",
		"hosts":      "127.0.0.1 localhost\n" + address + " head n1 n2\n",
		"munge.key":  rand.Text() + rand.Text(),
	} {
		require.NoError(t, os.WriteFile(c.path(name), []byte(text), 0o600))
	}
	c.startNetwork()
	c.boot("munge", "munged", "--foreground", "--force", "--socket="+c.path("munge.socket"), "--key-file="+c.path("munge.key"),
		"--pid-file="+c.path("munge.pid"), "--seed-file="+c.path("munge.seed"))
	c.until("munge", func() bool {
		_, err := os.Stat(c.path("munge.socket"))
		return err == nil
	})
	c.StartController()
	for _, node := range []string{"n1", "n2"} {
		require.NoError(t, os.Mkdir(c.path(node), 0o700))
		c.boot(node, "slurmd", "-D", "-N", node)
	}
	c.until("idle nodes", func() bool { return c.Run("sinfo", "--noheader", "--partition=batch", "--format=%D %t") == "2 idle" })
	return c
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

func (c *Cluster) boot(host string, daemon ...string) {
	log, err := os.OpenFile(c.path(host+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(c.t, err)
	defer log.Close()
	cmd := c.Command("nsenter", append([]string{
		fmt.Sprintf("--ipc=/proc/%d/ns/ipc", c.network.pid),
		"unshare", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", hostScript, "host.sh", host, c.path("hosts"),
	}, daemon...)...)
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

func (c *Cluster) prefix() []string {
	return []string{"nsenter", fmt.Sprintf("--net=/proc/%d/ns/net", c.network.pid)}
}

// Open MPI names its temporary files by host and pid, which repeat between clusters.
// UCX takes the nodes for one machine, but System V memory is all that they share.
// Over its TCP, MPICH 4.0 now and then hangs.
func (c *Cluster) env() []string {
	return []string{"SLURM_CONF=" + c.path("slurm.conf"), "TMPDIR=" + c.dir, "UCX_TLS=sysv,self"}
}

// Home returns a new user on the login node.
func (c *Cluster) Home(t testing.TB) *st.Home {
	t.Helper()
	home := st.NewHome(t)
	home.Prefix, home.Env = c.prefix(), c.env()
	return home
}

// Command prepares a command on the login node.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	argv := slices.Concat(c.prefix(), []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env()...)
	return cmd
}

// Run runs a command on the login node, which must succeed, and returns its trimmed output.
func (c *Cluster) Run(program string, args ...string) string {
	c.t.Helper()
	var stderr strings.Builder
	cmd := c.Command(program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(c.t, err, "%s %v: %s", program, args, &stderr)
	return strings.TrimSpace(string(output))
}

// StartController starts slurmctld, with the state that it last saved.
func (c *Cluster) StartController() {
	c.t.Helper()
	c.boot("head", "slurmctld", "-D")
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
