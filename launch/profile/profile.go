// Package profile reads what TAU, callgrind, gprof and perf wrote into one model, and
// reports where the time went. It runs nothing.
package profile

import "slipway/launch/profile/internal/model"

// Run is all that a tool measured in one run of a program.
type Run model.Run

// The parts of a Run.
type (
	// Metric is one thing that was measured.
	Metric = model.Metric
	// Unit is what the values of a Metric count.
	Unit = model.Unit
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
