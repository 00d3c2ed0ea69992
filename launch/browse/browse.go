// Package browse lists what a host has to choose from: files, modules, and the values of a definition's settings.
package browse

import (
	"cmp"
	"context"
	"sync"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/launch/description"
	"slipway/launch/internal/render"
	"slipway/resourcemgr"
)

// Hosts reaches the host of a manager.
type Hosts interface {
	Visit(ctx context.Context, manager, origin string) (host *resourcemgr.JobHost, leave func(), err error)
}

// Jobs finds a job's files.
type Jobs interface {
	Locate(ctx context.Context, id, written string) (host *resourcemgr.JobHost, path string, err error)
}

// Schedulers runs the commands of a scheduler's definition.
type Schedulers interface {
	Choices(ctx context.Context, manager string, scheduler *definitions.Definition) (map[string][]string, error)
}

// Browser looks at hosts.
type Browser struct {
	Renderer   render.Renderer
	Hosts      Hosts
	Jobs       Jobs
	Schedulers Schedulers

	mu sync.Mutex
	// paged is the latest folder that has more pages. They need not cost another listing of all its names.
	paged listing
}

// Surroundings are a manager's, with what a launch adds to them.
type Surroundings struct {
	Manager string         `json:"manager,omitempty" jsonschema:"local by default."`
	Modules []string       `json:"modules,omitempty" jsonschema:"The launch's modules, which are loaded first."`
	Setup   document.Lines `json:"setup,omitempty" jsonschema:"The launch's setup, which is run first, in the home folder."`
}

// ManagerName returns the manager that is meant.
func (s *Surroundings) ManagerName() string { return cmp.Or(s.Manager, resourcemgr.Local) }

// launch returns a launch that has these surroundings.
func (s *Surroundings) launch() (*description.Description, error) {
	d := &description.Description{Program: "true", Cwd: "~", Modules: s.Modules, Setup: s.Setup}
	return d, d.Check().Err()
}
