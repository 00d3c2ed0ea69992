// Package hosttest makes the hosts of a real scheduler on this machine. Their daemons
// bind every interface, so they get a network namespace. Each also gets a host name and
// a pid namespace, which ends with a pipe from the test: nothing outlives the test,
// however that ends.
package hosttest

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

var (
	//go:embed network.sh
	networkScript string
	//go:embed host.sh
	hostScript string
)

// Address is the network's own. It is reserved for documentation, and has no route out of the namespace.
const Address = "192.0.2.1"

// Network is a set of hosts, which belongs to one test.
type Network struct {
	// Variables are set for daemons and users alike.
	Variables []string
	// Login goes before each command on the login node.
	Login []string

	t      testing.TB
	dir    string
	holder *process
	hosts  map[string]*process
}

// process lives until its input is closed.
type process struct {
	pid    int
	input  io.WriteCloser
	ended  chan struct{}
	daemon string
}

func (n *Network) start(cmd *exec.Cmd) *process {
	n.t.Helper()
	input, err := cmd.StdinPipe()
	require.NoError(n.t, err)
	require.NoError(n.t, cmd.Start())
	p := &process{pid: cmd.Process.Pid, input: input, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait()
	}()
	n.t.Cleanup(p.kill)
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

// New returns a network without hosts. names holds lines for their /etc/hosts.
func New(t testing.TB, scheduler, names string) *Network {
	t.Helper()
	st.Need(t, "unshare", "nsenter", "setpriv", "ip")
	if err := probeNamespaces(); err != nil {
		st.Missing(t, "%s needs namespaces of its own: %v", scheduler, err)
	}
	dir, err := os.MkdirTemp(st.Scratch(), scheduler)
	require.NoError(t, err)
	n := &Network{t: t, dir: dir, hosts: map[string]*process{}}
	t.Cleanup(n.showLogs)
	require.NoError(t, os.Chmod(st.Scratch(), 0o711))
	n.Mkdir(".", 0o755)
	n.Mkdir("tmp", 0o777|os.ModeSticky)
	// Open MPI names its temporary files by host and pid, which repeat between clusters.
	// Over UCX's TCP, MPICH 4.0 now and then hangs, so the nodes share System V memory.
	n.Variables = []string{"TMPDIR=" + n.Path("tmp"), "UCX_TLS=sysv,self"}
	n.Write("hosts", 0o644, "127.0.0.1 localhost\n"+names+"\n")
	// Grid Engine starts a rank on another node through the user's shell, which the account nobody lacks.
	accounts, err := os.ReadFile("/etc/passwd")
	require.NoError(t, err)
	n.Write("passwd", 0o644, regexp.MustCompile(`(?m)^(nobody:.*:).*$`).ReplaceAllString(string(accounts), "${1}/bin/sh"))
	n.hold()
	return n
}

// Mkdir makes a folder at Path. Like Write it sets the mode itself, so that other accounts get in whatever the umask.
func (n *Network) Mkdir(name string, mode os.FileMode) {
	require.NoError(n.t, os.MkdirAll(n.Path(name), mode))
	require.NoError(n.t, os.Chmod(n.Path(name), mode))
}

// Write makes a file at Path.
func (n *Network) Write(name string, mode os.FileMode, text string) {
	require.NoError(n.t, os.WriteFile(n.Path(name), []byte(text), mode))
	require.NoError(n.t, os.Chmod(n.Path(name), mode))
}

// Path returns a path in the network's folder, which every account may enter.
func (n *Network) Path(name string) string { return filepath.Join(n.dir, name) }

func (n *Network) hold() {
	output, sink, err := os.Pipe()
	require.NoError(n.t, err)
	defer output.Close()
	cmd := exec.Command("unshare", "--net", "--ipc", "sh", "-c", networkScript, "network.sh", Address)
	cmd.Stdout, cmd.Stderr = sink, sink
	n.holder = n.start(cmd)
	require.NoError(n.t, sink.Close())
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(n.t, "ready\n", line)
}

var ownPIDs = []string{"unshare", "--pid", "--fork", "--kill-child"}

// Boot adds a host that runs a daemon in the foreground, until the test ends.
func (n *Network) Boot(host string, daemon ...string) { n.boot(host, ownPIDs, daemon...) }

// BootBeside is Boot for a host that shares the processes of another.
func (n *Network) BootBeside(other, host string, daemon ...string) {
	n.boot(host, []string{"--pid=" + n.pids(other), "unshare"}, daemon...)
}

func (n *Network) pids(host string) string {
	return fmt.Sprintf("/proc/%d/ns/pid_for_children", n.hosts[host].pid)
}

// isolation is the rest of nsenter's options, and the start of unshare's.
func (n *Network) boot(host string, isolation []string, daemon ...string) {
	log, err := os.OpenFile(n.Path(host+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(n.t, err)
	defer log.Close()
	cmd := n.command(slices.Concat(
		[]string{fmt.Sprintf("--ipc=/proc/%d/ns/ipc", n.holder.pid)}, isolation,
		[]string{"--uts", "--mount-proc", "sh", "-c", hostScript, "host.sh", host, n.dir}, daemon,
	)...)
	cmd.Stdout, cmd.Stderr = log, log
	n.hosts[host] = n.start(cmd)
	n.hosts[host].daemon = strings.Join(daemon, " ")
}

// Until is st.Until, but gives up at once if a daemon has died.
func (n *Network) Until(what string, holds func() bool) {
	n.t.Helper()
	st.Until(n.t, what, func() bool {
		for host, p := range n.hosts {
			select {
			case <-p.ended:
				n.t.Fatalf("the daemon on %s has ended", host)
			default:
			}
		}
		return holds()
	})
}

func (n *Network) showLogs() {
	if !n.t.Failed() {
		return
	}
	logs, _ := filepath.Glob(n.Path("*.log"))
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		n.t.Logf("the end of %s:\n%s", filepath.Base(log), text[max(len(text)-2000, 0):])
	}
}

// Stop asks a host's daemon to end, and waits for that.
func (n *Network) Stop(host string) {
	n.t.Helper()
	_, err := io.WriteString(n.hosts[host].input, "stop\n")
	require.NoError(n.t, err)
	<-n.hosts[host].ended
	delete(n.hosts, host)
}

// Kill ends all that runs on a host at once.
func (n *Network) Kill(host string) {
	n.hosts[host].kill()
	delete(n.hosts, host)
}

// Processes returns the command lines of all that runs on a node, but for its daemon.
func (n *Network) Processes(node string) (lines []string) {
	namespace, err := os.Readlink(n.pids(node))
	require.NoError(n.t, err)
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if own, _ := os.Readlink(folder + "/ns/pid"); own != namespace {
			continue
		}
		// A zombie's is empty, and those of host.sh end with the daemon's.
		words, _ := os.ReadFile(folder + "/cmdline")
		if line := strings.ReplaceAll(string(words), "\x00", " "); line != "" && !strings.HasSuffix(line, n.hosts[node].daemon+" ") {
			lines = append(lines, line)
		}
	}
	return lines
}
