// Package perf reads samples of Linux perf: the summed stacks that perf.sh writes, or the
// text of perf script. A sample stands for its period, and perf counts no calls.
package perf

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/symbol"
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
	r := &reader{b: b, in: in, frames: map[string]int32{}}
	for _, file := range files {
		r.rank, r.process = file.Rank, 0
		r.stacks, r.copies = map[stack]float64{}, map[int]int{}
		if err := in.Read(file.Path, r.parse); err != nil {
			return err
		}
	}
	shortenNames(b.Metrics)
	if len(b.Edges) == 0 && len(b.Threads) > 0 {
		b.DropPaths()
		b.Warn("the samples have no call chains, so inclusive values equal exclusive ones; " +
			"record with -g or --call-graph dwarf")
	}
	return nil
}

type reader struct {
	b  *model.Builder
	in *lines.Reader
	// frames remembers the region of each function in perf script's text.
	frames map[string]int32

	// The rest is of the current file. process is the id of its main thread, or 0.
	rank, process int
	stacks        map[stack]float64
	// copies counts how often each metric was recorded.
	copies map[int]int
}

type stack struct {
	tid, metric int
	leaf        int32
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

// addSample takes a stack, the innermost function first.
func (r *reader) addSample(tid, metric int, period float64, regions []int32) error {
	if len(regions) > maxDepth {
		return r.in.Limitf("a stack may have at most 10,000 levels")
	}
	if len(regions) == 0 {
		regions = []int32{r.region("[unknown]", "", "", 0)}
	}
	leaf := int32(model.NoParent)
	for _, region := range slices.Backward(regions) {
		leaf = r.b.Path(leaf, region)
	}
	r.stacks[stack{tid, metric, leaf}] += period
	if len(r.stacks) > 4_000_000 {
		return r.in.Limitf("a file may have at most 4,000,000 distinct stacks")
	}
	return r.in.Limit(r.b.Overflow())
}

// addThreads numbers the main thread 0, and the others, with those of child processes, by their ids.
func (r *reader) addThreads() error {
	stacks := slices.SortedFunc(maps.Keys(r.stacks), func(x, y stack) int {
		return cmp.Or(x.tid-y.tid, int(x.leaf-y.leaf), x.metric-y.metric)
	})
	next := min(r.process, 1)
	for i, s := range stacks {
		switch {
		case i > 0 && s.tid == stacks[i-1].tid:
		case s.tid == r.process && r.process > 0:
			r.b.Begin(r.rank, 0)
		default:
			r.b.Begin(r.rank, next)
			next++
		}
		r.addStack(s)
		if err := r.in.Limit(r.b.Overflow()); err != nil {
			return err
		}
		if i+1 == len(stacks) || stacks[i+1].tid != s.tid {
			r.b.End()
		}
	}
	return nil
}

// addStack adds a stack's value to the open thread.
func (r *reader) addStack(s stack) {
	value := r.stacks[s] / float64(max(r.copies[s.metric], 1))
	if r.b.Metrics[s.metric].Unit == model.Seconds {
		value /= 1e9
	}
	var frames []model.Frame
	for node := s.leaf; node != model.NoParent; node = r.b.Paths[node].Parent {
		frames = append(frames, model.Frame{Region: r.b.Paths[node].Region, Line: model.NoLine})
	}
	r.b.AddStack(frames, s.metric, value)
}

func (r *reader) region(name, object, file string, line int) int32 {
	region := model.Region{Name: symbol.Bare(name, file), Label: name, Group: object, File: file, Line: line}
	// All that a stripped library does is one region, named as perf report names it.
	if name == "[unknown]" && object != "" {
		region.Name = "[" + strings.Trim(path.Base(object), "[]") + "]"
	}
	return r.b.Region(region)
}
