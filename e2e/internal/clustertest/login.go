package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Namespace returns the path of the login node's network namespace, for nsenter --net.
func (n *Network) Namespace() string { return fmt.Sprintf("/proc/%d/ns/net", n.holder.pid) }

// Env returns the variables that a user of the cluster needs.
func (n *Network) Env() []string { return slices.Clone(n.Variables) }

// Login returns the words that go before a command to run it on the login node.
func (n *Network) Login() []string {
	return []string{
		"nsenter",
		"--net=" + n.Namespace(),
		"unshare",
		"--uts",
		"--mount",
		"sh",
		n.Path("login.sh"),
		"head",
		n.dir,
	}
}

// Home returns a new home on the login node for root, who is the scheduler's operator.
func (n *Network) Home(t testing.TB) *st.Home {
	t.Helper()
	home := st.NewHome(t)
	// A service that waits for a job would outlive a test that is killed, and keep the namespace.
	home.Prefix = append(n.Login(), "setpriv", "--pdeathsig=KILL")
	// The profile in the machine's own home may take locks, which a node that is killed would leave behind.
	home.Env = append(n.Env(), "HOME="+n.Path("home/root"))
	return home
}

// HomeOf is Home for another account of this machine.
func (n *Network) HomeOf(t testing.TB, name string) *st.Home {
	t.Helper()
	account, err := user.Lookup(name)
	require.NoError(t, err)
	home := n.Home(t)
	root := filepath.Dir(home.Dir)
	n.Run("chown", "-R", account.Uid+":"+account.Gid, root)
	home.Prefix = append(home.Prefix, "--reuid="+account.Uid, "--regid="+account.Gid, "--clear-groups")
	home.Env = append(home.Env, "HOME="+root, "USER="+name, "LOGNAME="+name)
	return home
}

// Command prepares a command of root's on the login node.
func (n *Network) Command(program string, args ...string) *exec.Cmd {
	return n.command(slices.Concat(n.Login(), []string{program}, args))
}

func (n *Network) command(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = n.dir, append(os.Environ(), n.Env()...)
	return cmd
}

// Run runs a command on the login node, which must succeed, and returns its trimmed output.
func (n *Network) Run(program string, args ...string) string {
	n.t.Helper()
	return n.output(n.Command(program, args...))
}

func (n *Network) output(cmd *exec.Cmd) string {
	n.t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(n.t, err, "%v: %s", cmd.Args, &stderr)
	return strings.TrimSpace(string(output))
}
