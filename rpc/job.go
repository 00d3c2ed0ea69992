package rpc

import (
	"fmt"

	"slipway/launch/fetch"
	"slipway/launch/processes"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type jobParams struct {
	ID string `json:"id"`
}

type taskParams struct {
	jobParams
	Task *int `json:"task,omitempty" jsonschema:"One task of an array."`
}

// task returns the index, or NoTask. If a client sends the number that NoTask has, it gets one that no array has.
func (p *taskParams) task() int {
	switch {
	case p.Task == nil:
		return resourcemgr.NoTask
	case *p.Task == resourcemgr.NoTask:
		return *p.Task - 1
	}
	return *p.Task
}

type getParams struct {
	taskParams
	Refresh bool `json:"refresh,omitempty" jsonschema:"Ask the scheduler now, and read the reports of an incomplete check again."`
	Usage   bool `json:"usage,omitempty" jsonschema:"Learn what the job, or each of its tasks, has used, if it has ended. This starts its manager, unless the figures are on record."`
}

func getJob(r *request, p *getParams) (resourcemgr.Job, error) {
	if p.Refresh {
		if err := r.rm.Jobs.Confirm(r.ctx, p.ID); err != nil {
			return resourcemgr.Job{}, err
		}
	}
	get := r.rm.Jobs.Get
	if p.Usage {
		get = r.rm.Jobs.GetWithUsage
	}
	job, err := get(r.ctx, p.ID, p.task())
	if err != nil {
		return job, err
	}
	return r.launches.Checkers.Complete(r.ctx, job, p.Refresh, r.report), nil
}

func listJobs(r *request, p *resourcemgr.Filter) (resourcemgr.Listing, error) {
	return r.rm.Jobs.List(r.ctx, *p)
}

type tasksParams struct {
	jobParams
	State lifecycle.State `json:"state,omitempty"`
	resourcemgr.Page
}

func listTasks(r *request, p *tasksParams) (resourcemgr.TaskListing, error) {
	return r.rm.Jobs.Tasks(r.ctx, p.ID, p.State, p.Page)
}

func pruneJobs(r *request, p *resourcemgr.Pruning) (resourcemgr.Pruned, error) {
	return r.rm.Pruner.Prune(r.ctx, *p, r.Progress)
}

func fetchFiles(r *request, p *fetch.Request) (fetch.Result, error) {
	return r.launches.Fetcher.Fetch(r.ctx, *p, r.report)
}

type adoptParams struct {
	Manager  string `json:"manager"`
	NativeID any    `json:"nativeId" jsonschema:"The scheduler's id, as text or a number."`
}

func adoptJob(r *request, p *adoptParams) (resourcemgr.Job, error) {
	return r.rm.Submitter.Adopt(r.ctx, p.Manager, fmt.Sprint(p.NativeID))
}

// Processes is the result of job/processes.
type Processes = processes.List

func jobProcesses(r *request, p *taskParams) (Processes, error) {
	return processes.All(r.ctx, r.rm.Ranks, p.ID, p.task())
}
