// Package clustertest makes a cluster on this machine: the login node, head, and the compute
// nodes n1 and n2. Each has its own host name, address and network namespace, and all
// share the machine's files. The accounts root and nobody reach the nodes with ssh.
//
// Each daemon runs in a pid namespace, which ends with a pipe from the test: nothing
// outlives the test, however that ends. Commands on the login node keep the machine's pids.
package clustertest

import (
	"bufio"
	"embed"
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

	st "slipway/e2e/internal/slipwaytest"
)

//go:embed *.sh
var scripts embed.FS

// Address is the login node's. It is reserved for documentation, and has no route out of the namespace.
const Address = "192.0.2.1"

// Network is a set of hosts, which belongs to one test.
type Network struct {
	// Variables are set for daemons and users alike.
	Variables []string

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
	probe := exec.Command("unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "true")
	if output, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

// New returns a cluster on which nothing runs yet. name says what it is for.
func New(t testing.TB, name string) *Network {
	t.Helper()
	st.Need(t, "unshare", "nsenter", "setpriv", "ip", "ssh", "/usr/sbin/sshd")
	if err := probeNamespaces(); err != nil {
		st.Missing(t, "%s needs namespaces of its own: %v", name, err)
	}
	dir, err := os.MkdirTemp(st.Scratch(), name)
	require.NoError(t, err)
	n := &Network{t: t, dir: dir, hosts: map[string]*process{}}
	t.Cleanup(n.showLogs)
	require.NoError(t, os.Chmod(st.Scratch(), 0o711))
	n.Mkdir(".", 0o755)
	n.Mkdir("tmp", 0o777|os.ModeSticky)
	// Open MPI names its temporary files by host and pid, which repeat between clusters.
	n.Variables = []string{"TMPDIR=" + n.Path("tmp")}
	n.WriteScripts(scripts)
	n.output(n.command([]string{"sh", "accounts.sh"}))
	hosts := fmt.Sprintf("127.0.0.1 localhost\n%s head\n%s n1\n%s n2\n", Address, Nodes["n1"], Nodes["n2"])
	n.Write("etc/hosts", 0o644, hosts)
	n.wrapUCX()
	n.hold()
	return n
}

// wrapUCX keeps MPICH from hanging between nodes, as ucx.sh explains.
func (n *Network) wrapUCX() {
	libraries, _ := filepath.Glob("/usr/lib/*/libucp.so.0")
	if len(libraries) == 0 {
		return
	}
	n.Mkdir("ucx", 0o755)
	wrapper := st.Build(n.t, "ucx-system", "sh", n.Path("ucx.sh"), libraries[0], "OUT")
	require.NoError(n.t, os.Symlink(wrapper, n.Path("ucx/system")))
}

// WriteScripts copies embedded scripts to Path.
func (n *Network) WriteScripts(scripts embed.FS) {
	files, err := scripts.ReadDir(".")
	require.NoError(n.t, err)
	for _, file := range files {
		text, err := scripts.ReadFile(file.Name())
		require.NoError(n.t, err)
		n.Write(file.Name(), 0o755, string(text))
	}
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
	cmd := exec.Command("unshare", "--net", "sh", n.Path("network.sh"), Address)
	cmd.Stdout, cmd.Stderr = sink, sink
	n.holder = n.start(cmd)
	require.NoError(n.t, sink.Close())
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(n.t, "ready\n", line)
}

// Boot runs a daemon in the foreground, at the login node's address, until the test ends.
func (n *Network) Boot(host string, daemon ...string) {
	n.boot(host, n.hostCommand(host, nil, nil, daemon), daemon)
}

// hostCommand takes further options of unshare, and a command that prepares the host and then runs its arguments.
func (n *Network) hostCommand(host string, namespaces, prepare, daemon []string) *exec.Cmd {
	return n.command(slices.Concat(
		[]string{"nsenter", "--net=" + n.Namespace()},
		[]string{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "--ipc"}, namespaces,
		[]string{"sh", n.Path("login.sh"), host, n.dir}, prepare,
		[]string{"sh", n.Path("host.sh")}, daemon,
	))
}

func (n *Network) boot(host string, cmd *exec.Cmd, daemon []string) {
	log, err := os.OpenFile(n.Path(host+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(n.t, err)
	defer log.Close()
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
