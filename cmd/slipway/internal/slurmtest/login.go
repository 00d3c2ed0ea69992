package slurmtest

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
func (c *Cluster) Namespace() string { return fmt.Sprintf("/proc/%d/ns/net", c.network.pid) }

// Conf returns the value of SLURM_CONF.
func (c *Cluster) Conf() string { return c.path("slurm.conf") }

// Env returns the variables that a user of the cluster needs.
//
// Open MPI names its temporary files by host and pid, which repeat between clusters.
// Over UCX's TCP, MPICH 4.0 now and then hangs, so the nodes share System V memory.
func (c *Cluster) Env() []string {
	return []string{"SLURM_CONF=" + c.Conf(), "TMPDIR=" + c.path("tmp"), "UCX_TLS=sysv,self"}
}

// A service that waits for a job would outlive a test that is killed, and keep the namespace.
func (c *Cluster) prefix() []string {
	return []string{"nsenter", "--net=" + c.Namespace(), "setpriv", "--pdeathsig=KILL"}
}

// Home returns a new home on the login node for root, who is Slurm's operator.
func (c *Cluster) Home(t testing.TB) *st.Home {
	t.Helper()
	home := st.NewHome(t)
	home.Prefix, home.Env = c.prefix(), c.Env()
	return home
}

// HomeOf is Home for another account of this machine.
func (c *Cluster) HomeOf(t testing.TB, name string) *st.Home {
	t.Helper()
	account, err := user.Lookup(name)
	require.NoError(t, err)
	home := c.Home(t)
	root := filepath.Dir(home.Dir)
	c.Run("chown", "-R", account.Uid+":"+account.Gid, root)
	home.Prefix = append(home.Prefix, "--reuid="+account.Uid, "--regid="+account.Gid, "--clear-groups")
	home.Env = append(home.Env, "HOME="+root, "USER="+name, "LOGNAME="+name)
	return home
}

// Command prepares a command of root's on the login node.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", slices.Concat([]string{"--net=" + c.Namespace(), program}, args)...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.Env()...)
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
