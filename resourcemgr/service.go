// Package resourcemgr submits jobs to managers and knows their states. It takes a
// job that is already rendered, and keeps the launch behind it as opaque JSON.
//
// This package only wires together the parts under internal, each of which owns its state and its goroutines.
package resourcemgr

import (
	"cmp"
	"context"
	"sync"

	"slipway/definitions"
	"slipway/resourcemgr/expiry"
	"slipway/resourcemgr/internal/cluster"
	"slipway/resourcemgr/internal/control"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/output"
	"slipway/resourcemgr/internal/prune"
	"slipway/resourcemgr/internal/query"
	"slipway/resourcemgr/internal/ranks"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/sharedlogin"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/internal/submit"
	"slipway/resourcemgr/internal/terminal"
)

// Options says where a Service keeps things, and whom it tells of changes.
type Options struct {
	// Managers is the folder of the managers' files, and State that of the job records.
	Managers, State string
	Catalog         *definitions.Catalog
	// These three must not block, nor call the Service.
	JobChanged     func(Job)
	JobForgotten   func(id string)
	ManagerChanged func(Manager)
	// ManagerRemoved is called only after Resume, and must not block.
	ManagerRemoved func(name string)
	// AllocationExpiring hears of an allocation ten minutes before its end. It must not block either, and may be nil.
	AllocationExpiring func(Job)
	// Ask puts a question of a login to the user, or fails if nobody can answer.
	Ask func(context.Context, Prompt) (answer string, err error)
	// Hosts is nil for the real ones: this machine, and those behind SSH.
	Hosts managers.Hosts
	// LoginHolder is a command that calls HoldLogin. Without it, logins are not shared with other processes.
	LoginHolder []string
}

// Service is the managers and jobs of one user.
type Service struct {
	Managers  *managers.Registry
	Submitter *submit.Submitter
	Hosts     *jobhost.Hosts
	Jobs      *query.Jobs
	Control   *control.Controller
	Terminals *terminal.Terminals
	Output    *output.Reader
	Ranks     *ranks.Finder
	Cluster   *cluster.View
	Pruner    *prune.Pruner

	disk     *store.Store
	records  *records.Store
	monitors *monitor.Pool
	alarms   *expiry.Alarms

	lifetime context.Context
	end      context.CancelFunc
	resuming sync.WaitGroup
}

// New returns a Service. It reads nothing and starts nothing until it is used.
func New(options Options) *Service {
	s := &Service{disk: store.New(options.State)}
	s.lifetime, s.end = context.WithCancel(context.Background())
	if options.Hosts == nil {
		options.Hosts = managers.RealHosts{}
	}

	s.alarms = expiry.New(func(job Job) {
		if options.AllocationExpiring != nil {
			options.AllocationExpiring(job)
		}
	})
	var startHolder sharedlogin.Start
	if options.LoginHolder != nil {
		startHolder = sharedlogin.Command(options.LoginHolder...)
	}

	s.records = records.New(s.disk, records.Listener{
		Changed: func(r *records.Record) {
			job := s.Jobs.News(r)
			options.JobChanged(job)
			s.alarms.Note(job)
			s.monitors.JobChanged(r)
		},
		Forgotten: func(id string) {
			s.monitors.JobForgotten(id)
			s.alarms.Forget(id)
			s.Pruner.JobForgotten(id)
			options.JobForgotten(id)
		},
		Polled: func() { s.Managers.Rescan() },
	})
	s.Managers = managers.New(managers.Options{
		Folder:      options.Managers,
		State:       options.State,
		Catalog:     options.Catalog,
		Jobs:        s.records,
		Disk:        s.disk,
		Hosts:       options.Hosts,
		StartHolder: startHolder,
		Ask:         options.Ask,
		Changed:     options.ManagerChanged,
		Removed:     options.ManagerRemoved,
		Started:     func(c *managers.Connection) { s.monitors.Start(c) },
	})
	canceller := &control.Canceller{Records: s.records}
	s.monitors = monitor.NewPool(s.Managers, s.records, canceller)
	s.monitors.Current = func(r *records.Record) { s.alarms.Note(r.Job()) }
	s.Jobs = query.New(s.records, s.monitors)
	s.Terminals = terminal.New(s.records, s.Jobs, canceller)
	s.Output = output.NewReader(s.records, s.Jobs, s.monitors, s.Terminals)
	s.Ranks = ranks.NewFinder(s.Jobs, s.records)
	s.Cluster = cluster.NewView(s.monitors, s.Managers)
	s.Control = &control.Controller{
		Lifetime:  s.lifetime,
		Catalog:   options.Catalog,
		Records:   s.records,
		Queries:   s.Jobs,
		Ranks:     s.Ranks,
		Terminals: s.Terminals,
		Canceller: canceller,
	}
	s.Hosts = &jobhost.Hosts{
		State:    options.State,
		Configs:  s.Managers,
		Monitors: s.monitors,
		Records:  s.records,
		Queries:  s.Jobs,
		Locks:    s.disk,
	}
	s.Submitter = submit.New(s.lifetime, submit.Parts{
		Records:   s.records,
		Monitors:  s.monitors,
		Queries:   s.Jobs,
		Canceller: canceller,
		Terminals: s.Terminals,
		JobHosts:  s.Hosts,
	})
	s.Pruner = prune.New(prune.Parts{
		Catalog:   options.Catalog,
		Records:   s.records,
		Disk:      s.disk,
		Managers:  s.Managers,
		Monitors:  s.monitors,
		Queries:   s.Jobs,
		Terminals: s.Terminals,
	})
	return s
}

// HoldLogin is the process that holds a login for all others. It returns when the login has ended, or ctx has.
func HoldLogin(ctx context.Context) error { return sharedlogin.Main(ctx) }

// Resume starts, in the background, the managers that have live jobs. From then on, the managers' files are watched.
func (s *Service) Resume() {
	s.Managers.Watch()
	s.resuming.Go(func() {
		s.records.Follow()
		_ = s.monitors.CatchUp(s.lifetime, s.records.Live("")...)
	})
}

// StartManager starts a manager, makes sure that its scheduler answers, and has it ask about its jobs now.
func (s *Service) StartManager(ctx context.Context, name string) (Manager, error) {
	connection, errStart := s.Managers.Start(ctx, name)
	if connection == nil {
		return Manager{}, errStart
	}
	s.monitors.Of(connection).AskAll(0)
	manager, err := s.Managers.Describe(name)
	return manager, cmp.Or(errStart, err)
}

// Close lets the submissions in hand finish, ends interactive jobs, and stops every manager. Other jobs go on.
func (s *Service) Close() {
	s.Submitter.Drain()
	s.Terminals.Close(func(id string) { _, _ = s.Control.Cancel(s.lifetime, id, NoTask) })
	s.end()
	s.Managers.Close()
	s.Submitter.Wait()
	s.Terminals.Wait()
	s.resuming.Wait()
	s.monitors.Wait()
	s.records.Close()
	s.alarms.Close()
	s.disk.Close()
}
