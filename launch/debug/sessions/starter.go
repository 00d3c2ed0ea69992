// Package sessions ties a debug session to a job: it submits the job or attaches to it, passes on its
// output and its states, restarts its ranks, and ends the two together.
//
// A session's goroutines follow the job's streams, its state and the hub. All end with the session.
package sessions

import (
	"context"
	"io"

	"slipway/definitions"
	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/processes"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Watcher is told all that happens in a debug session. Only Output may wait.
type Watcher interface {
	debug.Observer
	// Progress says what the session is waiting for.
	Progress(text string)
	// Job is called once the session has one.
	Job(id string)
	Output(stream resourcemgr.Stream, text string)
}

// progressOf passes the messages of activities to a watcher.
func progressOf(watcher Watcher) activity.Progress {
	return func(a activity.Activity) { watcher.Progress(a.Message) }
}

// Submitter submits launches.
type Submitter interface {
	Register(
		ctx context.Context, id string, request *description.Request, progress activity.Progress,
	) (*resourcemgr.Ticket, error)
}

// Preparer syncs and builds a launch.
type Preparer interface {
	Prepare(
		ctx context.Context, d *description.Description, host *resourcemgr.JobHost, progress activity.Progress,
	) (resourcemgr.Preparation, error)
}

// Relays reaches the relays of a job.
type Relays interface {
	Traced(job *jobinfo.Job) (rankset.Set, error)
	Held(ctx context.Context, job *jobinfo.Job) (rankset.Set, error)
	FirstFailure(ctx context.Context, id string, task int) (failure jobscript.RankFailure, found bool)
	OpenHub(
		ctx context.Context, job *jobinfo.Job, arrived func(relay.Hello, io.ReadWriteCloser), note func(string),
	) (*debug.Hub, error)
	Reach(
		ctx context.Context, a *debug.Attachment, job *jobinfo.Job,
		running []resourcemgr.Process, progress activity.Progress,
	) (*jobrelays.Access, error)
}

// Jobs is what sessions need to know about jobs.
type Jobs interface {
	jobinfo.Source
	Get(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	Observe(
		ctx context.Context, id string, task int, until lifecycle.State, see func(resourcemgr.Job),
	) (resourcemgr.Job, error)
}

// Hosts reaches the host of a job.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
}

// Ranks finds the processes of a job.
type Ranks interface {
	processes.Finder
	Processes(ctx context.Context, id string, task int) ([]resourcemgr.Process, error)
}

// Output reads the streams of a job.
type Output interface {
	Read(ctx context.Context, id string, task int, extent resourcemgr.Extent) (resourcemgr.Output, error)
	Follow(
		ctx context.Context, id string, task int, extent resourcemgr.Extent,
		finish <-chan struct{}, emit func(resourcemgr.Output) error,
	) error
}

// Control cancels jobs.
type Control interface {
	Cancel(ctx context.Context, id string, task int) (resourcemgr.Job, error)
}

// Parts are what sessions stand on.
type Parts struct {
	Catalog   *definitions.Catalog
	Submitter Submitter
	Preparer  Preparer
	Relays    Relays
	Jobs      Jobs
	Hosts     Hosts
	Ranks     Ranks
	Output    Output
	Control   Control
}

// Starter starts sessions, and keeps no account of them.
type Starter struct {
	parts Parts
}

// NewStarter returns a Starter.
func NewStarter(parts Parts) *Starter { return &Starter{parts: parts} }
