//go:build linux

package fault

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	st "slipway/e2e/internal/slipwaytest"
)

// The ways in which an allocation of the fault run ends.
const (
	byWalltime = "walltime"
	byCancel   = "cancel"
	byIdling   = "idling"
)

// One job in allocationEvery is an allocation.
const allocationEvery = 23

// endless is a time to sleep that no fault run lasts.
const endless = "86400"

// plannedAllocation is what an allocation has beyond a job.
type plannedAllocation struct {
	expiry string
	// delay is from the start of anchor to the allocation's end.
	delay time.Duration
	// anchor is a job that only that end will stop. An allocation that is to idle has none.
	anchor *plannedJob
}

// planAllocations turns some jobs into allocations, and puts about half of those that follow each within it.
// The later ones find it ending, or ended.
func planAllocations(random *rand.Rand, jobs []*plannedJob) {
	// Slurm looks at walltimes twice a minute, so that kind comes first.
	expiries := []string{byWalltime, byCancel, byIdling}
	isParent := map[*plannedJob]bool{}
	for _, j := range jobs {
		isParent[j.parent] = true
	}
	var latest *plannedJob
	count := 0
	for n, j := range jobs {
		switch {
		case isParent[j] || j.parent != nil || j.cancelAt == "submitting":
			// A job can wait only for one beside it, and this cancel waits for a record that a refusal would not make.
		case n >= count*allocationEvery && n < len(jobs)-*burstSize:
			j.becomeAllocation(random, expiries[count%len(expiries)])
			latest = j
			count++
		case latest == nil:
		case latest.allocation.expiry != byIdling && latest.allocation.anchor == nil:
			j.becomeAnchor(latest)
		case j.tasks == 0 && random.IntN(4) > 0:
			j.within, j.launch["within"] = latest, latest.id
			// One in four wants all of the allocation, and waits for the others.
			j.launch["resources"] = M{"ranks": 1}
			if random.IntN(4) == 0 {
				j.launch["resources"], j.launch["launcher"] = M{}, "none"
			}
		}
	}
}

func (j *plannedJob) becomeAllocation(random *rand.Rand, expiry string) {
	*j = plannedJob{id: j.id, first: j.first, twice: j.twice, accepted: j.accepted}
	j.allocation = &plannedAllocation{expiry: expiry, delay: time.Duration(random.IntN(4000)) * time.Millisecond}
	idle := "1h"
	if expiry == byIdling {
		idle = "4s"
	}
	j.launch = M{
		"manager":    "forge",
		"name":       j.id,
		"allocation": M{"idle": idle},
		"resources":  M{"queue": "wide", "nodes": 2, "ranks": 4, "walltime": "1h"},
	}
}

func (j *plannedJob) becomeAnchor(allocation *plannedJob) {
	*j = plannedJob{id: j.id, first: j.first, twice: j.twice, accepted: j.accepted, within: allocation}
	allocation.allocation.anchor = j
	j.launch = M{
		"manager":   "forge",
		"name":      j.id,
		"within":    allocation.id,
		"program":   "sh",
		"args":      []string{"program.sh", j.id, endless, "exit", "0"},
		"resources": M{"ranks": 1},
	}
}

// expire ends the user's allocation while a job runs in it, unless it is to end by itself.
func (u *user) expire() {
	if u.allocation.expiry == byIdling {
		return
	}
	job, _ := u.retry("job/wait", M{"id": u.id, "until": "running"})
	if anchor := u.allocation.anchor; anchor != nil {
		<-anchor.accepted
		u.retry("job/wait", M{"id": anchor.id, "until": "running"})
	}
	if !u.pause(u.allocation.delay) {
		return
	}
	if u.allocation.expiry == byCancel {
		u.cancel()
		return
	}
	u.controllerUp.Lock()
	defer u.controllerUp.Unlock()
	// A node's failure may have ended it already.
	_ = u.cluster.Command("scontrol", "update", "JobId="+job.NativeID, "EndTime=now+1").Run()
}

// isAllocationThatRuns reports whether a job is an allocation whose script has started.
func (r *faultRun) isAllocationThatRuns(id string) bool {
	found, _ := filepath.Glob(filepath.Join(r.clusterDisk.path, "slipway", "jobs", id+".*", "started"))
	return len(found) > 0
}

// allocationMismatch says what is wrong with an allocation's end, or returns "".
func (e evidence) allocationMismatch(j *plannedJob, job st.Job) string {
	lostANode := (job.State == "failed" && job.Reason == "nodeFailure") || (job.State == "cancelled" && j.cancelled)
	// The node may fail between an allocation's release and its report to Slurm.
	wasReleased := j.allocation.expiry == byIdling && job.End() == "completed 0 idle"
	if (lostANode || wasReleased) && slices.Contains(e.slurm[j.id], "NODE_FAIL") {
		return ""
	}
	want := map[string]struct{ state, reason, slurm string }{
		byWalltime: {"failed", "timeout", "TIMEOUT"},
		byCancel:   {"cancelled", job.Reason, "CANCELLED"},
		byIdling:   {"completed", "idle", "COMPLETED"},
	}[j.allocation.expiry]
	if job.State != want.state || job.Reason != want.reason || !slices.Contains(e.slurm[j.id], want.slurm) {
		return fmt.Sprint("it should have ended by ", j.allocation.expiry)
	}
	return ""
}

// withinMismatch says what is wrong with the end of a job within an allocation, which has run at most once.
func (e evidence) withinMismatch(j *plannedJob, job st.Job) string {
	ran := len(e.said[j.id]) > 0
	switch {
	case j.refused && ran:
		return "it ran, though a submission of it was refused"
	case job.State == "failed" && job.Reason == "allocationEnded":
		// The end may have come just after its last words.
		if ran && j.within.allocation.expiry == byIdling && !slices.Contains(e.slurm[j.within.id], "NODE_FAIL") {
			return "its allocation was released while it ran"
		}
	case j.cancelled && job.State == "cancelled":
	case j.refused && job.State == "failed":
	case e.ownEnd(j.id) == "":
		return "it wrote no end"
	case job.End() != e.ownEnd(j.id):
		return fmt.Sprintf("it should be %q", e.ownEnd(j.id))
	}
	return ""
}
