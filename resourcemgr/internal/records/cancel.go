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
	r.Change(r.chosen(task), func(index int, u *lifecycle.Unit) {
		if was, err := before.UnitOf(index); err == nil && !u.State.Final() {
			u.Cancelling = was.Cancelling
		}
	})
}

// OweCancel names the process that is to tell the scheduler of a cancel, or with "" none.
func (r *Record) OweCancel(task int, canceller string) {
	if task == NoTask {
		r.Canceller = canceller
		return
	}
	r.Each(task, func(u *lifecycle.Unit) { u.Canceller = canceller })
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
	for task, unit := range r.Tasks.All() {
		if owed(unit) {
			tasks = append(tasks, task)
		}
	}
	return tasks
}
