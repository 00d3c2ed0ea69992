package records

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// IsArray reports whether the job has tasks.
func (r *Record) IsArray() bool { return !r.Tasks.IsZero() }

// Units iterates over an array's tasks, or else over the job alone, as NoTask. Tasks share their units with each other
// and with other records, so only Each and Change may change one.
func (r *Record) Units() iter.Seq2[int, *lifecycle.Unit] {
	if r.IsArray() {
		return r.Tasks.All()
	}
	return func(yield func(int, *lifecycle.Unit) bool) { yield(NoTask, &r.Unit) }
}

// Indices returns those of Units.
func (r *Record) Indices() []int {
	if r.IsArray() {
		return r.Tasks.Indices()
	}
	return []int{NoTask}
}

// Change calls change for those of Units that have the given indices. It must not keep the unit that it gets.
func (r *Record) Change(indices []int, change func(task int, u *lifecycle.Unit)) {
	if !r.IsArray() && slices.Contains(indices, NoTask) {
		change(NoTask, &r.Unit)
	}
	if tasks, changed := r.Tasks.Change(indices, change); changed {
		r.Tasks = tasks
	}
}

// Each is Change for one task, or with NoTask for all units.
func (r *Record) Each(task int, visit func(*lifecycle.Unit)) {
	r.Change(r.chosen(task), func(_ int, u *lifecycle.Unit) { visit(u) })
}

// chosen returns one task's index, or with NoTask those of all units.
func (r *Record) chosen(task int) []int {
	if task == NoTask {
		return r.Indices()
	}
	return []int{task}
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
	return r.State == lifecycle.Lost || r.Tasks.Count()[lifecycle.Lost] > 0
}

// MayChange reports whether there may yet be news of a unit. A lost one can still report its end.
func MayChange(u *lifecycle.Unit) bool { return !u.State.Final() || u.State == lifecycle.Lost }

// UnitOf returns one task, or with NoTask the job as a whole. As with Units, a task is only to be read.
func (r *Record) UnitOf(task int) (*lifecycle.Unit, error) {
	if task == NoTask {
		return &r.Unit, nil
	}
	if !r.IsArray() {
		return nil, fault.At("task", "job %s is not an array", r.ID)
	}
	unit := r.Tasks.Get(task)
	if unit == nil {
		return nil, fault.New(fault.NotFound, "job %s has no task %d", r.ID, task).
			Advise(fault.ListTasks, "job/tasks lists its tasks")
	}
	return unit, nil
}

// SetTasks replaces the array's tasks with new ones, in the job's own state.
func (r *Record) SetTasks(indices []int) {
	status := lifecycle.Status{NativeID: r.NativeID, State: r.State}
	r.Tasks = lifecycle.NewTasks(indices, lifecycle.Unit{Status: status})
}

// EachUnsent calls visit for the units that the scheduler is not known to have.
func (r *Record) EachUnsent(visit func(*lifecycle.Unit)) {
	r.Each(NoTask, func(u *lifecycle.Unit) {
		if u.State == lifecycle.Submitting {
			visit(u)
		}
	})
}

// Accept notes that the scheduler has the job. The job's journal may have told its native id already.
func (r *Record) Accept(nativeID string, state lifecycle.State) {
	nativeID = cmp.Or(nativeID, r.NativeID)
	if nativeID == "" {
		return
	}
	r.NativeID = cmp.Or(r.NativeID, nativeID)
	now := time.Now().UTC()
	if r.Accepted.IsZero() {
		r.Accepted = now
	}
	r.EachUnsent(func(u *lifecycle.Unit) {
		u.NativeID = nativeID
		u.Enter(state, "", now)
	})
}

// EndUnsent gives a final state to a job that the scheduler never had.
func (r *Record) EndUnsent(state lifecycle.State, reason string) {
	r.Owner = ""
	now := time.Now().UTC()
	r.EachUnsent(func(u *lifecycle.Unit) { u.Enter(state, reason, now) })
}
