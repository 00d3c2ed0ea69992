// Package prune decides what may go, and removes it: one job with Forget, and all that has piled up with Prune.
// In doubt it keeps a thing, and says why.
package prune

import (
	"context"
	"fmt"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
)

// Records is what pruning needs of the job records.
type Records interface {
	Follow()
	Read(id string) (*records.Record, error)
	Entries() ([]store.Entry, error)
	Live(manager string) []*records.Record
	JobsWithin(allocation *records.Record) []*records.Record
	Dependants(id string) []*records.Record
	Erase(r *records.Record, force bool) error
}

// Disk is what pruning needs of the state folder.
type Disk interface {
	SetAside(id string) (string, error)
	Leftovers(since time.Time) []string
}

// Managers lists the managers.
type Managers interface {
	Names() []string
	Config(name string) (managers.Config, *definitions.Definition, error)
}

// Monitors connects to managers.
type Monitors interface {
	Connect(ctx context.Context, manager string, why managers.Occasion) (*monitor.Monitor, error)
	ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*monitor.Monitor, error)
	CatchUp(ctx context.Context, jobs ...*records.Record) error
}

// Queries brings a job up to date, and shows it.
type Queries interface {
	Confirm(ctx context.Context, id string) error
	Current(ctx context.Context, id string) (*records.Record, error)
	View(r *records.Record) records.Job
}

// Terminals may still be writing to the folder of an interactive job that has ended.
type Terminals interface {
	IsOpen(r *records.Record) bool
}

// Parts is what a Pruner works with.
type Parts struct {
	Catalog   *definitions.Catalog
	Records   Records
	Disk      Disk
	Managers  Managers
	Monitors  Monitors
	Queries   Queries
	Terminals Terminals
}

// Pruner forgets jobs, and deletes what is no longer needed.
type Pruner struct {
	parts Parts
	// endedUses holds the knownUses of ended jobs by id, so that forgetting many jobs reads each record once.
	endedUses sync.Map
}

// New returns a Pruner.
func New(parts Parts) *Pruner { return &Pruner{parts: parts} }

// JobForgotten must hear of each record that is erased.
func (p *Pruner) JobForgotten(id string) { p.endedUses.Delete(id) }

// awaited says, by id, why the jobs that live ones depend on must stay.
func (p *Pruner) awaited() map[string]string {
	reasons := map[string]string{}
	for _, r := range p.parts.Records.Live("") {
		for _, dependency := range r.After {
			reasons[dependency.ID] = fmt.Sprintf("the live job %s depends on it", r.ID)
		}
		if r.Within != nil {
			reasons[r.Within.ID] = fmt.Sprintf("the live job %s is within it", r.ID)
		}
	}
	return reasons
}
