package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/rankset"
)

// The limits of a run.
const (
	maxMetrics = 64
	maxRegions = 1_000_000
	maxNodes   = 4_000_000
	maxThreads = 1_000_000
	maxValues  = 1 << 27
	maxNames   = 256 << 20
)

// The aliases of metrics, which mean the same under every tool.
const (
	WallTime     = "wall time"
	CPUTime      = "CPU time"
	CacheMisses  = "cache misses"
	L1Misses     = "L1 misses"
	BranchMisses = "branch misses"
	Instructions = "instructions"
	Cycles       = "cycles"
)

// Builder collects a Run, one thread at a time.
type Builder struct {
	Run
	// OnlyLines has AddStack leave out all but the lines and the innermost region, which saves most of its work.
	OnlyLines bool

	regionIDs   map[Region]int32
	edgeIDs     map[Edge]int32
	pathIDs     map[Path]int32
	lineIDs     map[SourceLine]int32
	callSiteIDs map[CallSite]int32
	threadAt    map[[2]int]int
	// current is the index of the thread whose rows are in the openTables.
	current                             int
	regions, edges, paths               openTable
	lines, linesInMPI, callSites, split openTable
	// seenRegions and seenLines tell what the stack that is being added has had already.
	seenRegions, seenLines marks
	values, nameBytes      int
	notes                  map[string][]int
}

// NewBuilder starts a run of a tool.
func NewBuilder(tool string) *Builder {
	return &Builder{
		Run:         Run{Tool: tool, Steps: map[int]float64{}, Unseen: map[int]float64{}},
		regionIDs:   map[Region]int32{},
		edgeIDs:     map[Edge]int32{},
		pathIDs:     map[Path]int32{},
		lineIDs:     map[SourceLine]int32{},
		callSiteIDs: map[CallSite]int32{},
		threadAt:    map[[2]int]int{},
		notes:       map[string][]int{},
	}
}

// AddMetric returns the index of a metric, which it adds if the name is new. No thread may be open.
func (b *Builder) AddMetric(metric Metric) (int, error) {
	if index := slices.IndexFunc(b.Metrics, func(m Metric) bool { return m.Name == metric.Name }); index >= 0 {
		return index, nil
	}
	if len(b.Metrics) == maxMetrics {
		return 0, fmt.Errorf("a profile may have at most %d metrics", maxMetrics)
	}
	b.values += 2 * b.values / Width(len(b.Metrics))
	if err := b.Overflow(); err != nil {
		return 0, err
	}
	b.Metrics = append(b.Metrics, metric)
	for i := range b.Threads {
		for _, table := range b.Threads[i].tables() {
			wider := make([]float64, 0, len(table.IDs)*Width(len(b.Metrics)))
			for j := range table.IDs {
				wider = append(append(wider, table.Row(j)...), 0, 0)
			}
			table.Values = wider
		}
	}
	return len(b.Metrics) - 1, nil
}

// Region returns the id of a region. Its entry in Regions may be refined afterwards.
func (b *Builder) Region(region Region) int32 {
	known := len(b.Regions)
	id := intern(b.regionIDs, &b.Regions, region)
	if len(b.Regions) > known {
		b.nameBytes += len(region.Label) + len(region.File)
	}
	return id
}

// Edge returns the id of an edge.
func (b *Builder) Edge(caller, callee int32) int32 {
	return intern(b.edgeIDs, &b.Edges, Edge{caller, callee})
}

// Path returns the id of a node of the call tree.
func (b *Builder) Path(parent, region int32) int32 {
	return intern(b.pathIDs, &b.Paths, Path{parent, region})
}

func intern[T comparable](ids map[T]int32, list *[]T, item T) int32 {
	id, known := ids[item]
	if !known {
		id = int32(len(*list))
		ids[item] = id
		*list = append(*list, item)
	}
	return id
}

// Begin opens a thread. If it has rows already, new values are added to them.
func (b *Builder) Begin(rank, thread int) {
	index, known := b.threadAt[[2]int{rank, thread}]
	if !known {
		index = len(b.Threads)
		b.threadAt[[2]int{rank, thread}] = index
		b.Threads = append(b.Threads, Thread{Rank: rank, Thread: thread})
	}
	b.current = index
	for i, table := range b.Threads[index].tables() {
		d := b.openTables()[i]
		d.clear()
		d.width = Width(len(b.Metrics))
		for j, id := range table.IDs {
			copy(d.row(id), table.Row(j))
		}
		b.values -= len(table.Values)
	}
}

// ClearThread drops the rows that the open thread has.
func (b *Builder) ClearThread() {
	for _, d := range b.openTables() {
		d.clear()
	}
}

// End closes the open thread.
func (b *Builder) End() {
	for i, table := range b.Threads[b.current].tables() {
		d := b.openTables()[i]
		*table = Table{}
		if len(d.IDs) > 0 {
			*table = Table{slices.Clone(d.IDs), slices.Clone(d.Values)}
		}
		b.values += len(table.Values)
		d.clear()
	}
}

// RegionRow returns the open thread's row of a region. It is good until the next call.
func (b *Builder) RegionRow(id int32) Row { return b.regions.row(id) }

// EdgeRow returns the open thread's row of an edge. It is good until the next call.
func (b *Builder) EdgeRow(id int32) Row { return b.edges.row(id) }

// PathRow returns the open thread's row of a path. It is good until the next call.
func (b *Builder) PathRow(id int32) Row { return b.paths.row(id) }

// Entered returns the regions that have a row in the open thread.
func (b *Builder) Entered() []int32 { return b.regions.IDs }

// DropPaths removes the call tree. No thread may be open, nor be added.
func (b *Builder) DropPaths() {
	b.Paths = nil
	for i := range b.Threads {
		b.Threads[i].Paths = Table{}
	}
}

var (
	errRegions = errors.New("a profile may have at most 1,000,000 regions, with 256 MiB of names")
	errNodes   = errors.New("a profile may have at most 4,000,000 edges, call paths and source lines")
	errThreads = errors.New("a profile may have at most 1,000,000 threads")
	errValues  = errors.New("a profile may have at most 1 GiB of values")
)

// Overflow returns the limit that the run has passed, if any. Readers ask after each line.
func (b *Builder) Overflow() error {
	values := b.values
	for _, table := range b.openTables() {
		values += len(table.Values)
	}
	switch {
	case len(b.Regions) > maxRegions || b.nameBytes > maxNames:
		return errRegions
	case len(b.Edges)+len(b.Paths)+len(b.SourceLines)+len(b.CallSites) > maxNodes:
		return errNodes
	case len(b.Threads) > maxThreads:
		return errThreads
	case values > maxValues:
		return errValues
	}
	return nil
}

// Warn adds a warning about the whole run, once.
func (b *Builder) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.Warnings, warning) {
		b.Warnings = append(b.Warnings, warning)
	}
}

// Note adds a warning about one rank. Ranks with the same note share a warning.
func (b *Builder) Note(rank int, note string) {
	const distinct = 20
	if b.notes[note] == nil && len(b.notes) >= distinct {
		note = "there are further warnings"
	}
	b.notes[note] = append(b.notes[note], rank)
}

// Finish returns the run.
func (b *Builder) Finish() *Run {
	run := b.Run
	slices.SortFunc(run.Threads, func(x, y Thread) int { return cmp.Or(x.Rank-y.Rank, x.Thread-y.Thread) })
	var notes []string
	for note, ranks := range b.notes {
		notes = append(notes, rankset.Of(ranks...).Ranks()+": "+strings.ToValidUTF8(note, "\ufffd"))
	}
	slices.Sort(notes)
	run.Warnings = append(run.Warnings, notes...)
	return &run
}

func (t *Thread) tables() [7]*Table {
	return [...]*Table{&t.Regions, &t.Edges, &t.Paths, &t.Lines, &t.LinesInMPI, &t.CallSites, &t.Split}
}

func (b *Builder) openTables() [7]*openTable {
	return [...]*openTable{&b.regions, &b.edges, &b.paths, &b.lines, &b.linesInMPI, &b.callSites, &b.split}
}
