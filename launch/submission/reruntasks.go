package submission

import (
	"cmp"
	"maps"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// FailedTasks is the Rerun.Tasks that stands for the tasks that did not complete.
const FailedTasks = "failed"

// takeTasks narrows a launch to some tasks of the first of runs. The others are that job's later runs.
func takeTasks(d *description.Description, tasks string, runs []resourcemgr.Run, from *lineage) (err error) {
	job := &runs[0]
	if job.TaskStates == nil {
		return fault.At("tasks", "job %s is not an array; run all of it again", job.ID)
	}
	var part *definitions.Array
	if tasks == FailedTasks {
		part, err = failedTasks(runs, from)
	} else {
		part, err = namedTasks(tasks, job)
	}
	if err != nil {
		return err
	}
	for i := range runs {
		for _, task := range part.Indices {
			if state, has := runs[i].TaskStates[task]; has && !state.Final() {
				return fault.New(fault.Conflict,
					"task %d is still %s in job %s; wait for its end, or cancel it", task, state, runs[i].ID)
			}
		}
	}
	if own, err := definitions.ParseArray(d.Array); err == nil {
		part.Limit = cmp.Or(part.Limit, own.Limit)
	}
	whole := definitions.Array{Indices: slices.Sorted(maps.Keys(job.TaskStates))}
	d.Array, d.WholeArray = part.String(), cmp.Or(d.WholeArray, whole.String())
	return nil
}

func namedTasks(tasks string, job *resourcemgr.Run) (*definitions.Array, error) {
	part, err := definitions.ParseArray(tasks)
	if err != nil {
		return nil, fault.At("tasks", "is not %q, and so %v", FailedTasks, err)
	}
	for _, task := range part.Indices {
		if _, has := job.TaskStates[task]; !has {
			return nil, fault.At("tasks", "job %s has no task %d", job.ID, task)
		}
	}
	return part, nil
}

// failedTasks returns those that did not complete in the first of runs, and whose latest run has not either.
func failedTasks(runs []resourcemgr.Run, from *lineage) (*definitions.Array, error) {
	job := &runs[0]
	if !job.State.Final() {
		return nil, fault.New(fault.Conflict,
			"job %s is still %s, so more of its tasks may fail; wait for its end, or name the tasks", job.ID, job.State)
	}
	var failed, mended definitions.Array
	for _, task := range slices.Sorted(maps.Keys(job.TaskStates)) {
		var latest lifecycle.State
		for i := range runs {
			latest = cmp.Or(runs[i].TaskStates[task], latest)
		}
		switch {
		case job.TaskStates[task] == lifecycle.Completed:
		case latest == lifecycle.Completed:
			mended.Indices = append(mended.Indices, task)
		default:
			failed.Indices = append(failed.Indices, task)
		}
	}
	switch {
	case failed.Indices == nil && mended.Indices == nil:
		return nil, fault.New(fault.Conflict, "all tasks of job %s have completed", job.ID)
	case failed.Indices == nil:
		return nil, fault.New(fault.Conflict, "all tasks of job %s have completed, there or in a later rerun", job.ID)
	case mended.Indices != nil:
		from.warn("array: the tasks that have completed in a later rerun are left out: %.200s", &mended)
	}
	return &failed, nil
}
