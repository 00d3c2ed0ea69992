package tau

import (
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
)

// sample is what a call path says that ends in a sample. Such a path has the timer that was running,
// the frames that TAU has unwound, if any, and the place of the sample:
//
//	MPI_Recv() => [CONTEXT] MPI_Recv() => [UNWIND] a.c.7 [@] main [{a.c} {30}] => [UNWIND] f [{a.c} {7}] => [SAMPLE] ...
type sample struct {
	// lines are the user's, the innermost first, each once.
	lines []int32
	// call is the timer of the MPI call that the sample is in, or noCall.
	call int32
}

const noCall = -1

var (
	// frameFunction finds the function in the label of a frame.
	frameFunction = regexp.MustCompile(`^\[(?:UNWIND|SAMPLE)\] (?:.*\[@\] )?(\w+)`)
	// wrapperLibrary matches the libraries with TAU's wrappers of MPI and I/O.
	wrapperLibrary = regexp.MustCompile(`/libTAU(?:sh|\.so|-iowrap)`)
	// packagedSource matches the sources that a distribution's debug information names.
	packagedSource = regexp.MustCompile(`^(?:\.\.?/|/usr/src/debug/)`)
)

// sampleOf returns nil unless a call path ends in a sample.
func (r *reader) sampleOf(steps []int32) *sample {
	last := r.b.Regions[steps[len(steps)-1]]
	if !last.Overlaps || !strings.HasPrefix(last.Label, "[SAMPLE] ") {
		return nil
	}
	s, inLibrary := &sample{call: noCall}, false
	for _, id := range steps {
		region := &r.b.Regions[id]
		switch {
		case !region.Overlaps:
			inLibrary = inLibrary || region.Kind != model.Computing
			if region.Kind == model.MPI && s.call == noCall {
				s.call = id
			}
		case inLibrary && r.entersLibrary(region.Label, s):
			return s
		case !strings.HasPrefix(region.Label, "[CONTEXT] ") && !packagedSource.MatchString(region.File):
			if line := r.b.Line(region.File, region.Line); line != model.NoLine {
				s.lines = slices.Insert(slices.DeleteFunc(s.lines, func(l int32) bool { return l == line }), 0, line)
			}
		}
	}
	if inLibrary {
		// The frames that TAU has unwound are all the library's.
		s.lines = nil
	}
	return s
}

// entersLibrary reports whether a frame is that of TAU's wrapper of a call. If the frame names an
// MPI call, that becomes the sample's, since the timer may be an inner one such as "MPI Collective Sync".
func (r *reader) entersLibrary(label string, s *sample) bool {
	found := frameFunction.FindStringSubmatch(label)
	if found == nil {
		return wrapperLibrary.MatchString(label)
	}
	if call, ok := model.MPICall(found[1], ""); ok && call.Kind == model.MPI {
		if timer, known := r.regions[call.Name+"()"]; known {
			s.call = timer
		}
	}
	return wrapperLibrary.MatchString(label) || model.Classify(found[1], "") != model.Computing
}

// addSample adds a call-path row of a sample to the open thread's lines. values is as for add.
func (r *reader) addSample(s *sample, metric int, values []float64) {
	for values = values[2:]; len(values) > 0; values, metric = values[2:], metric+1 {
		value, mpi := values[0]/r.perUnit[metric], 0.0
		if s.call != noCall {
			mpi = value
		}
		exclusive := value
		for _, line := range s.lines {
			r.b.AddLine(line, metric, exclusive, value, mpi)
			exclusive = 0
		}
		if s.call != noCall && len(s.lines) > 0 {
			r.b.AddCallSite(s.lines[0], s.call, metric, value)
		}
		if metric == 0 {
			r.sampled.add(value, len(s.lines) > 0)
		}
	}
}

// coverage sums the first metric over all samples, and over those with one of the user's lines.
type coverage struct{ all, withLines float64 }

func (c *coverage) add(value float64, hasLine bool) {
	c.all += value
	if hasLine {
		c.withLines += value
	}
}

func (r *reader) warnOfSamples() {
	const most = 0.1
	if lost := r.sampled.all - r.sampled.withLines; r.sampled.withLines > 0 && lost > most*r.sampled.all {
		r.b.Warn("%.0f%% of the samples are in no source line: TAU unwinds at most ten frames, and only with "+
			"TAU_EBS_UNWIND, so it often does not get out of MPI and other libraries", 100*lost/r.sampled.all)
	}
}
