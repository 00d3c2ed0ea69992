// Package perf reads samples of Linux perf: the summed stacks that perf.sh writes, or the
// text of perf script. A sample stands for its period, and perf counts no calls.
package perf

import (
	"bytes"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

// Is reports whether a file that starts with head is one that Read takes.
func Is(head []byte) bool {
	if bytes.HasPrefix(head, []byte(firstLine)) || bytes.HasPrefix(head, []byte("# ========")) {
		return true
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	_, ok := parseHeading(string(first))
	return ok
}

// Read reads one file for each rank.
func Read(b *model.Builder, in *lines.Reader, files []model.File, _ int) error {
	r := newReader(b, in)
	for _, file := range files {
		r.rank, r.process, r.elapsed = file.Rank, 0, 0
		r.stacks, r.frames, r.copies = r.stacks[:0], r.frames[:0], map[int]int{}
		if err := in.Read(file.Path, r.parse); err != nil {
			return err
		}
	}
	shortenNames(b.Metrics)
	// A sample in the C library or the kernel that has lost its callers may be of any kind.
	// Every process has a few, from its start and its exit.
	const mostOrphans, orphansOfARank = 0.05, 3
	b.HasSplit = r.sawCaller && r.orphans <= mostOrphans*r.total+orphansOfARank*b.Steps[0]*float64(len(files))
	for metric, step := range r.steps {
		b.Steps[metric] = max(b.Steps[metric], step)
	}
	if !r.sawCaller && len(b.Threads) > 0 {
		b.DropPaths()
		b.Warn("the samples have no call chains, so inclusive values equal exclusive ones; " +
			"record with -g or --call-graph dwarf")
	}
	return nil
}

type reader struct {
	b  *model.Builder
	in *lines.Reader
	// regions has the id of each function, and origins has an entry for each of those ids.
	regions map[function]int32
	origins []origin
	// described remembers what the text of a function or an address in a summed file means, as ranks repeat them.
	described map[string][]model.Frame
	// total is the sum of the first metric, and orphans is the part of it whose kind is unknown.
	total, orphans float64
	sawCaller      bool
	// steps has, by metric, what a typical sample stands for. In a long run that is far more than the first ones do.
	steps map[int]float64

	// The rest is of the current file. process is the id of its main thread, or 0.
	rank, process int
	// elapsed is the seconds that the program took, or 0.
	elapsed float64
	stacks  []stack
	// frames holds the frames of all stacks.
	frames []model.Frame
	// copies counts how often each metric was recorded.
	copies map[int]int
	// defined holds the frames that each id of a summed file stands for.
	defined [][]model.Frame
}

func newReader(b *model.Builder, in *lines.Reader) *reader {
	return &reader{
		b:         b,
		in:        in,
		regions:   map[function]int32{},
		described: map[string][]model.Frame{},
		steps:     map[int]float64{},
	}
}

// stack is the samples of one thread and event that have the same frames, which are reader.frames[from:to].
type stack struct {
	tid, metric int
	periods     float64
	from, to    int
}

func (r *reader) parse() error {
	r.in.Next()
	parse := r.parseScript
	if r.in.Text() == firstLine {
		parse = r.parseSummed
	}
	if err := parse(); err != nil {
		return err
	}
	return r.addThreads()
}

const maxDepth = 10_000

// keepStack adds a stack to those of the file. Its frames are the last of r.frames, the innermost first.
func (r *reader) keepStack(tid, metric int, periods float64, from int) error {
	if len(r.frames) == from {
		r.frames = append(r.frames, model.Frame{Region: r.region(function{name: "[unknown]"}, 0), Line: model.NoLine})
	}
	r.stacks = append(r.stacks, stack{tid, metric, periods, from, len(r.frames)})
	switch {
	case len(r.frames)-from > maxDepth:
		return r.in.Limitf("a stack may have at most 10,000 levels")
	case len(r.stacks) > 4_000_000 || len(r.frames) > 64_000_000:
		return r.in.Limitf("a file may have at most 4,000,000 distinct stacks, with 64,000,000 levels")
	}
	return nil
}

// addThreads numbers the main thread 0, and the others, with those of child processes, by their ids.
func (r *reader) addThreads() error {
	r.nameFortranIO()
	slices.SortStableFunc(r.stacks, func(x, y stack) int { return x.tid - y.tid })
	clock := slices.IndexFunc(r.b.Metrics, func(m model.Metric) bool { return m.Unit == model.Seconds })
	next, busiest := min(r.process, 1), 0.0
	for rest := r.stacks; len(rest) > 0; {
		tid := rest[0].tid
		if tid == r.process && r.process > 0 {
			r.b.Begin(r.rank, 0)
		} else {
			r.b.Begin(r.rank, next)
			next++
		}
		seconds := 0.0
		for ; len(rest) > 0 && rest[0].tid == tid; rest = rest[1:] {
			counted := r.addStack(rest[0])
			if rest[0].metric == clock {
				seconds += counted
			}
			// The limits are far above what so many stacks can add.
			if len(rest)%64 != 1 {
				continue
			}
			if err := r.in.Limit(r.b.Overflow()); err != nil {
				return err
			}
		}
		r.b.End()
		busiest = max(busiest, seconds)
	}
	if clock >= 0 && r.elapsed > busiest {
		r.noteUnseen(r.b.Metrics[clock], r.elapsed-busiest)
	}
	return nil
}

// noteUnseen records the seconds in which not even the rank's busiest thread was sampled.
func (r *reader) noteUnseen(clock model.Metric, seconds float64) {
	r.b.Unseen[r.rank] = seconds
	flags := modifiers.FindString(clock.Name)
	flags = flags[strings.LastIndexAny(flags, ":/")+1:]
	kernelIsHidden := strings.Contains(flags, "u") && !strings.Contains(flags, "k")
	const leastSeconds, leastShare = 0.5, 0.1
	if kernelIsHidden && seconds > max(leastSeconds, leastShare*r.elapsed) {
		r.b.Note(r.rank, "over a tenth of the time has no samples, and perf could not sample the kernel, "+
			"so I/O may be far more than is shown; TAU measures wall time")
	}
}

// valueOf converts periods of the current file to the unit of their metric.
func (r *reader) valueOf(metric int, periods float64) float64 {
	if copies := r.copies[metric]; copies > 1 {
		periods /= float64(copies)
	}
	if r.b.Metrics[metric].Unit == model.Seconds {
		return periods / 1e9
	}
	return periods
}

// addStack adds a stack to the open thread, and returns what that adds to its total.
func (r *reader) addStack(s stack) float64 {
	value := r.valueOf(s.metric, s.periods)
	frames := r.frames[s.from:s.to]
	r.sawCaller = r.sawCaller || len(frames) > 1
	if at := r.enteringMPI(frames); at >= 0 {
		if r.process > 0 && s.tid != r.process && r.isStartOfThread(frames[at+1:]) {
			r.b.RegionRow(r.add(threadsOfMPI, ofMPI)).Add(s.metric, value, value)
			return 0
		}
		frames = frames[at:]
		frames[0] = model.Frame{Region: r.add(unknownCall, ofMPI), Line: model.NoLine}
	}
	r.b.AddStack(frames, s.metric, value)
	if s.metric == 0 {
		r.total += value
		if r.isOrphan(frames) {
			r.orphans += value
		}
	}
	return value
}
