// Package submit takes a job from the state submitting to its scheduler's queue, exactly once, whatever
// process or link dies on the way. It also adopts jobs that were submitted elsewhere.
//
// Each submission has a goroutine, which outlives its request. Drain and Wait end them.
package submit

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/shell"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/notify"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Submission is a job to submit.
type Submission struct {
	// ID is made up if it is empty.
	ID, Manager, Host string
	Launch            json.RawMessage
	// Origin is the folder that the launch's relative paths start at.
	Origin string
	After  []records.Dependency
	// Allocation is set if the job is to be one, and Within if it is to run in one.
	Allocation *allocation.Holding
	Within     *records.Within
	Rerun      records.Rerun
	// Draft is the job as far as it can be rendered without the host, and Render
	// finishes it once the manager runs and the jobs that it waits for have ids.
	Draft  *Rendered
	Render func(context.Context, jobhost.Site) (*Rendered, error)
	// Prepare is the sync and build that come first, or nil.
	Prepare func(context.Context, *jobhost.JobHost) (Preparation, error)
}

// Rendered is a job that is ready to send.
type Rendered struct {
	Name string
	// Files go into the job's folder.
	Files map[string]string
	// Runtime is what the job script needs in the manager's directory.
	Runtime jobscript.Runtime
	Command definitions.Invocation
	// Sibling is the path from which Command should take jobscript.BatchName, if a file can be made there.
	Sibling string
	// NeedsCwd is whether the job would run in a wrong folder if Command ran elsewhere than in Cwd.
	NeedsCwd bool
	// Stdout and Stderr are empty for the files in the job's folder.
	Cwd, Stdout, Stderr shell.Word
	Tasks               []int
	Walltime            time.Duration
	Hold, Interactive   bool
	Redirects           bool
	// Cores is how many it asks for, and Memory the bytes for each node.
	Cores  int
	Memory int64
	// Ranks is how many a launcher starts. Opaque is whether the job may start its own.
	Ranks    int
	Opaque   bool
	Launcher string
	Wrapped  jobscript.Wrapped
	Profiler string
	Checker  string
	Debug    string
	Warnings []string
}

func (r *Rendered) traits() records.Traits {
	return records.Traits{
		Name:        r.Name,
		Warnings:    r.Warnings,
		Walltime:    document.Duration(r.Walltime),
		Interactive: r.Interactive,
		Cwd:         r.Cwd.Text(),
		Redirects:   r.Redirects,
		Ranks:       r.Ranks,
		Cores:       r.Cores,
		Memory:      r.Memory,
		Opaque:      r.Opaque,
		Launcher:    r.Launcher,
		Wrapped:     r.Wrapped,
		Profiler:    r.Profiler,
		Checker:     r.Checker,
		Debug:       r.Debug,
	}
}

// Records is what submitting needs of the job records.
type Records interface {
	Follow()
	Owner() (string, error)
	Flush()
	Turn(ctx context.Context, name, purpose string, waiting func(holder string)) (unlock func(), err error)
	Create(r *records.Record) (existing *records.Record, err error)
	Update(job *records.Record, change func(*records.Record)) (*records.Record, error)
	Read(id string) (*records.Record, error)
	Peek(id string) (*records.Record, error)
	Latest(job *records.Record) (*records.Record, error)
	Watch(id string) (changed <-chan struct{}, stop func())
	Interrupted(r *records.Record) bool
}

// Monitors connects to managers.
type Monitors interface {
	Connect(ctx context.Context, manager string, why managers.Occasion) (*monitor.Monitor, error)
	ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*monitor.Monitor, error)
	Paused(manager string) bool
}

// Queries shows jobs, and waits for them.
type Queries interface {
	View(r *records.Record) records.Job
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (records.Job, error)
}

// Canceller ends a job that is cancelled or refused on its way.
type Canceller interface {
	SendOwed(ctx context.Context, m *monitor.Monitor, r *records.Record)
	CancelInterrupted(ctx context.Context, m *monitor.Monitor, r *records.Record) error
	Withdraw(ctx context.Context, m *monitor.Monitor, r *records.Record) (*records.Record, error)
}

// Terminals starts an interactive job.
type Terminals interface {
	Open(ctx context.Context, m *monitor.Monitor, r *records.Record, command *scheduler.Submission) (string, error)
}

// JobHosts gives a job's sync and build their host.
type JobHosts interface {
	On(m *monitor.Monitor, r *records.Record) *jobhost.JobHost
}

// Parts is what a Submitter works with.
type Parts struct {
	Records   Records
	Monitors  Monitors
	Queries   Queries
	Canceller Canceller
	Terminals Terminals
	JobHosts  JobHosts
}

// Submitter sends jobs.
type Submitter struct {
	parts Parts
	// lifetime ends when Slipway closes. draining ends with Drain, for work that is not worth waiting for.
	lifetime, draining context.Context
	beginDrain         context.CancelFunc

	senders sync.WaitGroup
	// sent is signalled as each sender ends.
	sent notify.Signal

	mu sync.Mutex
	// slots bounds, by manager, the submit commands that run at once.
	slots map[string]chan struct{}
}

// New returns a Submitter, whose senders give up when lifetime ends.
func New(lifetime context.Context, parts Parts) *Submitter {
	s := &Submitter{parts: parts, lifetime: lifetime, sent: notify.New(), slots: map[string]chan struct{}{}}
	s.draining, s.beginDrain = context.WithCancel(lifetime)
	return s
}

// Drain ends syncs and builds, and lets the other submissions finish for as long as they make progress.
// One that hangs is found again, or sent again, by the next process.
func (s *Submitter) Drain() {
	const stall = 10 * time.Second
	s.beginDrain()
	idle := make(chan struct{})
	go func() {
		s.senders.Wait()
		close(idle)
	}()
	for {
		select {
		case <-s.sent:
		case <-idle:
			return
		case <-time.After(stall):
			return
		}
	}
}

// Wait waits for the senders that Drain has left, once the lifetime has ended.
func (s *Submitter) Wait() { s.senders.Wait() }

// takeSlot waits until fewer than four of a manager's submit commands run.
func (s *Submitter) takeSlot(ctx context.Context, manager string) (release func(), err error) {
	s.mu.Lock()
	if s.slots[manager] == nil {
		s.slots[manager] = make(chan struct{}, 4)
	}
	slots := s.slots[manager]
	s.mu.Unlock()
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
