package records

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// Units iterates over an array's tasks, or else over the job alone, as NoTask.
func (r *Record) Units() iter.Seq2[int, *lifecycle.Unit] {
	return func(yield func(int, *lifecycle.Unit) bool) {
		if len(r.Tasks) == 0 {
			yield(NoTask, &r.Unit)
		}
		for i := range r.Tasks {
			if !yield(r.Tasks[i].Index, &r.Tasks[i].Unit) {
				return
			}
		}
	}
}

// Each calls visit for one task, or with NoTask for all units.
func (r *Record) Each(task int, visit func(*lifecycle.Unit)) {
	for index, unit := range r.Units() {
		if task == NoTask || task == index {
			visit(unit)
		}
	}
}

// Some reports whether a condition holds for any unit.
func (r *Record) Some(holds func(*lifecycle.Unit) bool) bool {
	for _, unit := range r.Units() {
		if holds(unit) {
			return true
		}
	}
	return false
}

// SomeLost reports whether the job, or one of its tasks, is lost.
func (r *Record) SomeLost() bool {
	return r.Some(func(u *lifecycle.Unit) bool { return u.State == lifecycle.Lost })
}

// MayChange reports whether there may yet be news of a unit. A lost one can still report its end.
func MayChange(u *lifecycle.Unit) bool { return !u.State.Final() || u.State == lifecycle.Lost }

// UnitOf returns one task, or with NoTask the job as a whole.
func (r *Record) UnitOf(task int) (*lifecycle.Unit, error) {
	if task == NoTask {
		return &r.Unit, nil
	}
	if len(r.Tasks) == 0 {
		return nil, fault.At("task", "job %s is not an array", r.ID)
	}
	i, found := slices.BinarySearchFunc(r.Tasks, task, func(t lifecycle.Task, index int) int { return t.Index - index })
	if !found {
		return nil, fault.New(fault.NotFound, "job %s has no task %d", r.ID, task).
			Advise(fault.ListTasks, "job/tasks lists its tasks")
	}
	return &r.Tasks[i].Unit, nil
}

// SetTasks replaces the array's tasks with new ones, in the job's own state.
func (r *Record) SetTasks(indices []int) {
	r.Tasks = nil
	status := lifecycle.Status{NativeID: r.NativeID, State: r.State}
	for _, index := range indices {
		r.Tasks = append(r.Tasks, lifecycle.Task{Index: index, Unit: lifecycle.Unit{Status: status}})
	}
}

// EachUnsent calls visit for the units that the scheduler is not known to have.
func (r *Record) EachUnsent(visit func(*lifecycle.Unit)) {
	for _, unit := range r.Units() {
		if unit.State == lifecycle.Submitting {
			visit(unit)
		}
	}
}

// Accept notes that the scheduler has the job. The job's journal may have told its native id already.
func (r *Record) Accept(nativeID string, state lifecycle.State) {
	nativeID = cmp.Or(nativeID, r.NativeID)
	if nativeID == "" {
		return
	}
	r.NativeID = cmp.Or(r.NativeID, nativeID)
	if r.Accepted.IsZero() {
		r.Accepted = time.Now().UTC()
	}
	r.EachUnsent(func(u *lifecycle.Unit) {
		u.NativeID = nativeID
		u.Enter(state, "", time.Now().UTC())
	})
}

// EndUnsent gives a final state to a job that the scheduler never had.
func (r *Record) EndUnsent(state lifecycle.State, reason string) {
	r.Owner = ""
	r.EachUnsent(func(u *lifecycle.Unit) { u.Enter(state, reason, time.Now().UTC()) })
}
