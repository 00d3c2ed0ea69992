package cluster

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/lifecycle"
)

// snapshot is one look at a cluster, in which the jobs are asked for at most once.
type snapshot struct {
	monitor *monitor.Monitor
	// listedJobs is nil until they have been asked for.
	listedJobs []*listedJob
}

// listedJob is a job with what it takes to find it on the nodes.
type listedJob struct {
	SystemJob
	// printedID is a task's own id, where it has one.
	printedID string
	// shares has its cores by node.
	shares map[string]int
}

// system returns all that the definition has commands for. The jobs come first, so that nodes know whose theirs are.
func (s *snapshot) system(ctx context.Context) (system System, err error) {
	has := s.monitor.Scheduler().Has
	if has(definitions.Jobs) {
		system.Jobs, err = s.jobs(ctx)
	}
	if err == nil && has(definitions.Queues) {
		system.Queues, err = s.queues(ctx)
	}
	if err == nil && has(definitions.Nodes) {
		system.Nodes, err = s.nodes(ctx)
	}
	return system, err
}

func (s *snapshot) jobs(ctx context.Context) ([]SystemJob, error) {
	if err := s.listJobs(ctx); err != nil {
		return nil, err
	}
	jobs := make([]SystemJob, 0, len(s.listedJobs))
	for _, own := range []bool{true, false} {
		for _, job := range s.listedJobs {
			if job.Own == own {
				jobs = append(jobs, job.SystemJob)
			}
		}
	}
	return jobs, nil
}

func (s *snapshot) listJobs(ctx context.Context) error {
	if s.listedJobs != nil {
		return nil
	}
	tracked := map[string][]*records.Record{}
	for _, r := range s.monitor.LiveJobs() {
		tracked[r.NativeID] = append(tracked[r.NativeID], r)
	}
	jobs, now := []*listedJob{}, time.Now()
	err := s.monitor.Scheduler().List(ctx, definitions.Jobs, func(listed definitions.Record) {
		job := newJob(&listed, now)
		if job.NativeID == "" || lifecycle.State(job.State).Final() {
			return
		}
		if r := trackedAs(tracked[job.NativeID], &listed); r != nil {
			job.takeFrom(r)
		}
		job.Own = job.ID != "" || job.User == s.monitor.Host.User()
		jobs = append(jobs, &listedJob{SystemJob: job, printedID: listed.NativeID, shares: listed.Shares})
	})
	if err != nil {
		return err
	}
	s.listedJobs = jobs
	return nil
}

func newJob(listed *definitions.Record, now time.Time) SystemJob {
	job := SystemJob{
		Key:         keyOf(listed),
		NativeID:    reports.JobID(listed),
		Task:        listed.Task,
		Name:        listed.Name,
		User:        listed.User,
		Queue:       listed.Queue,
		State:       cmp.Or(listed.State, "unknown"),
		NativeState: listed.NativeState,
		Reason:      listed.Reason,
		Nodes:       listed.Nodes,
		Cores:       listed.Cores,
		Submitted:   listed.SubmittedAt(now),
	}
	if listed.Walltime < maxWalltime.Seconds() {
		job.Walltime = document.Duration(time.Duration(listed.Walltime) * time.Second)
	}
	switch lifecycle.State(job.State) {
	case lifecycle.Queued:
		job.ExpectedStart = listed.StartsAt(now)
	case lifecycle.Held:
		// No estimate holds for it.
	default:
		job.Started = listed.StartsAt(now)
	}
	return job
}

// maxWalltime is a limit so long that it stands for none, as 2^31 seconds do.
const maxWalltime = 50 * 365 * 24 * time.Hour

func keyOf(listed *definitions.Record) string {
	if listed.Task == "" {
		return reports.JobID(listed)
	}
	return reports.JobID(listed) + "[" + listed.Task + "]"
}

// takeFrom gives a job the id of its record, and the times that the scheduler has left out.
func (job *SystemJob) takeFrom(r *records.Record) {
	job.ID = r.ID
	if r.HasFolder() {
		job.Submitted = cmp.Or(job.Submitted, r.Submitted)
	}
	job.Submitted = cmp.Or(job.Submitted, r.SubmittedElsewhere)
	job.Walltime = cmp.Or(job.Walltime, r.Walltime)
	if lifecycle.State(job.State).Waiting() {
		return
	}
	task, err := strconv.Atoi(job.Task)
	if err != nil {
		task = records.NoTask
	}
	if unit, err := r.UnitOf(task); err == nil {
		job.Started = cmp.Or(job.Started, unit.Started)
	}
}

// trackedAs returns the record, among those with a listed job's native id, that is of that job; or nil.
// A list of everybody's jobs may have no tags, so a job that the status query misses is not taken for a listed one.
func trackedAs(candidates []*records.Record, listed *definitions.Record) *records.Record {
	isListed := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.Missing.IsZero() }
	for _, r := range candidates {
		match := r.Identity().Compare(r.NativeID, listed, false)
		if match == identity.Proven || (match == identity.Presumed && r.Some(isListed)) {
			return r
		}
	}
	return nil
}

// listMerged runs a command, and the chain of those that it merges, and joins the records of each name.
// If that chain ends in the list of jobs, it lists those too, and reports that they are to fill in the rest.
func (s *snapshot) listMerged(ctx context.Context, command string) (merged []*definitions.Record, withJobs bool, _ error) {
	source := s.monitor.Scheduler()
	byName := map[string]*definitions.Record{}
	var done []string
	for command != "" && !slices.Contains(done, command) {
		if command == definitions.Jobs {
			return merged, true, s.listJobs(ctx)
		}
		err := source.List(ctx, command, func(r definitions.Record) {
			if known := byName[r.Name]; known != nil {
				fill(known, &r)
			} else if len(done) == 0 && r.Name != "" {
				byName[r.Name] = &r
				merged = append(merged, &r)
			}
		})
		if err != nil {
			return nil, false, err
		}
		done = append(done, command)
		command = source.Definition.Commands.Get(command).Merge
	}
	return merged, false, nil
}

// fill gives a queue's or node's record the fields that it lacks, from another of its name.
func fill(r, more *definitions.Record) {
	r.State = cmp.Or(r.State, more.State)
	r.NativeState = cmp.Or(r.NativeState, more.NativeState)
	r.Reason = cmp.Or(r.Reason, more.Reason)
	r.Cores = cmp.Or(r.Cores, more.Cores)
	r.CoresUsed = cmp.Or(r.CoresUsed, more.CoresUsed)
	r.GPUs = cmp.Or(r.GPUs, more.GPUs)
	r.GPUsUsed = cmp.Or(r.GPUsUsed, more.GPUsUsed)
	r.Memory = cmp.Or(r.Memory, more.Memory)
	r.MemoryUsed = cmp.Or(r.MemoryUsed, more.MemoryUsed)
	r.MemoryFree = cmp.Or(r.MemoryFree, more.MemoryFree)
	r.Load = cmp.Or(r.Load, more.Load)
	r.Running = cmp.Or(r.Running, more.Running)
	r.Queued = cmp.Or(r.Queued, more.Queued)
	r.MaxWalltime = cmp.Or(r.MaxWalltime, more.MaxWalltime)
	r.Default = r.Default || more.Default
	r.Jobs = union(r.Jobs, more.Jobs...)
	r.Queues = union(r.Queues, more.Queues...)
	if r.Shares == nil {
		r.Shares = more.Shares
	}
}

func union(items []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (s *snapshot) queues(ctx context.Context) ([]Queue, error) {
	listed, withJobs, err := s.listMerged(ctx, definitions.Queues)
	if err != nil {
		return nil, err
	}
	running, queued := countByQueue(s.listedJobs)
	queues := make([]Queue, len(listed))
	for i, r := range listed {
		queues[i] = Queue{
			Name:        r.Name,
			State:       r.State,
			NativeState: r.NativeState,
			Default:     r.Default,
			Running:     r.Running,
			Queued:      r.Queued,
		}
		if withJobs {
			queues[i].Running, queues[i].Queued = new(running[r.Name]), new(queued[r.Name])
		}
		if r.MaxWalltime != nil {
			queues[i].MaxWalltime = document.Duration(time.Duration(*r.MaxWalltime) * time.Second)
		}
	}
	return queues, nil
}

// countByQueue counts the jobs, and each task of an array as one.
func countByQueue(jobs []*listedJob) (running, queued map[string]int) {
	running, queued = map[string]int{}, map[string]int{}
	for _, job := range jobs {
		counts := running
		if state := lifecycle.State(job.State); state == lifecycle.Queued || state == lifecycle.Held {
			counts = queued
		}
		tasks := 1
		if array, err := definitions.ParseArray(strings.Trim(job.Task, "[]")); job.Task != "" && err == nil {
			tasks = len(array.Indices)
		}
		// A job may wait in several queues at once.
		for queue := range strings.SplitSeq(job.Queue, ",") {
			counts[queue] += tasks
		}
	}
	return running, queued
}
