// Package tau reads TAU's profile.N.C.T files and its merged tauprofile.xml.
//
// Both have a flat row for each timer. With TAU_CALLPATH, rows named "a => b" repeat those
// values by caller, for the last TAU_CALLPATH_DEPTH levels. With sampling, [CONTEXT] and
// [SAMPLE] rows repeat time that is in the timers. Times are in microseconds.
package tau

import (
	"slices"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

// reader is what the two formats share.
type reader struct {
	b  *model.Builder
	in *lines.Reader
	// perUnit divides each metric's values.
	perUnit []float64

	events     map[string]*event
	eventBytes int
	regions    map[string]int32
	throttled  map[int32]bool
	// hasArrow is set once a timer's own name has the separator of call paths.
	hasArrow bool

	// waiting holds the open thread's call-path rows, which may precede the rows of their timers.
	waiting       []pathRow
	waitingValues []float64
	// sawPaths and partialPaths tell whether any thread has call paths, and whether any lacks whole ones.
	sawPaths, partialPaths bool
	sampled                coverage

	// top stands before the first row of a file.
	top       event
	processes map[int]*process
}

type pathRow struct {
	event *event
	// metric is the first that the values are of, and counted tells whether their calls count.
	metric   int
	counted  bool
	from, to int
}

func newReader(b *model.Builder, in *lines.Reader) *reader {
	return &reader{
		b:         b,
		in:        in,
		events:    map[string]*event{},
		regions:   map[string]int32{},
		throttled: map[int32]bool{},
		processes: map[int]*process{},
	}
}

// add takes calls, subroutines, and the exclusive and inclusive values of a metric and those after it.
func (r *reader) add(e *event, metric int, counted bool, values []float64) error {
	if e.isPath {
		from := len(r.waitingValues)
		r.waitingValues = append(r.waitingValues, values...)
		r.waiting = append(r.waiting, pathRow{e, metric, counted, from, len(r.waitingValues)})
		if len(r.waitingValues) > maxWaiting {
			return r.in.Limitf("a thread's call paths may have at most 128 MiB of values")
		}
		return nil
	}
	r.addTo(r.b.RegionRow(e.region), metric, counted, values, 1)
	return r.in.Limit(r.b.Overflow())
}

const maxWaiting = 1 << 24

func (r *reader) addTo(row model.Row, metric int, counted bool, values []float64, inclusiveWeight float64) {
	if counted {
		row.AddCalls(values[0], values[1])
	}
	for values = values[2:]; len(values) > 0; values, metric = values[2:], metric+1 {
		row.Add(metric, values[0]/r.perUnit[metric], inclusiveWeight*values[1]/r.perUnit[metric])
	}
}

// endThread turns the thread's call-path rows into edges, paths and lines, and closes it.
func (r *reader) endThread() error {
	called := map[int32]bool{}
	for _, row := range r.waiting {
		e, values := row.event, r.waitingValues[row.from:row.to]
		if e.steps == nil {
			if err := r.resolve(e); err != nil {
				return err
			}
		}
		// A callee that is already on the stack has its time in the outer call.
		weight := 1.0
		if e.recursive {
			weight = 0
		}
		r.addTo(r.b.EdgeRow(e.edge), row.metric, row.counted, values, weight)
		if e.sample != nil {
			r.addSample(e.sample, row.metric, values)
		}
		if !e.overlaps {
			r.addTo(r.b.PathRow(e.path), row.metric, row.counted, values, 1)
			called[e.steps[len(e.steps)-1]] = true
		}
		if err := r.in.Limit(r.b.Overflow()); err != nil {
			return err
		}
	}
	r.addRoots(called)
	r.addSplit()
	// A caller from a call-path row may lack a row of its own.
	for _, row := range r.waiting {
		for _, region := range row.event.steps {
			r.b.RegionRow(region)
		}
	}
	r.waiting, r.waitingValues = r.waiting[:0], r.waitingValues[:0]
	r.b.End()
	return nil
}

// addRoots gives a path to the timers that nothing called. A path that starts
// at any other timer has lost its top to TAU_CALLPATH_DEPTH.
func (r *reader) addRoots(called map[int32]bool) {
	r.sawPaths = r.sawPaths || len(called) > 0
	r.partialPaths = r.partialPaths || slices.ContainsFunc(r.waiting, func(row pathRow) bool {
		return !row.event.overlaps && called[row.event.steps[0]]
	})
	if r.partialPaths {
		return
	}
	roots := 0
	for _, region := range r.b.Entered() {
		if called[region] || r.b.Regions[region].Overlaps {
			continue
		}
		roots++
		if roots > 1 && len(called) == 0 {
			r.partialPaths = true
			return
		}
		copy(r.b.PathRow(r.b.Path(model.NoParent, region)), r.b.RegionRow(region))
	}
}

func (r *reader) finish(ranks int) {
	if r.partialPaths || !r.sawPaths {
		r.b.DropPaths()
	}
	r.warnOfRegions()
	r.warnOfSamples()
	r.warnOfProcesses(ranks)
}
