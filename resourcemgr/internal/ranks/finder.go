// Package ranks finds the processes of a running job, and the ways into its nodes.
package ranks

import (
	"context"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Process is one rank of a running job. If a script has started no ranks, its programs are numbered instead.
type Process struct {
	Rank    int    `json:"rank"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Program string `json:"program,omitempty" jsonschema:"The name of its file, for a script or an adopted job."`
	OwnRank *int   `json:"ownRank,omitempty" jsonschema:"Its rank in its own MPI program, if rank is numbered on from another that the job runs at the same time."`

	// These tell the process from another that has its pid. One that a search has found has its start time, as in
	// /proc/PID/stat. One that the job has put on record has Job in its variable SLIPWAY_JOB.
	Started string `json:"-"`
	Job     string `json:"-"`
	// Wrapped is set if the pid is that of the launch's wrapper.
	Wrapped jobscript.Wrapped `json:"-"`
	// ranked is whether a search has taken Rank from the launcher's variables.
	ranked bool
}

// Unsearched is a node on which a job's processes could not be looked for.
type Unsearched struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Found is what is found of a running job.
type Found struct {
	// Processes are in the order of their ranks.
	Processes []Process
	// Missing holds the other ranks that the job should have.
	Missing    []int
	Unsearched []Unsearched
	// Unfollowed holds the nodes on which the job runs a launcher, or ssh, of which no process is found.
	Unfollowed []string
}

// complete is false if a look a moment later may find more.
func (f Found) complete() bool {
	if len(f.Processes) == 0 || len(f.Missing) > 0 {
		return false
	}
	return f.Processes[0].ranked || len(f.Unfollowed) == 0
}

// Queries is what a Finder needs to know of jobs.
type Queries interface {
	NoticeStart(ctx context.Context, id string) error
	Reach(ctx context.Context, id string) (*monitor.Monitor, *records.Record, error)
}

// Records gives the latest record of a live job, or nil.
type Records interface {
	LiveRecord(id string) *records.Record
}

// Finder finds ranks. It has no state of its own.
type Finder struct {
	queries Queries
	records Records
}

// NewFinder returns a Finder.
func NewFinder(queries Queries, stored Records) *Finder {
	return &Finder{queries: queries, records: stored}
}

// Processes is Find for a caller that knows how many ranks to expect.
func (f *Finder) Processes(ctx context.Context, id string, task int) ([]Process, error) {
	found, err := f.Find(ctx, id, task)
	return found.Processes, err
}

// Find lists the ranks of a running job, or of one task of it. Ranks that are still starting get a few seconds to appear.
func (f *Finder) Find(ctx context.Context, id string, task int) (Found, error) {
	if err := f.queries.NoticeStart(ctx, id); err != nil {
		return Found{}, err
	}
	deadline := time.Now().Add(monitor.BriefWait)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		s, err := f.newSearch(ctx, id, task)
		if err != nil {
			return Found{}, err
		}
		if task == records.NoTask && s.job.IsArray() {
			return Found{}, fault.At("task", "job %s is an array; name one of its tasks", id)
		}
		if s.unit.State != lifecycle.Running && s.unit.State != lifecycle.Suspended {
			return Found{}, nil
		}
		found, err := s.find(ctx)
		if err != nil {
			return Found{}, err
		}
		if found.complete() || time.Now().After(deadline) {
			return found, nil
		}
		select {
		case <-ctx.Done():
			return Found{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (f *Finder) newSearch(ctx context.Context, id string, task int) (*search, error) {
	m, r, err := f.queries.Reach(ctx, id)
	if err != nil {
		return nil, err
	}
	unit, err := r.UnitOf(task)
	if err != nil {
		return nil, err
	}
	return &search{monitor: m, records: f.records, job: r, task: task, unit: unit}, nil
}

// WayIn is a command, for the manager's host, that starts a shell on one of a job's nodes.
type WayIn struct {
	// Env holds NAME=value.
	Argv, Env, Unset []string
}

// WaysIn returns the way into each node that has a script. The shell there reads its
// commands from standard input, or from that script, which must have the same.
func (f *Finder) WaysIn(ctx context.Context, id string, task int, scripts map[string]shell.Word) (map[string]WayIn, error) {
	s, err := f.newSearch(ctx, id, task)
	if err != nil {
		return nil, err
	}
	target, err := s.checkedTarget(ctx)
	if err != nil {
		return nil, err
	}
	ways := map[string]WayIn{}
	for node, script := range scripts {
		command, err := s.monitor.SchedulerOf(s.job).EnterCommand(ctx, target, node, script)
		if err != nil {
			return nil, err
		}
		ways[node] = WayIn{Argv: command.Argv, Env: command.Env, Unset: command.Unset}
	}
	return ways, nil
}
