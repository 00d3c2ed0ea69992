package forward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"slipway/definitions/fault"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// followedJob is the latest that is known of a forward's job.
type followedJob struct {
	mu     sync.Mutex
	status lifecycle.Status
	// changed closes, and is replaced, when the state or its reason changes.
	changed chan struct{}
}

func (j *followedJob) current() (_ lifecycle.Status, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.status, j.changed
}

func (j *followedJob) see(job resourcemgr.Job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if job.State != j.status.State || job.Reason != j.status.Reason {
		close(j.changed)
		j.changed = make(chan struct{})
	}
	j.status = job.Status
}

// follow returns once the job has ended, or cannot be followed. The error says which.
func (j *followedJob) follow(ctx context.Context, jobs Jobs, job *jobinfo.Job) error {
	last, err := jobs.Observe(ctx, job.ID, job.TaskIndex, lifecycle.Completed, j.see)
	if err != nil {
		return err
	}
	return errEnded(job.ID, last.Status)
}

func errEnded(id string, status lifecycle.Status) error {
	if !status.State.Final() {
		return fault.New(fault.Conflict, "job %s will not start, since the process that was submitting it has ended", id)
	}
	return fault.New(fault.Conflict, "job %s has ended: it is %s", id, jobinfo.State(status))
}

// awaitRunning returns once the job runs, and meanwhile says what it is waiting for.
func (j *followedJob) awaitRunning(ctx context.Context, id string, say func(string)) error {
	for {
		status, changed := j.current()
		if status.State == lifecycle.Running {
			return nil
		}
		say(fmt.Sprintf("waiting for job %s, which is %s", id, jobinfo.State(status)))
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// checkRank fails for a rank that a job can never have. A script may start any number of them.
func checkRank(job *jobinfo.Job, rank int) error {
	startsItsOwn := job.Description.Program == "" || job.Description.RefusesLauncher()
	if last := max(job.Ranks, 1) - 1; rank > last && (job.Ranks > 0 || !startsItsOwn) {
		return fault.At("rank", "job %s has no rank %d; its last is %d", job.ID, rank, last)
	}
	return nil
}

var errNoRank = errors.New("the rank has not started")

// locate returns a process of the job on the node that is meant. Its pid is 0 if only the node is known.
func locate(
	ctx context.Context, ranks Ranks, job *jobinfo.Job, nodes []string, ports Ports,
) (resourcemgr.Process, error) {
	found, err := ranks.Find(ctx, job.ID, job.TaskIndex)
	isMeant := func(process resourcemgr.Process) bool { return process.Rank == ports.rank() }
	onRecord := len(found.Processes) > 0 && found.Processes[0].Job != ""
	if ports.Rank == nil && job.Ranks == 0 && !onRecord && len(nodes) > 0 {
		// What a search finds of a script changes from moment to moment, but the node that it runs on does not.
		isMeant = func(process resourcemgr.Process) bool { return process.Host == nodes[0] }
		found.Processes, err = append(found.Processes, resourcemgr.Process{Host: nodes[0]}), nil
	}
	if err != nil {
		return resourcemgr.Process{}, err
	}
	if i := slices.IndexFunc(found.Processes, isMeant); i >= 0 {
		return found.Processes[i], nil
	}
	return resourcemgr.Process{}, errNoRank
}
