package records

import (
	"cmp"

	"slipway/resourcemgr/lifecycle"
)

// Anyone is the Canceller of a job whose cancel is left to whichever process next can send it.
const Anyone = "-"

// SetCancelling notes that the end of the job, or of one task, has been asked for.
func (r *Record) SetCancelling(task int) {
	if task == NoTask && !r.State.Final() {
		r.Cancelling = true
	}
	r.Each(task, func(u *lifecycle.Unit) { u.Cancelling = u.Cancelling || !u.State.Final() })
}

// CallOffCancel takes back SetCancelling, except for the tasks that were being cancelled before it.
func (r *Record) CallOffCancel(task int, before *Record) {
	if task == NoTask && !r.State.Final() {
		r.Cancelling = false
	}
	for index, unit := range r.Units() {
		if unit.State.Final() || (task != NoTask && task != index) {
			continue
		}
		if was, err := before.UnitOf(index); err == nil {
			unit.Cancelling = was.Cancelling
		}
	}
}

// OweCancel names the process that is to tell the scheduler of a cancel.
func (r *Record) OweCancel(task int, canceller string) {
	if unit, err := r.UnitOf(task); err == nil {
		unit.Canceller = canceller
	}
}

// Canceller returns the name under which this process sends cancels. On a full disk it has none of its own.
func (s *Store) Canceller() string {
	owner, _ := s.disk.Owner()
	return cmp.Or(owner, Anyone)
}

// OwedCancels returns the tasks, or NoTask, whose cancel the scheduler has not been told of, and nobody is sending.
func (s *Store) OwedCancels(r *Record) (tasks []int) {
	owed := func(u *lifecycle.Unit) bool {
		return u.Canceller != "" && !u.State.Final() && !s.disk.Alive(u.Canceller)
	}
	if owed(&r.Unit) {
		return []int{NoTask}
	}
	for i := range r.Tasks {
		if owed(&r.Tasks[i].Unit) {
			tasks = append(tasks, r.Tasks[i].Index)
		}
	}
	return tasks
}
