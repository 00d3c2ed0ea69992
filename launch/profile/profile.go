// Package profile reads what TAU, callgrind, gprof and perf wrote into one model, and
// reports where the time went. It runs nothing.
package profile

import (
	"context"

	"slipway/definitions/fault"
	"slipway/launch/profile/internal/model"
)

// Run is all that a tool measured in one run of a program.
type Run model.Run

// The parts of a Run.
type (
	// Metric is one thing that was measured.
	Metric = model.Metric
	// Region is a function, a loop or a user's timer.
	Region = model.Region
	// Edge is a caller and its callee.
	Edge = model.Edge
	// Path is a node of the call tree.
	Path = model.Path
	// Thread has the values of one thread of one rank.
	Thread = model.Thread
	// Table has a thread's values for its regions, edges or paths.
	Table = model.Table
	// Row is one row of a Table.
	Row = model.Row
)

// The units of metrics, and the parent of a root of the call tree.
const (
	Seconds  = model.Seconds
	Count    = model.Count
	NoParent = model.NoParent
)

// Source says where a run's data is, and what the caller knows about the run.
type Source struct {
	// Folder is a folder, or one file.
	Folder string
	// Ranks is the number of ranks that ran, or 0 if it is unknown.
	Ranks int
	// Missing is the likely cause of absent ranks or of an empty result, as a clause.
	Missing string
	// Local maps a source path to the local one. It may be nil.
	Local func(file string) string
}

// Read finds the format from the files that are there, and reads them.
func Read(_ context.Context, source Source) (*Run, error) {
	return nil, fault.New(fault.Unsupported, "cannot read %s yet", source.Folder)
}
