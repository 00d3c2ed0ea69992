package simtest

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Job is a job of the Scheduler, or one task of an array. Its methods play the part of the job's script too.
type Job struct {
	scheduler *Scheduler

	id, name, user, cluster string
	task                    int
	submitted               time.Time
	// directory and inbox are empty for a job that Slipway did not submit. Only that has stdout.
	directory, inbox, stdout string

	state    lifecycle.State
	exitCode string
	nodes    string
	listing  listing
	signals  []string
}

// listing says which command tells of a job.
type listing int

const (
	inQueue listing = iota
	inHistory
	nowhere
)

func (j *Job) locked(change func()) {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	change()
}

// State returns the job's state at the scheduler.
func (j *Job) State() (state lifecycle.State) {
	j.locked(func() { state = j.state })
	return state
}

// Signals returns those that the scheduler has sent to the job.
func (j *Job) Signals() (signals []string) {
	j.locked(func() { signals = slices.Clone(j.signals) })
	return signals
}

// Path returns the job's file of a name, such as stdout.
func (j *Job) Path(name string) string { return jobscript.Path(j.directory, name, j.task) }

// Print adds to the job's standard output.
func (j *Job) Print(text string) { j.scheduler.host.Disk.Append(j.Path("stdout"), text) }

// Start runs the job on the given nodes, by default on n1. It reports whether the job's program runs:
// like a real script, the job ends at once if it is barred, or if another copy has claimed its folder.
func (j *Job) Start(nodes ...string) (runs bool) {
	if len(nodes) == 0 {
		nodes = []string{"n1"}
	}
	j.locked(func() {
		j.state, j.nodes = lifecycle.Running, strings.Join(nodes, ",")
		runs = j.directory == "" || j.claim()
		if !runs {
			j.state, j.exitCode = lifecycle.Completed, "0"
			return
		}
		j.record("@start " + nodes[0] + "\n@run 4242\n")
	})
	return runs
}

func (j *Job) claim() bool {
	disk := j.scheduler.host.Disk
	owner := disk.Text(j.Path("started"))
	if disk.Exists(path.Join(j.directory, jobscript.Cancelled)) || (owner != "" && owner != j.id) {
		return false
	}
	disk.Put(j.Path("started"), j.id)
	return true
}

// record adds lines to the job's journal, and leaves a note in the inbox.
func (j *Job) record(lines string) {
	if j.directory == "" {
		return
	}
	disk := j.scheduler.host.Disk
	disk.Append(j.Path("journal"), lines)
	note := path.Join(j.inbox, path.Base(j.directory))
	if j.task != jobscript.NoTask {
		note += "@" + strconv.Itoa(j.task)
	}
	disk.Put(note, "")
}

// Exit ends the job's program with an exit code.
func (j *Job) Exit(code int) {
	j.locked(func() {
		j.state, j.exitCode = lifecycle.Completed, strconv.Itoa(code)
		if code != 0 {
			j.state = lifecycle.Failed
		}
		j.record(fmt.Sprintf("@end %d\n", code))
	})
}

// Run starts the job, and ends it with an exit code.
func (j *Job) Run(code int) {
	if j.Start() {
		j.Exit(code)
	}
}

// Stop sends TERM to a job that runs, and leaves it in the given state. With Queued that is a requeue.
func (j *Job) Stop(state lifecycle.State) { j.locked(func() { j.stop(state) }) }

func (j *Job) stop(state lifecycle.State) {
	if !j.state.Waiting() {
		j.record("@saw TERM\n@end 143 TERM\n")
	}
	j.state = state
}

// SetState changes only what the scheduler says of the job.
func (j *Job) SetState(state lifecycle.State) { j.locked(func() { j.state = state }) }

// MoveTo gives the job to another cluster.
func (j *Job) MoveTo(cluster string) { j.locked(func() { j.cluster = cluster }) }

// Archive leaves the job only in the scheduler's history.
func (j *Job) Archive() { j.locked(func() { j.listing = inHistory }) }

// Vanish makes the scheduler forget the job altogether.
func (j *Job) Vanish() { j.locked(func() { j.listing = nowhere }) }

// row is the job's line for the parser "jobs".
func (j *Job) row() string {
	task := ""
	if j.task != jobscript.NoTask {
		task = strconv.Itoa(j.task)
	}
	submitted := strconv.FormatInt(j.submitted.Unix(), 10)
	return strings.Join([]string{
		j.id, task, string(j.state), j.exitCode, j.nodes, j.name, j.user, j.directory, submitted, j.stdout,
	}, "|")
}
