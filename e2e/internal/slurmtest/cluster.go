// Package slurmtest runs a real Slurm of two nodes, n1 and n2, with four cores
// each, and two make-believe GPUs on n2.
package slurmtest

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

//go:embed slurm.conf
var configuration string

// Cluster is a running Slurm, which belongs to one test.
type Cluster struct {
	*clustertest.Network
	cores, requeueSeconds int
}

// Options says how a cluster differs from the usual one.
type Options struct {
	// Name is the cluster's, which is test by default.
	Name string
	// Cores is what each node claims to have, which is four by default.
	Cores int
	// RequeueSeconds is how long a requeued job must wait, and a step's credential lasts. Slurm's default is 120.
	RequeueSeconds int
	// Settings are further lines of slurm.conf.
	Settings []string
	// Accounting adds slurmdbd and its database, so that sacct works. It takes a few seconds more to start.
	Accounting bool
}

// Start returns a cluster whose nodes are idle, and to which any account may submit.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	st.Need(t, "slurmctld", "slurmd", "sbatch", "munged")
	c := &Cluster{Network: clustertest.New(t, "slurm"), cores: cmp.Or(options.Cores, 4)}
	c.requeueSeconds = cmp.Or(options.RequeueSeconds, 120)
	settings := options.Settings
	if options.Accounting {
		settings = slices.Concat(c.accountingSettings(), settings)
	}
	c.configure(cmp.Or(options.Name, "test"), settings)
	c.Boot("munge", "munged", "--foreground", "--force", "--origin="+clustertest.Address,
		"--socket="+c.Path("munge.socket"), "--key-file="+c.Path("munge.key"),
		"--pid-file="+c.Path("munge.pid"), "--seed-file="+c.Path("munge.seed"))
	c.Until("munge", func() bool {
		_, err := os.Stat(c.Path("munge.socket"))
		return err == nil
	})
	if options.Accounting {
		c.startAccounting(t)
	}
	c.StartController()
	for node := range clustertest.Nodes {
		c.BootNode(node, "slurmd", "-D", "-N", node)
	}
	c.untilIdle()
	return c
}

func (c *Cluster) configure(name string, settings []string) {
	c.Variables = append(c.Variables, "SLURM_CONF="+c.Path("slurm.conf"))
	c.Mkdir("n1", 0o755)
	c.Mkdir("n2", 0o755)
	c.Write("slurm.conf", 0o644, "ClusterName="+name+"\n"+c.expand(configuration)+strings.Join(settings, "\n")+"\n")
	// Slurm counts a GPU only if it has a device file, and any will do.
	c.Write("gres.conf", 0o644, "NodeName=n2 Name=gpu Type=mock File=/dev/null,/dev/zero\n")
	c.Write("end-slurmstepd", 0o755, "#!/bin/sh\nkill -s KILL $PPID\n")
	c.Write("munge.key", 0o600, rand.Text()+rand.Text())
}

// expand fills in a configuration file.
func (c *Cluster) expand(text string) string {
	values := map[string]string{
		"dir":            c.Path("."),
		"head":           clustertest.Address,
		"cores":          strconv.Itoa(c.cores),
		"requeueSeconds": strconv.Itoa(c.requeueSeconds),
	}
	maps.Copy(values, clustertest.Nodes)
	return os.Expand(text, func(key string) string { return values[key] })
}

func (c *Cluster) untilIdle() {
	c.Until("the nodes to be idle", func() bool {
		return c.Run("sinfo", "--noheader", "--partition=batch", "--format=%t") == "idle"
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

// LoseState restarts slurmctld without its saved state: it knows no job, and the ids start again from 1.
// Accounting keeps its rows. It returns once the nodes are idle, for which Slurm kills the jobs that ran.
func (c *Cluster) LoseState() {
	c.StopController()
	c.Run("rm", "-r", c.Path("state"))
	c.StartController()
	c.untilIdle()
}

// FailNode kills all that runs on a node. It then tells the controller, which
// would take minutes to notice.
func (c *Cluster) FailNode(node string) {
	c.Kill(node)
	c.Run("scontrol", "update", "NodeName="+node, "State=DOWN", "Reason=power cut")
}

// RestoreNode boots a node that has failed, and returns it to service.
func (c *Cluster) RestoreNode(node string) {
	starts := func() int {
		log, _ := os.ReadFile(c.Path(node + ".log"))
		return strings.Count(string(log), "slurmd started on")
	}
	earlier := starts()
	c.BootNode(node, "slurmd", "-D", "-N", node)
	// Slurm would requeue a job that it sends before slurmd listens, and then kill the next run in place of that one.
	c.Until("slurmd on "+node, func() bool { return starts() > earlier })
	c.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
}
