package check

import (
	"context"

	"slipway/definitions"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Checker runs the checks. It has no state of its own.
type Checker struct {
	Submitter Submitter
	Managers  Managers
	Jobs      Jobs
	Control   Control
	Output    Output
	Terminals Terminals
	Ranks     Ranks
	Cluster   Cluster
	Pruner    Pruner
}

// Submitter submits launches.
type Submitter interface {
	Register(
		ctx context.Context, id string, request *description.Request, progress activity.Progress,
	) (*resourcemgr.Ticket, error)
}

// Managers has the settings of the user's managers.
type Managers interface {
	Config(name string) (resourcemgr.Config, *definitions.Definition, error)
	File(name string) string
	OtherDirectories(ctx context.Context, name string) ([]string, error)
	SetDirectory(name, directory string) error
}

// Jobs tells the states of jobs.
type Jobs interface {
	Get(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (resourcemgr.Job, error)
	Confirm(ctx context.Context, id string) error
}

// Control acts on jobs.
type Control interface {
	Cancel(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	Apply(ctx context.Context, verb, id string, task int, signal string) (resourcemgr.Job, error)
}

// Output reads the streams of jobs.
type Output interface {
	Read(ctx context.Context, id string, task int, extent resourcemgr.Extent) (resourcemgr.Output, error)
}

// Terminals takes the input of interactive jobs.
type Terminals interface {
	Type(ctx context.Context, id string, input resourcemgr.Input) (resourcemgr.Job, error)
}

// Ranks finds the processes of a job.
type Ranks interface {
	Processes(ctx context.Context, id string, task int) ([]resourcemgr.Process, error)
}

// Cluster lists what a manager's scheduler has.
type Cluster interface {
	Queues(ctx context.Context, manager string) ([]resourcemgr.Queue, error)
	Nodes(ctx context.Context, manager string) ([]resourcemgr.Node, error)
	Jobs(ctx context.Context, manager string) ([]resourcemgr.SystemJob, error)
}

// Pruner forgets jobs.
type Pruner interface {
	Forget(ctx context.Context, id string, force bool) (resourcemgr.Job, error)
}
