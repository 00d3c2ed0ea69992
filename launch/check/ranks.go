package check

import (
	"fmt"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/internal/runner"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// ranks runs two ranks, on two nodes if it can have them: an MPI that was built without support
// for the scheduler starts all ranks on the first node, and says nothing.
func ranks(t *trial) error {
	d := shell(idle)
	d.Resources.Ranks, d.LabelOutput = new(2), true
	var id string
	if t.hasTwoNodes() {
		spread := d
		spread.Resources.Nodes = new(2)
		id = t.submit(spread)
	}
	// The queue may be one for jobs of a single node.
	if (id == "" && t.err == nil) || fault.Is(t.err, fault.Rejected) {
		t.err = nil
		id = t.submit(d)
	}
	t.sees(id, whole, "[0] ready\n")
	t.sees(id, whole, "[1] ready\n")
	if t.err != nil && strings.Contains(t.err.Error(), "exit code 127") {
		why := runner.WithoutOwnName(t.text(id, whole, resourcemgr.Stderr))
		return skipped("the launcher is not installed, or needs a module: " + why)
	}
	// Only the scheduler knows all of the job's nodes.
	t.confirm(id, lifecycle.Running)
	if t.err != nil {
		return t.err
	}
	job, err := t.parts.Jobs.Get(t.ctx, id, whole)
	if err != nil {
		return err
	}
	found, err := t.parts.Ranks.Processes(t.ctx, id, whole)
	if err != nil {
		return err
	}
	return checkPlacement(found, job.Nodes)
}

func (t *trial) hasTwoNodes() bool {
	nodes, err := t.parts.Cluster.Nodes(t.ctx, t.options.Name)
	if err != nil {
		return false
	}
	usable := 0
	for _, node := range nodes {
		if node.State == "idle" || node.State == "mixed" || node.State == "busy" {
			usable++
		}
	}
	return usable >= 2
}

// checkPlacement compares the ranks of a job of two with the nodes that the scheduler gave it.
// The names themselves may differ, since a scheduler has its own for each host.
func checkPlacement(ranks []resourcemgr.Process, nodes []string) error {
	if len(ranks) != 2 || ranks[1].Rank != 1 || ranks[0].Host == "" {
		return fmt.Errorf("ranks 0 and 1 should be listed, not %v", ranks)
	}
	if len(nodes) > 1 && ranks[0].Host == ranks[1].Host {
		return fmt.Errorf("the job has the nodes %s, but both ranks are on %s; "+
			"give the manager the launcher of your MPI, which passes the job's hosts on",
			strings.Join(nodes, " and "), ranks[0].Host)
	}
	return nil
}
