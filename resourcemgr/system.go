package resourcemgr

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/lifecycle"
)

// Queue is a queue or partition.
type Queue struct {
	Name        string            `json:"name"`
	State       string            `json:"state,omitempty" jsonschema:"open; closed, which takes no new jobs; or stopped, which starts none."`
	NativeState string            `json:"nativeState,omitempty"`
	Default     bool              `json:"default,omitempty"`
	Running     *int              `json:"running,omitempty"`
	Queued      *int              `json:"queued,omitempty"`
	MaxWalltime document.Duration `json:"maxWalltime,omitempty"`
}

// Node is a compute node.
type Node struct {
	Name        string   `json:"name"`
	State       string   `json:"state" jsonschema:"idle, mixed, busy, offline, down or unknown."`
	NativeState string   `json:"nativeState,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Cores       *int     `json:"cores,omitempty"`
	CoresUsed   *int     `json:"coresUsed,omitempty"`
	GPUs        *int     `json:"gpus,omitempty"`
	GPUsUsed    *int     `json:"gpusUsed,omitempty"`
	Jobs        []string `json:"jobs,omitempty" jsonschema:"Native ids."`
	Queues      []string `json:"queues,omitempty"`
}

// SystemJob is anybody's job, as the scheduler tells of it.
type SystemJob struct {
	NativeID    string   `json:"nativeId"`
	Task        string   `json:"task,omitempty" jsonschema:"For tasks of an array, an index or a range."`
	ID          string   `json:"id,omitempty" jsonschema:"Slipway's id, if it tracks the job."`
	Name        string   `json:"name,omitempty"`
	User        string   `json:"user,omitempty"`
	Own         bool     `json:"own,omitempty" jsonschema:"It is this user's, whether or not Slipway tracks it."`
	Queue       string   `json:"queue,omitempty"`
	State       string   `json:"state"`
	NativeState string   `json:"nativeState,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Nodes       []string `json:"nodes,omitempty"`
	Cores       *int     `json:"cores,omitempty"`
}

// Queues lists a manager's queues.
func (s *Service) Queues(ctx context.Context, manager string) ([]Queue, error) {
	return survey(ctx, s, manager, (*surveyor).queues)
}

// Nodes lists a manager's nodes.
func (s *Service) Nodes(ctx context.Context, manager string) ([]Node, error) {
	return survey(ctx, s, manager, (*surveyor).nodes)
}

// SystemJobs lists the live jobs of all users.
func (s *Service) SystemJobs(ctx context.Context, manager string) ([]SystemJob, error) {
	return survey(ctx, s, manager, (*surveyor).jobs)
}

// surveyor takes one look at a system, in which the jobs are asked for at most once.
type surveyor struct {
	*session
	known []SystemJob
}

func survey[T any](ctx context.Context, s *Service, manager string, look func(*surveyor, context.Context) (T, error)) (T, error) {
	c, err := s.use(ctx, manager)
	if err != nil {
		var nothing T
		return nothing, err
	}
	return look(&surveyor{session: c}, ctx)
}

func (v *surveyor) jobs(ctx context.Context) ([]SystemJob, error) {
	if v.known != nil {
		return v.known, nil
	}
	tracked := map[string][]*record{}
	for _, r := range v.liveJobs() {
		tracked[r.NativeID] = append(tracked[r.NativeID], r)
	}
	jobs := []SystemJob{}
	err := v.query(ctx, definitions.Jobs, definitions.Variables{}, func(r definitions.Record) {
		if id := jobID(&r); id != "" && !lifecycle.State(r.State).Final() {
			ownID := trackedAs(tracked[id], &r)
			jobs = append(jobs, SystemJob{
				NativeID: id, Task: r.Task, ID: ownID, Name: r.Name, User: r.User, Own: ownID != "" || r.User == v.user, Queue: r.Queue,
				State: cmp.Or(r.State, "unknown"), NativeState: r.NativeState, Reason: r.Reason, Nodes: r.Nodes, Cores: r.Cores,
			})
		}
	})
	if err == nil {
		v.known = jobs
	}
	return jobs, err
}

// trackedAs returns the id of the record, among those with a listed job's native id, that is of that job; or "".
// A list of everybody's jobs may have no tags, so a job that the status query misses is not taken for a listed one.
func trackedAs(candidates []*record, listed *definitions.Record) string {
	isListed := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.Missing.IsZero() }
	for _, r := range candidates {
		match := r.identity().Compare(r.NativeID, listed, false)
		if match == identity.Proven || (match == identity.Presumed && r.some(isListed)) {
			return r.ID
		}
	}
	return ""
}

// named runs a command, and those that it merges, and joins the records of each name.
// withJobs is whether the list of jobs is to fill in the rest.
func (v *surveyor) named(ctx context.Context, command string) (records []*definitions.Record, withJobs bool, err error) {
	byName := map[string]*definitions.Record{}
	for seen := []string{}; command != "" && !slices.Contains(seen, command); command = v.definition().Commands.Get(command).Merge {
		if command == definitions.Jobs {
			return records, true, nil
		}
		seen = append(seen, command)
		err := v.query(ctx, command, definitions.Variables{}, func(r definitions.Record) {
			if known := byName[r.Name]; known != nil {
				fill(known, &r)
			} else if len(seen) == 1 && r.Name != "" {
				byName[r.Name], records = &r, append(records, &r)
			}
		})
		if err != nil {
			return nil, false, err
		}
	}
	return records, false, nil
}

func fill(r, more *definitions.Record) {
	r.State, r.NativeState, r.Reason = cmp.Or(r.State, more.State), cmp.Or(r.NativeState, more.NativeState), cmp.Or(r.Reason, more.Reason)
	r.Cores, r.CoresUsed = cmp.Or(r.Cores, more.Cores), cmp.Or(r.CoresUsed, more.CoresUsed)
	r.GPUs, r.GPUsUsed = cmp.Or(r.GPUs, more.GPUs), cmp.Or(r.GPUsUsed, more.GPUsUsed)
	r.Running, r.Queued, r.MaxWalltime = cmp.Or(r.Running, more.Running), cmp.Or(r.Queued, more.Queued), cmp.Or(r.MaxWalltime, more.MaxWalltime)
	r.Default, r.Jobs, r.Queues = r.Default || more.Default, union(r.Jobs, more.Jobs...), union(r.Queues, more.Queues...)
}

func union(items []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (v *surveyor) queues(ctx context.Context) ([]Queue, error) {
	records, withJobs, err := v.named(ctx, definitions.Queues)
	var jobs []SystemJob
	if withJobs {
		jobs, err = v.jobs(ctx)
	}
	running, queued := map[string]int{}, map[string]int{}
	for _, job := range jobs {
		counts, tasks := running, 1
		if lifecycle.State(job.State) == lifecycle.Queued || lifecycle.State(job.State) == lifecycle.Held {
			counts = queued
		}
		if array, err := definitions.ParseArray(strings.Trim(job.Task, "[]")); job.Task != "" && err == nil {
			tasks = len(array.Indices)
		}
		// A job may wait in several queues at once.
		for queue := range strings.SplitSeq(job.Queue, ",") {
			counts[queue] += tasks
		}
	}
	queues := make([]Queue, len(records))
	for i, r := range records {
		queues[i] = Queue{Name: r.Name, State: r.State, NativeState: r.NativeState, Default: r.Default, Running: r.Running, Queued: r.Queued}
		if withJobs {
			queues[i].Running, queues[i].Queued = new(running[r.Name]), new(queued[r.Name])
		}
		if r.MaxWalltime != nil {
			queues[i].MaxWalltime = document.Duration(time.Duration(*r.MaxWalltime) * time.Second)
		}
	}
	return queues, err
}

func (v *surveyor) nodes(ctx context.Context) ([]Node, error) {
	records, withJobs, err := v.named(ctx, definitions.Nodes)
	var jobs []SystemJob
	if withJobs {
		jobs, err = v.jobs(ctx)
	}
	onNode := map[string][]string{}
	for _, job := range jobs {
		for _, node := range job.Nodes {
			onNode[node] = union(onNode[node], job.NativeID)
		}
	}
	nodes := make([]Node, len(records))
	for i, r := range records {
		nodes[i] = Node{
			Name: r.Name, State: cmp.Or(r.State, "unknown"), NativeState: r.NativeState, Reason: r.Reason, Cores: r.Cores, CoresUsed: r.CoresUsed,
			GPUs: r.GPUs, GPUsUsed: r.GPUsUsed, Jobs: union(r.Jobs, onNode[r.Name]...), Queues: r.Queues,
		}
	}
	return nodes, err
}

// toolKeys has the table of a launch that holds a kind's attributes, where that is not attributes.
var toolKeys = map[definitions.Kind]string{definitions.Profiler: "profile", definitions.Debugger: "debug"}

// Choices returns the values that a manager's host offers for the settings of a
// definition, by the key that each has in a launch.
func (s *Service) Choices(ctx context.Context, manager string, tool *definitions.Definition) (map[string][]string, error) {
	c, err := s.use(ctx, manager)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	if tool.Commands.Has(definitions.Queues) && tool.HonoursResource("queue") {
		sources["resources.queue"] = definitions.Queues
	}
	for name, attribute := range tool.Attributes.All() {
		if attribute.ChoicesFrom != "" {
			sources[cmp.Or(toolKeys[tool.Kind], "attributes")+"."+name] = attribute.ChoicesFrom
		}
	}
	probe := &session{config: c.config, host: c.host, user: c.user, directory: c.directory, inbox: c.inbox}
	probe.tools.Store(probe.toolsFor(tool))
	choices, answers := map[string][]string{}, map[string][]string{}
	for key, command := range sources {
		if answers[command] == nil {
			names, seen := []string{}, map[string]bool{"": true}
			err := probe.query(ctx, command, definitions.Variables{}, func(r definitions.Record) {
				if !seen[r.Name] {
					seen[r.Name], names = true, append(names, r.Name)
				}
			})
			if answers[command] = names; err != nil {
				return nil, err
			}
		}
		choices[key] = answers[command]
	}
	return choices, nil
}
