package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Nodes holds the addresses of the compute nodes.
var Nodes = map[string]string{"n1": "192.0.2.11", "n2": "192.0.2.12"}

// StartNodes returns a cluster without a scheduler: n1 and n2 run only sshd.
func StartNodes(t testing.TB) *Network {
	t.Helper()
	n := New(t, "nodes")
	for node := range Nodes {
		n.BootNode(node, "sleep", "infinity")
	}
	return n
}

// BootNode is Boot for one of Nodes, which also gets its own address and an sshd.
func (n *Network) BootNode(node string, daemon ...string) {
	n.t.Helper()
	loginNetwork, err := os.Open(n.Namespace())
	require.NoError(n.t, err)
	defer loginNetwork.Close()

	cmd := n.hostCommand(node, []string{"--net"}, []string{"sh", n.Path("node.sh"), n.dir, Nodes[node]}, daemon)
	cmd.ExtraFiles = []*os.File{loginNetwork}
	n.boot(node, cmd, daemon)
	n.Until("sshd on "+node, func() bool {
		_, err := os.Stat(n.Path(node + "-sshd.pid"))
		return err == nil
	})
}

// enter returns the options with which nsenter runs a command on a host.
func (n *Network) enter(host string) []string {
	return []string{
		fmt.Sprint("--target=", n.hosts[host].pid), "--net", "--uts", "--ipc", "--mount", "--pid=" + n.pids(host),
	}
}

func (n *Network) pids(host string) string {
	return fmt.Sprintf("/proc/%d/ns/pid_for_children", n.hosts[host].pid)
}

// RunOn is Run on a node, in the folder /. It does not go through sshd.
func (n *Network) RunOn(node, program string, args ...string) string {
	n.t.Helper()
	return n.output(n.command(slices.Concat([]string{"nsenter"}, n.enter(node), []string{program}, args)))
}

// HomeOn is Home on a node. Unlike the login node, a node has an sshd, which a launcher needs to reach localhost.
func (n *Network) HomeOn(t testing.TB, node string) *st.Home {
	t.Helper()
	home := n.Home(t)
	home.Prefix = slices.Concat([]string{"nsenter"}, n.enter(node), []string{"env", "-C", home.Dir})
	return home
}

// Processes returns the command lines of all that runs on a node, but for its daemon and the sshd that listens.
func (n *Network) Processes(node string) (lines []string) {
	namespace, err := os.Readlink(n.pids(node))
	require.NoError(n.t, err)
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if own, _ := os.Readlink(folder + "/ns/pid"); own != namespace {
			continue
		}
		words, _ := os.ReadFile(folder + "/cmdline")
		line := strings.ReplaceAll(string(words), "\x00", " ")
		// A zombie's line is empty, and those of host.sh end with the daemon's.
		if line == "" || strings.HasSuffix(line, n.hosts[node].daemon+" ") || strings.Contains(line, "[listener]") {
			continue
		}
		lines = append(lines, line)
	}
	return lines
}
