package cluster

import (
	"cmp"
	"context"
	"slices"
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
	monitor    *monitor.Monitor
	listedJobs []SystemJob
}

// system returns all that the definition has commands for.
func (s *snapshot) system(ctx context.Context) (system System, err error) {
	has := s.monitor.Scheduler().Has
	if has(definitions.Queues) {
		system.Queues, err = s.queues(ctx)
	}
	if err == nil && has(definitions.Nodes) {
		system.Nodes, err = s.nodes(ctx)
	}
	if err == nil && has(definitions.Jobs) {
		system.Jobs, err = s.jobs(ctx)
	}
	return system, err
}

func (s *snapshot) jobs(ctx context.Context) ([]SystemJob, error) {
	if s.listedJobs != nil {
		return s.listedJobs, nil
	}
	tracked := map[string][]*records.Record{}
	for _, r := range s.monitor.LiveJobs() {
		tracked[r.NativeID] = append(tracked[r.NativeID], r)
	}
	jobs := []SystemJob{}
	err := s.monitor.Scheduler().List(ctx, definitions.Jobs, func(listed definitions.Record) {
		nativeID := reports.JobID(&listed)
		if nativeID == "" || lifecycle.State(listed.State).Final() {
			return
		}
		id := trackedAs(tracked[nativeID], &listed)
		jobs = append(jobs, SystemJob{
			NativeID:    nativeID,
			Task:        listed.Task,
			ID:          id,
			Name:        listed.Name,
			User:        listed.User,
			Own:         id != "" || listed.User == s.monitor.Host.User(),
			Queue:       listed.Queue,
			State:       cmp.Or(listed.State, "unknown"),
			NativeState: listed.NativeState,
			Reason:      listed.Reason,
			Nodes:       listed.Nodes,
			Cores:       listed.Cores,
		})
	})
	if err != nil {
		return nil, err
	}
	s.listedJobs = jobs
	return jobs, nil
}

// trackedAs returns the id of the record, among those with a listed job's native id, that is of that job; or "".
// A list of everybody's jobs may have no tags, so a job that the status query misses is not taken for a listed one.
func trackedAs(candidates []*records.Record, listed *definitions.Record) string {
	isListed := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.Missing.IsZero() }
	for _, r := range candidates {
		match := r.Identity().Compare(r.NativeID, listed, false)
		if match == identity.Proven || (match == identity.Presumed && r.Some(isListed)) {
			return r.ID
		}
	}
	return ""
}

// listMerged runs a command, and the chain of those that it merges, and joins the records of each name.
// If that chain ends in the list of jobs, the jobs come too, to fill in the rest. Otherwise they are nil.
func (s *snapshot) listMerged(ctx context.Context, command string) (merged []*definitions.Record, _ []SystemJob, _ error) {
	source := s.monitor.Scheduler()
	byName := map[string]*definitions.Record{}
	var done []string
	for command != "" && !slices.Contains(done, command) {
		if command == definitions.Jobs {
			jobs, err := s.jobs(ctx)
			return merged, jobs, err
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
			return nil, nil, err
		}
		done = append(done, command)
		command = source.Definition.Commands.Get(command).Merge
	}
	return merged, nil, nil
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
	r.Running = cmp.Or(r.Running, more.Running)
	r.Queued = cmp.Or(r.Queued, more.Queued)
	r.MaxWalltime = cmp.Or(r.MaxWalltime, more.MaxWalltime)
	r.Default = r.Default || more.Default
	r.Jobs = union(r.Jobs, more.Jobs...)
	r.Queues = union(r.Queues, more.Queues...)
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
	listed, jobs, err := s.listMerged(ctx, definitions.Queues)
	if err != nil {
		return nil, err
	}
	running, queued := countByQueue(jobs)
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
		if jobs != nil {
			queues[i].Running, queues[i].Queued = new(running[r.Name]), new(queued[r.Name])
		}
		if r.MaxWalltime != nil {
			queues[i].MaxWalltime = document.Duration(time.Duration(*r.MaxWalltime) * time.Second)
		}
	}
	return queues, nil
}

// countByQueue counts the jobs, and each task of an array as one.
func countByQueue(jobs []SystemJob) (running, queued map[string]int) {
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

func (s *snapshot) nodes(ctx context.Context) ([]Node, error) {
	listed, jobs, err := s.listMerged(ctx, definitions.Nodes)
	if err != nil {
		return nil, err
	}
	onNode := map[string][]string{}
	for _, job := range jobs {
		for _, node := range job.Nodes {
			onNode[node] = union(onNode[node], job.NativeID)
		}
	}
	nodes := make([]Node, len(listed))
	for i, r := range listed {
		nodes[i] = Node{
			Name:        r.Name,
			State:       cmp.Or(r.State, "unknown"),
			NativeState: r.NativeState,
			Reason:      r.Reason,
			Cores:       r.Cores,
			CoresUsed:   r.CoresUsed,
			GPUs:        r.GPUs,
			GPUsUsed:    r.GPUsUsed,
			Jobs:        union(r.Jobs, onNode[r.Name]...),
			Queues:      r.Queues,
		}
	}
	return nodes, nil
}
