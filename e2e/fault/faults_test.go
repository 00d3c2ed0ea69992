//go:build linux

package fault

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The faults that may change how a job ends.
const (
	laptopDiskFull  = "fault: laptop's disk full"
	clusterDiskFull = "fault: cluster's disk full"
)

// bootTime outlasts Slurm's attempts to deliver a message to a node, as the boot of a real one does.
const bootTime = 15 * time.Second

// faultKind is a kind of fault. One that can be healed is, at a random time within lasts, which follows atLeast.
type faultKind struct {
	name                  string
	prepare, inject, heal func()
	atLeast, lasts        time.Duration
	// needsController is set for a fault that the test brings about through Slurm's controller, or that stops it.
	needsController bool
	// isAfterUpgrade is set for a fault that the first release is known not to withstand.
	isAfterUpgrade bool
}

func (r *faultRun) faultKinds() []faultKind {
	chain := r.laptop.Chain
	return []faultKind{
		{name: "fault: Slipway killed", inject: r.kill},
		{name: "fault: login's holder killed", inject: func() { r.laptop.SignalHolders(syscall.SIGKILL) }},
		{
			name: "fault: link cut",
			inject: func() {
				chain.Refuse(true)
				chain.Cut()
			},
			heal:  func() { chain.Refuse(false) },
			lasts: time.Second,
		},
		// What the dead link has started goes on, even beside the next link.
		{name: "fault: link frozen, then cut", inject: chain.Freeze, heal: chain.Cut, lasts: 8 * time.Second},
		{
			name:    "fault: controller stopped",
			prepare: r.stopLaunches,
			inject: func() {
				r.controllerUp.Lock()
				r.cluster.StopController()
			},
			heal: func() {
				defer r.controllerUp.Unlock()
				r.cluster.StartController()
			},
			lasts:           8 * time.Second,
			needsController: true,
		},
		{
			name:   "fault: slurmdbd stopped",
			inject: r.cluster.StopAccountingDaemon,
			heal:   r.cluster.StartAccountingDaemon,
			lasts:  8 * time.Second,
		},
		{
			name:            "fault: node failed",
			inject:          r.failNode,
			heal:            r.restoreNode,
			atLeast:         bootTime,
			lasts:           4 * time.Second,
			needsController: true,
			isAfterUpgrade:  true,
		},
		r.laptopDisk.fault(laptopDiskFull),
		r.clusterDisk.fault(clusterDiskFull),
	}
}

// failNode cuts the power of each node in turn. Slurm requeues its jobs, but for the allocations.
func (r *faultRun) failNode() {
	r.failedNode = map[string]string{"": "n1", "n1": "n2", "n2": "n1"}[r.failedNode]
	r.cluster.FailNode(r.failedNode)
}

func (r *faultRun) restoreNode() { r.cluster.RestoreNode(r.failedNode) }

// upgrade replaces both processes of an older release with this one's, whatever they have in hand.
func (r *faultRun) upgrade() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally["submissions in flight at the upgrade"] = int(r.inFlight())
	r.laptop.Program = ""
	for process := range r.serving {
		r.restart(process)
	}
	r.upgraded = time.Now()
	live, _ := os.ReadDir(filepath.Join(r.laptop.State, "live"))
	r.tally["jobs live at the upgrade"] = len(live)
}

// kill replaces the process that has the most in hand.
func (r *faultRun) kill() {
	process := 0
	if r.unanswered[1].Load() > r.unanswered[0].Load() {
		process = 1
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restart(process)
}

func (r *faultRun) restart(process int) {
	r.serving[process].Kill()
	r.serving[process] = r.laptop.Serve()
	r.served = append(r.served, r.serving[process])
}

// stopLaunches keeps Slurm from starting jobs until its controller restarts. A controller that stops
// as it launches a job can lose the launch, and then calls the job running though nothing runs.
func (r *faultRun) stopLaunches() {
	r.cluster.Run("scontrol", "update", "PartitionName=wide", "State=DOWN")
	r.until(func() bool {
		running := r.cluster.Run("squeue", "--noheader", "--states=RUNNING", "--format=%j/%K")
		events := r.laptop.Get("events")
		return !slices.ContainsFunc(strings.Fields(running), func(id string) bool {
			id = strings.TrimSuffix(id, "/N/A")
			return !strings.Contains(events, id+" start") && !r.isAllocationThatRuns(id)
		})
	})
}
