package hosttest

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

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// Namespace returns the path of the network namespace, for nsenter --net.
func (n *Network) Namespace() string { return fmt.Sprintf("/proc/%d/ns/net", n.holder.pid) }

// Env returns the variables that a user of the cluster needs.
func (n *Network) Env() []string { return slices.Clone(n.Variables) }

// A service that waits for a job would outlive a test that is killed, and keep the namespace.
func (n *Network) prefix() []string {
	return slices.Concat([]string{"nsenter", "--net=" + n.Namespace()}, n.Login, []string{"setpriv", "--pdeathsig=KILL"})
}

// Home returns a new home on the login node for root, who is the scheduler's operator.
func (n *Network) Home(t testing.TB) *st.Home {
	t.Helper()
	home := st.NewHome(t)
	home.Prefix, home.Env = n.prefix(), n.Env()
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
	return n.command(slices.Concat(n.Login, []string{program}, args)...)
}

// command takes further options of nsenter, and then what it is to run.
func (n *Network) command(words ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--net=" + n.Namespace()}, words...)...)
	cmd.Dir, cmd.Env = n.dir, append(os.Environ(), n.Env()...)
	return cmd
}

// Run runs a command on the login node, which must succeed, and returns its trimmed output.
func (n *Network) Run(program string, args ...string) string {
	n.t.Helper()
	var stderr strings.Builder
	cmd := n.Command(program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(n.t, err, "%s %v: %s", program, args, &stderr)
	return strings.TrimSpace(string(output))
}
