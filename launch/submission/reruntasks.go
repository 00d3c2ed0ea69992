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
	if err := refuseLive(runs, part.Indices); err != nil {
		return err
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
		return nil, fault.At("tasks", "%v; give indices such as 3,7-9, or %q", err, FailedTasks)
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

// tasksOf returns the tasks of the first of runs, or only NoTask. A script's are not known if its build has failed.
func tasksOf(runs []resourcemgr.Run) []int {
	for i := range runs {
		if runs[i].TaskStates != nil {
			return slices.Sorted(maps.Keys(runs[i].TaskStates))
		}
	}
	return []int{resourcemgr.NoTask}
}

// stateIn returns a task's state in a run, or "" if that leaves the task out.
func stateIn(run *resourcemgr.Run, task int) lifecycle.State {
	if run.TaskStates == nil {
		return run.State
	}
	return run.TaskStates[task]
}

// refuseLive fails if one of runs has not ended some of the tasks.
func refuseLive(runs []resourcemgr.Run, tasks []int) error {
	const advice = "and a rerun would write to the same files; wait for its end, or cancel it"
	for i := range runs {
		for _, task := range tasks {
			switch state := stateIn(&runs[i], task); {
			case state == "" || state.Final():
			case task == resourcemgr.NoTask:
				return fault.New(fault.Conflict, "job %s is still %s, %s", runs[i].ID, state, advice)
			default:
				return fault.New(fault.Conflict, "task %d is still %s in job %s, %s", task, state, runs[i].ID, advice)
			}
		}
	}
	return nil
}

// latestRuns returns the ids of the runs to wait for in place of the first of runs: for each task, the latest that has it.
func latestRuns(runs []resourcemgr.Run, on resourcemgr.Condition) (ids []string, _ error) {
	for _, task := range tasksOf(runs) {
		latest := &runs[0]
		for i := range runs {
			if stateIn(&runs[i], task) != "" {
				latest = &runs[i]
			}
		}
		state := stateIn(latest, task)
		switch {
		case on == resourcemgr.Any || !state.Final() || latest.State == lifecycle.Completed:
			if !slices.Contains(ids, latest.ID) {
				ids = append(ids, latest.ID)
			}
		case state != lifecycle.Completed:
			return nil, fault.New(fault.Conflict, "job %s, which has not completed; rerun that one first", latest.ID)
		}
	}
	return ids, nil
}
