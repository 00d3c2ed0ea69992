// Package slurmtest runs a real Slurm of two nodes, n1 and n2, with four cores
// each, two make-believe GPUs on n2, and no accounting.
package slurmtest

import (
	"crypto/rand"
	_ "embed"
	"os"
	"strings"
	"testing"

	"slipway/cmd/slipway/internal/hosttest"
	st "slipway/cmd/slipway/internal/slipwaytest"
)

//go:embed slurm.conf
var configuration string

// Cluster is a running Slurm, which belongs to one test.
type Cluster struct{ *hosttest.Network }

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
	st.Need(t, "slurmctld", "slurmd", "sbatch", "munged")
	c := &Cluster{hosttest.New(t, "slurm", hosttest.Address+" head n1 n2")}
	c.configure(options.Settings)
	c.Boot("munge", "munged", "--foreground", "--force", "--origin="+hosttest.Address, "--socket="+c.Path("munge.socket"), "--key-file="+c.Path("munge.key"),
		"--pid-file="+c.Path("munge.pid"), "--seed-file="+c.Path("munge.seed"))
	c.Until("munge", func() bool {
		_, err := os.Stat(c.Path("munge.socket"))
		return err == nil
	})
	c.StartController()
	c.Boot("n1", "slurmd", "-D", "-N", "n1")
	if options.SharedPIDs {
		c.untilIdle("n1")
		c.BootBeside("n1", "n2", "slurmd", "-D", "-N", "n2")
	} else {
		c.Boot("n2", "slurmd", "-D", "-N", "n2")
	}
	c.untilIdle("n1,n2")
	return c
}

func (c *Cluster) configure(settings []string) {
	c.Variables = append(c.Variables, "SLURM_CONF="+c.Path("slurm.conf"))
	c.Mkdir("n1", 0o755)
	c.Mkdir("n2", 0o755)
	values := map[string]string{"dir": c.Path("."), "address": hosttest.Address}
	c.Write("slurm.conf", 0o644, os.Expand(configuration, func(key string) string { return values[key] })+strings.Join(settings, "\n")+"\n")
	// Slurm counts a GPU only if it has a device file, and any will do.
	c.Write("gres.conf", 0o644, "NodeName=n2 Name=gpu Type=mock File=/dev/null,/dev/zero\n")
	c.Write("munge.key", 0o600, rand.Text()+rand.Text())
}

func (c *Cluster) untilIdle(nodes string) {
	c.Until(nodes+" to be idle", func() bool {
		return c.Run("sinfo", "--noheader", "--partition=batch", "--nodes="+nodes, "--format=%t") == "idle"
	})
}

// StartController starts slurmctld, with the state that it last saved.
func (c *Cluster) StartController() {
	c.Boot("head", "slurmctld", "-D")
	c.Until("the controller", func() bool {
		output, _ := c.Command("scontrol", "ping").Output()
		return strings.Contains(string(output), "is UP")
	})
}

// StopController shuts slurmctld down. Jobs run on.
func (c *Cluster) StopController() { c.Stop("head") }

// FailNode kills all that runs on a node. It then tells the controller, which
// would take minutes to notice.
func (c *Cluster) FailNode(node string) {
	c.Kill(node)
	c.Run("scontrol", "update", "NodeName="+node, "State=DOWN", "Reason=power cut")
}
