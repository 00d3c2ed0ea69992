// Package model holds a profile in one shape for every tool, and builds it for the readers.
package model

import "time"

// Run is all that a tool measured in one run of a program.
type Run struct {
	// Tool is "tau", "callgrind", "gprof" or "perf".
	Tool string
	// Metrics has at least one entry, and the first is the default.
	Metrics []Metric
	Regions []Region
	Edges   []Edge
	// Paths is empty unless the tool recorded whole call paths for every thread. A parent
	// precedes its children. The exclusive values of a thread's paths add up to its total.
	Paths []Path
	// SourceLines and CallSites are empty unless the tool recorded the lines of the user's source.
	SourceLines []SourceLine
	CallSites   []CallSite
	// HasSplit is set if the tool can tell MPI and I/O from computing.
	HasSplit bool
	// Began is a time at which the sources were as the run had them, or zero if none is known.
	Began time.Time
	// Steps has, by metric, about the value of one sample. Unless the tool tells, it is the least value of a stack.
	Steps map[int]float64
	// Unseen has, by rank, the seconds of the program's time in which a tool that samples CPU time took no samples.
	Unseen map[int]float64
	// Threads is sorted by rank, and then by thread.
	Threads  []Thread
	Warnings []string
}

// Unit is what the values of a Metric count.
type Unit string

// Choices lists the units.
func (Unit) Choices() []string {
	return []string{Seconds, Count}
}

// The units of metrics.
const (
	Seconds = "seconds"
	Count   = "count"
)

// Metric is one thing that was measured.
type Metric struct {
	Name    string   `json:"name" jsonschema:"The tool's own name for it."`
	Unit    Unit     `json:"unit"`
	Aliases []string `json:"aliases,omitempty" jsonschema:"Other names that select it, such as wall time, CPU time or cache misses."`
}

// Region is a function, a loop or a user's timer.
type Region struct {
	// Name is the bare function, and Label is the tool's full name for it.
	Name, Label string
	// Group is TAU's group, or the program or library that holds the function.
	Group string
	// File and Line are empty where they are unknown.
	File string
	Line int
	// Overlaps marks a region whose values are also in those of other regions, as TAU's
	// samples are in its timers, or that runs beside them, as MPI's own threads do. It is part of no total and of no path.
	Overlaps bool
	// Kind says whether the region is an MPI call or does I/O. Classify finds it.
	Kind Kind
}

// SourceLine is a line of the user's source.
type SourceLine struct {
	File string
	Line int
}

// CallSite is a line and an MPI call that it makes, as indexes into Run.SourceLines and Run.Regions.
type CallSite struct{ Line, Call int32 }

// Edge is a caller and its callee, as indexes into Run.Regions.
type Edge struct{ Caller, Callee int32 }

// Path is a node of the call tree.
type Path struct {
	// Parent is an index into Run.Paths, or NoParent.
	Parent int32
	Region int32
}

// NoParent is the parent of a root of the call tree.
const NoParent = -1

// Thread has the values of one thread of one rank.
type Thread struct {
	Rank, Thread int
	// The IDs of each table are indexes into the Run's list of the same name. An edge's
	// values are those of its callee under that caller; callgrind gives no exclusive ones.
	Regions, Edges, Paths Table
	// The IDs of Lines are indexes into Run.SourceLines. LinesInMPI has the part of their inclusive values
	// that is in MPI. The values of CallSites are those of the call when that line made it.
	Lines, LinesInMPI, CallSites Table
	// Split has the exclusive values of the kinds MPI and IO, which are its IDs. The rest is computing.
	Split Table
}

// Table has one row of values for each of its IDs, which are distinct.
type Table struct {
	IDs []int32
	// Values is the rows, end to end.
	Values []float64
}

// Row returns the values of IDs[i].
func (t *Table) Row(i int) Row {
	width := len(t.Values) / len(t.IDs)
	return t.Values[i*width : (i+1)*width]
}

// Append adds a row.
func (t *Table) Append(id int32, row Row) {
	t.IDs = append(t.IDs, id)
	t.Values = append(t.Values, row...)
}

// Row is the calls, the calls made, and then the exclusive and inclusive value of each metric.
type Row []float64

// Width is the length of a row.
func Width(metrics int) int { return 2 + 2*metrics }

// Calls is 0 where the tool did not count them.
func (r Row) Calls() float64 { return r[0] }

// Subcalls is the number of calls that the region made, or 0 where the tool did not count them.
func (r Row) Subcalls() float64 { return r[1] }

// Exclusive is the value of Run.Metrics[metric] in the region itself.
func (r Row) Exclusive(metric int) float64 { return r[2+2*metric] }

// Inclusive is the value of Run.Metrics[metric] in the region and all that it called.
func (r Row) Inclusive(metric int) float64 { return r[3+2*metric] }

// AddCalls adds to the calls and the calls made.
func (r Row) AddCalls(calls, subcalls float64) {
	r[0] += calls
	r[1] += subcalls
}

// Add adds to the values of a metric.
func (r Row) Add(metric int, exclusive, inclusive float64) {
	r[2+2*metric] += exclusive
	r[3+2*metric] += inclusive
}

// File is a file of a run, and what its name says.
type File struct {
	Path         string
	Rank, Thread int
}
