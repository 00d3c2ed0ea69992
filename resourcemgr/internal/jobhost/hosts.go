package jobhost

import (
	"cmp"
	"context"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
)

// Configs reads a manager's settings.
type Configs interface {
	Config(name string) (managers.Config, *definitions.Definition, error)
}

// Monitors connects to managers.
type Monitors interface {
	Connect(ctx context.Context, manager string, why managers.Occasion) (*monitor.Monitor, error)
	ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*monitor.Monitor, error)
	Running(manager string) *monitor.Monitor
	Paused(manager string) bool
}

// Records reads the job records.
type Records interface {
	Read(id string) (*records.Record, error)
	Peek(id string) (*records.Record, error)
	ReadLive() ([]*records.Record, error)
}

// Queries brings a job up to date.
type Queries interface {
	Current(ctx context.Context, id string) (*records.Record, error)
	Confirm(ctx context.Context, id string) error
}

// Locks are shared by all Slipway processes, and may be held for long.
type Locks interface {
	Turn(ctx context.Context, name, purpose string, waiting func(holder string)) (unlock func(), err error)
}

// Hosts gives out Sites and JobHosts. It has no state of its own.
type Hosts struct {
	// State is the local state folder.
	State    string
	Configs  Configs
	Monitors Monitors
	Records  Records
	Queries  Queries
	Locks    Locks
}

// On returns the host of a job whose manager is connected.
func (h *Hosts) On(m *monitor.Monitor, r *records.Record) *JobHost {
	return &JobHost{
		Site:    SiteOf(m.Connection, r),
		Cwd:     shell.Path(r.Cwd),
		monitor: m,
		job:     r,
		records: h.Records,
		queries: h.Queries,
		locks:   h.Locks,
	}
}

// Of returns the host of a job.
func (h *Hosts) Of(ctx context.Context, id string) (*JobHost, error) {
	return h.connect(ctx, id, managers.OnRequest)
}

// Revisit is Of for work that goes on by itself, which must not repeat a login that has failed.
func (h *Hosts) Revisit(ctx context.Context, id string) (*JobHost, error) {
	return h.connect(ctx, id, managers.InPassing)
}

func (h *Hosts) connect(ctx context.Context, id string, why managers.Occasion) (*JobHost, error) {
	r, err := h.Records.Peek(id)
	if err != nil {
		return nil, err
	}
	m, err := h.Monitors.ConnectFor(ctx, r, why)
	if err != nil {
		return nil, err
	}
	return h.On(m, r), nil
}

// Visit returns a manager's host for work that belongs to no job, in a folder that leave removes.
func (h *Hosts) Visit(ctx context.Context, manager, origin string) (_ *JobHost, leave func(), _ error) {
	m, err := h.Monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return nil, nil, err
	}
	visit := h.On(m, &records.Record{Folder: ".visit." + store.Token(), Origin: origin})
	folder := visit.Place.Directory.Text()
	return visit, func() {
		// The link may be a later one by now.
		_ = cmp.Or(h.Monitors.Running(manager), m).Host.Remove(context.WithoutCancel(ctx), folder)
	}, nil
}

// Return is Revisit for the result of Visit, whose folder it keeps. It does not log in again for a manager that
// the user has stopped.
func (h *Hosts) Return(ctx context.Context, visit *JobHost) (*JobHost, error) {
	name := visit.Config.Name
	if visit.Config.Host != "" && h.Monitors.Paused(name) {
		return nil, fault.New(fault.Conflict, "you have stopped the manager %s; start it to go on", name)
	}
	m, err := h.Monitors.Connect(ctx, name, managers.InPassing)
	if err != nil {
		return nil, err
	}
	return h.On(m, visit.job), nil
}
