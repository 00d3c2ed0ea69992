package export

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"

	pprof "github.com/google/pprof/profile"

	"slipway/definitions/fault"
	"slipway/launch/profile"
	"slipway/launch/profile/export/internal/stacks"
)

// pprofMark is the comment in the gzip header.
const pprofMark = "A profile exported by Slipway"

// maxPprofFrames bounds memory, since pprof spells out every stack of every thread.
const maxPprofFrames = 50_000_000

func writePprof(ctx context.Context, w io.Writer, s *selection, options Options) error {
	out := &pprof.Profile{DefaultSampleType: s.report.Metric}
	for _, view := range s.views {
		unit := "count"
		if view.Metric.Unit == profile.Seconds {
			unit = "nanoseconds"
		}
		out.SampleType = append(out.SampleType, &pprof.ValueType{Type: view.Metric.Name, Unit: unit})
	}
	addLocations(out, s.Regions)
	tree := stacks.New(s.Run)
	if err := addSamples(ctx, out, s, tree); err != nil {
		return err
	}

	switch tree.Origin {
	case stacks.Estimated:
		s.warn("the stacks are estimated, because this run has callers and callees but no whole call paths: " +
			"flat values are exact, but cum can differ from the report in and around functions that call each other")
	case stacks.Flat:
		s.warn("this run has no call paths, so each stack is one region, and pprof's cum equals its flat")
	}
	if slices.ContainsFunc(s.report.Regions, func(r profile.RegionReport) bool { return r.Overlaps }) {
		s.warn("regions that overlap others, such as TAU's samples, are left out, because pprof would count them twice")
	}
	if options.Title != "" {
		out.Comments = append(out.Comments, options.Title)
	}
	for _, detail := range options.Details {
		out.Comments = append(out.Comments, detail[0]+": "+detail[1])
	}
	for _, warning := range s.warnings {
		out.Comments = append(out.Comments, "warning: "+warning)
	}

	packed := gzip.NewWriter(w)
	packed.Comment = pprofMark
	if err := out.WriteUncompressed(packed); err != nil {
		return err
	}
	return packed.Close()
}

// addLocations gives each region a function and a location, at its own index.
func addLocations(out *pprof.Profile, regions []profile.Region) {
	// Without a mapping that claims to be resolved, pprof looks for a binary.
	mapping := &pprof.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	out.Mapping = []*pprof.Mapping{mapping}
	for i, name := range pprofNames(regions) {
		region, id := regions[i], uint64(i+1)
		// A SystemName equal to the name would make pprof strip it of parameters and template arguments.
		function := &pprof.Function{ID: id, Name: name, Filename: region.File, StartLine: int64(region.Line)}
		out.Function = append(out.Function, function)
		out.Location = append(out.Location, &pprof.Location{
			ID: id, Mapping: mapping, Line: []pprof.Line{{Function: function, Line: int64(region.Line)}},
		})
	}
}

func pprofNames(regions []profile.Region) []string {
	names := make([]string, len(regions))
	for i, region := range regions {
		names[i] = cmp.Or(region.Name, "(unnamed)")
	}
	return makeUnique(names, func(i int) string {
		region := regions[i]
		switch {
		case region.Label != "" && region.Label != region.Name:
			return region.Label
		case region.File != "":
			return fmt.Sprintf("%s [%s:%d]", names[i], path.Base(region.File), region.Line)
		case region.Group != "":
			return fmt.Sprintf("%s [%s]", names[i], path.Base(region.Group))
		}
		return names[i]
	})
}

// addSamples adds a sample for each stack of each thread.
func addSamples(ctx context.Context, out *pprof.Profile, s *selection, tree *stacks.Tree) error {
	detail := min(4096, 500_000/(len(s.threads)*len(s.views)))
	b := &sampleBuilder{out: out, tree: tree, locations: map[int32][]*pprof.Location{}}
	for i, thread := range s.threads {
		b.beginThread(thread)
		for metric, view := range s.views {
			if err := ctx.Err(); err != nil {
				return err
			}
			tree.Spread(view, s.threads[i:i+1], detail, func(node int32, value float64) { b.add(node, metric, value) })
			switch {
			case b.overflowed:
				return fault.New(fault.Limit,
					"a value of %s does not fit pprof's 64 bits; export as html or tau", view.Metric.Name)
			case b.frames > maxPprofFrames:
				return fault.New(fault.Limit,
					"the stacks have over 50 million frames, too many for pprof; export one rank, or as html")
			}
		}
	}
	return nil
}

// sampleBuilder adds the samples of one thread after another to a pprof profile.
type sampleBuilder struct {
	out  *pprof.Profile
	tree *stacks.Tree
	// locations holds the stack of each node, which the samples of all threads share.
	locations map[int32][]*pprof.Location
	// frames counts the frames of all samples, and overflowed is set once a value does not fit an int64.
	frames     int
	overflowed bool

	// samples and labels are those of the current thread.
	samples map[int32]*pprof.Sample
	labels  map[string][]string
}

func (b *sampleBuilder) beginThread(thread *profile.Thread) {
	b.samples = map[int32]*pprof.Sample{}
	// Labels are text, because the format cannot tell the number 0 from no number.
	b.labels = map[string][]string{"rank": {strconv.Itoa(thread.Rank)}, "thread": {strconv.Itoa(thread.Thread)}}
}

// add adds a metric's value to the current thread's sample of a stack.
func (b *sampleBuilder) add(node int32, metric int, value float64) {
	if math.Abs(value) >= math.MaxInt64 {
		b.overflowed = true
	}
	if b.frames > maxPprofFrames {
		return
	}
	sample := b.samples[node]
	if sample == nil {
		sample = &pprof.Sample{Location: b.stack(node), Value: make([]int64, len(b.out.SampleType)), Label: b.labels}
		b.samples[node] = sample
		b.out.Sample = append(b.out.Sample, sample)
		b.frames += len(sample.Location)
	}
	sample.Value[metric] += int64(value)
}

// stack returns the locations of a node and its callers, the innermost first.
func (b *sampleBuilder) stack(node int32) []*pprof.Location {
	if b.locations[node] == nil {
		for at := node; at != profile.NoParent; at = b.tree.Nodes[at].Parent {
			b.locations[node] = append(b.locations[node], b.out.Location[b.tree.Nodes[at].Region])
		}
	}
	return b.locations[node]
}
