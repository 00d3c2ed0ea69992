// Package gridtest runs Debian's real Grid Engine on two nodes, n1 and n2. The queue all.q
// has four slots on each, and short-1.q one on n2, which also has two make-believe GPUs.
// The parallel environments are mpi, smp, and mpi-2 with two slots on each node.
package gridtest

import (
	"embed"
	"os"
	"strings"
	"testing"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
)

//go:embed *.sh
var scripts embed.FS

// programs is where Debian's packages, or .ci/gridengine, put the commands.
const programs = "/usr/lib/gridengine"

// Cluster is a running Grid Engine, which belongs to one test.
type Cluster struct{ *clustertest.Network }

// Start returns a cluster whose nodes are idle, and to which any account may submit.
func Start(t testing.TB) *Cluster {
	t.Helper()
	return start(t)
}

// StartForScripts returns a cluster for the cases in testdata/scripts/gridengine. Its accounting does not lag, and its
// ids are too high to be taken for a count of anything.
func StartForScripts(t testing.TB) *Cluster {
	t.Helper()
	c := start(t, "ACCOUNTING_LAG=0", "LAST_ID=700000")
	c.Run("sh", c.Path("scripts.sh"), c.Path("home/nobody"))
	return c
}

// start takes variables for cell.sh.
func start(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	st.Need(t, programs+"/sge_qmaster", programs+"/sge_execd", programs+"/qsub")
	c := &Cluster{clustertest.New(t, "gridengine")}
	c.WriteScripts(scripts)
	c.Mkdir("root", 0o755)
	c.Variables = append(c.Variables,
		"SGE_ROOT="+c.Path("root"),
		"SGE_CELL=default",
		"SGE_QMASTER_PORT=6444",
		"SGE_EXECD_PORT=6445",
		"PATH="+programs+":"+os.Getenv("PATH"))
	c.Run("env", append(settings, "sh", c.Path("cell.sh"))...)
	c.StartMaster()
	c.Run("sh", c.Path("site.sh"))
	for node := range clustertest.Nodes {
		c.BootNode(node, "env", foreground, "sge_execd")
	}
	c.Until("the nodes to report", func() bool { return !strings.Contains(c.Run("qstat", "-f"), "-NA-") })
	return c
}

const foreground = "SGE_ND=1"

// StartMaster starts sge_qmaster, with the state that it last saved.
func (c *Cluster) StartMaster() {
	c.Boot("head", "env", foreground, "sge_qmaster")
	c.Until("the qmaster", func() bool { return c.Command("qconf", "-sh").Run() == nil })
}

// StopMaster shuts sge_qmaster down. Jobs run on.
func (c *Cluster) StopMaster() { c.Stop("head") }

// LoseState drops every job, and restarts sge_qmaster so that the ids start again from 1. Accounting keeps its records.
func (c *Cluster) LoseState() {
	c.Run("qdel", "*")
	c.Until("the queue to be empty", func() bool { return c.Run("qstat", "-u", "*") == "" })
	c.StopMaster()
	c.Run("rm", "-f", c.Path("root/spool/qmaster/jobseqnum"))
	c.StartMaster()
}
