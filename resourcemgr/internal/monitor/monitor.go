// Package monitor gathers evidence about jobs, from their own files and from their scheduler, and feeds it to the
// state machine in package lifecycle.
//
// Each connected manager has a Monitor with two goroutines, which end with the connection: one empties the
// manager's inbox, and one asks its scheduler. The Pool holds the Monitors.
package monitor

import (
	"context"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Records is what monitoring needs of the job records.
type Records interface {
	Peek(id string) (*records.Record, error)
	Update(job *records.Record, change func(*records.Record)) (*records.Record, error)
	Live(manager string) []*records.Record
	CountLive(manager string) int
	Dependants(id string) []*records.Record
	AllocationOf(r *records.Record) *records.Record
	JobsWithin(allocation *records.Record) []*records.Record
	Doomed(r *records.Record) bool
	Interrupted(r *records.Record) bool
	MarkStale(r *records.Record)
	MarkAllStale(manager string)
}

// Canceller ends the jobs that a status query shows to need it.
type Canceller interface {
	// SendOwed sends the cancels that are on record, and that nobody is sending.
	SendOwed(ctx context.Context, m *Monitor, r *records.Record)
	// DropDoomed takes out of the queue a job whose dependency has failed.
	DropDoomed(ctx context.Context, m *Monitor, r *records.Record)
}

// Monitor keeps the jobs of one connected manager up to date.
type Monitor struct {
	*managers.Connection
	jobs      Records
	canceller Canceller

	began    time.Time
	schedule *schedule
	// firstPoll closes once the jobs from before the connection have been looked into.
	firstPoll    chan struct{}
	requeueCodes requeueCodes
	changes      atomic.Int64
}

func newMonitor(connection *managers.Connection, jobs Records, canceller Canceller) *Monitor {
	return &Monitor{
		Connection: connection,
		jobs:       jobs,
		canceller:  canceller,
		began:      time.Now(),
		schedule:   newSchedule(),
		firstPoll:  make(chan struct{}),
	}
}

// Sees reports whether a job is on this host, and on this very login node if only that can see it.
func (m *Monitor) Sees(r *records.Record) bool {
	return r.Host == m.Config.Host && (r.Machine == "" || r.Machine == m.Host.Node())
}

// IsCurrent reports whether this Monitor has seen to it that a record is up to date.
func (m *Monitor) IsCurrent(r *records.Record) bool {
	return m.Sees(r) && (m.hasPolled() || r.Submitted.After(m.began) || r.Learnt.After(m.began))
}

func (m *Monitor) hasPolled() bool {
	select {
	case <-m.firstPoll:
		return true
	default:
		return false
	}
}

// LiveJobs returns the manager's live jobs that this Monitor sees.
func (m *Monitor) LiveJobs() []*records.Record {
	return slices.DeleteFunc(m.jobs.Live(m.Config.Name), func(r *records.Record) bool { return !m.Sees(r) })
}

// Changes counts the changes to the manager's jobs that clients could see.
func (m *Monitor) Changes() int64 { return m.changes.Load() }

// JobDirectory returns a job's folder: where it is, or where it will be. An adopted job has none.
func (m *Monitor) JobDirectory(r *records.Record) string {
	if r.Directory != "" || r.Adopted() {
		return r.Directory
	}
	return path.Join(m.Directory, jobscript.Jobs, r.Folder)
}

// Update saves a change to a job's record, and fills in its directory.
func (m *Monitor) Update(job *records.Record, change func(*records.Record)) (*records.Record, error) {
	return m.jobs.Update(job, func(r *records.Record) {
		r.Directory = m.JobDirectory(r)
		change(r)
	})
}

// EndUnsent gives a final state to a job that the scheduler never had.
func (m *Monitor) EndUnsent(job *records.Record, state lifecycle.State, reason string) error {
	_, err := m.Update(job, func(r *records.Record) { r.EndUnsent(state, reason) })
	return err
}

// Target names one copy of a job, or of one of its tasks, to the scheduler.
func (m *Monitor) Target(r *records.Record, task int, nativeID string) scheduler.Target {
	return scheduler.Target{
		NativeID:  nativeID,
		Cluster:   r.Cluster,
		Task:      task,
		Folder:    r.Folder,
		Directory: m.JobDirectory(r),
	}
}
