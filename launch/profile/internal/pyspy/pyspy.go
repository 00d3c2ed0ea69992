// Package pyspy reads what py-spy.sh writes: py-spy's raw stacks, between lines of the script's own.
//
//	# slipway py-spy 1
//	# slipway rate SAMPLES-IN-A-SECOND, then idle and native if py-spy had those options
//	process PID:"COMMAND";thread (TID): NAME;FUNCTION (FILE:LINE);FUNCTION (LIBRARY) SAMPLES
//	# slipway note: TEXT
//	# slipway end
//
// py-spy quotes nothing, and a command may take several lines. A stack has a process for each
// ancestor, or none if subprocesses were not followed. It may come several times.
package pyspy

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

const (
	firstLine  = "# slipway py-spy 1"
	lastLine   = "# slipway end"
	notePrefix = "# slipway note: "
	maxDepth   = 10_000
)

// Is reports whether a file that starts with head is one that Read takes.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(firstLine)) }

// Read reads one file for each rank.
func Read(b *model.Builder, in *lines.Reader, files []model.File, _ int) error {
	r := &reader{b: b, in: in, frames: map[string]frame{}}
	for _, file := range files {
		r.rank, r.threads = file.Rank, map[thread][]stack{}
		if err := in.Read(file.Path, r.parse); err != nil {
			return err
		}
	}
	return nil
}

type reader struct {
	b  *model.Builder
	in *lines.Reader
	// frames remembers what the text of each frame means.
	frames map[string]frame

	// The rest is of the current file.
	rank    int
	rate    float64
	threads map[thread][]stack
}

// thread is a thread of one of a rank's processes.
type thread struct {
	id string
	// depth is the number of the process's ancestors.
	depth  int
	isMain bool
}

type stack struct {
	frames  []model.Frame
	samples float64
}

func (r *reader) parse() error {
	if !r.in.Next() || r.in.Text() != firstLine {
		return r.in.Expected(`the line "` + firstLine + `"`)
	}
	if err := r.readRate(); err != nil {
		return err
	}
	for r.in.Next() {
		line := r.in.Text()
		note, isNote := strings.CutPrefix(line, notePrefix)
		switch {
		case line == lastLine:
			return r.addThreads()
		case isNote:
			r.b.Note(r.rank, note)
		default:
			if err := r.readStack(line); err != nil {
				return err
			}
		}
	}
	return r.in.Expected(`the line "` + lastLine + `"`)
}

var rateLine = regexp.MustCompile(`^# slipway rate ([1-9]\d{0,8})( idle)?( native)?$`)

func (r *reader) readRate() error {
	r.in.Next()
	found := rateLine.FindStringSubmatch(r.in.Text())
	if found == nil {
		return r.in.Expected(`the line "# slipway rate N"`)
	}
	rate, _ := lines.Index(found[1])
	r.rate = float64(rate)
	// A thread that waits for a processor is active too, so that is CPU time only on a node with enough of them.
	metric := model.Metric{Name: "active time", Unit: model.Seconds, Aliases: []string{model.CPUTime}}
	if found[2] != "" {
		metric = model.Metric{Name: model.WallTime, Unit: model.Seconds}
	}
	if len(r.b.Metrics) > 0 && r.b.Metrics[0].Name != metric.Name {
		return r.in.Errorf("this file has %s, and others beside it have not; is it from an earlier run?", metric.Name)
	}
	r.b.HasSplit = found[3] != ""
	_, err := r.b.AddMetric(metric)
	return r.in.Limit(err)
}

var (
	processFrame = regexp.MustCompile(`(?:^|";)process (\d+):"`)
	threadFrame  = regexp.MustCompile(`(?:^|";)thread \((\w+)\)[^;]*;?`)
)

// readStack reads the stack that starts with this line.
func (r *reader) readStack(line string) error {
	var t thread
	var pid string
	for inCommand := strings.HasPrefix(line, "process "); inCommand; {
		for _, found := range processFrame.FindAllStringSubmatch(line, -1) {
			t.depth, pid = t.depth+1, found[1]
		}
		inCommand = !strings.Contains(line, `";thread (`)
		if inCommand && !r.in.Next() {
			return r.in.Expected("the thread of a stack")
		}
		line = r.in.Text()
	}
	space := max(strings.LastIndexByte(line, ' '), 0)
	samples, _, isCounted := lines.Number([]byte(line[space:]))
	found := threadFrame.FindStringSubmatchIndex(line[:space])
	if !isCounted || samples < 0 || found == nil {
		return r.in.Expected("a thread, its frames and a number of samples")
	}
	t.id = strings.Clone(line[found[2]:found[3]])
	t.isMain = t.id == pid
	if strings.Count(line, ");") > maxDepth {
		return r.in.Limitf("a stack may have at most 10,000 levels")
	}
	r.threads[t] = append(r.threads[t], stack{r.readFrames(line[found[1]:space]), samples})
	return r.in.Limit(r.b.Overflow())
}

// addThreads numbers the main thread of the first process 0, and the others, with those of subprocesses, by their ids.
func (r *reader) addThreads() error {
	threads := slices.SortedFunc(maps.Keys(r.threads), func(x, y thread) int {
		return cmp.Or(x.depth-y.depth, x.place()-y.place(), len(x.id)-len(y.id), cmp.Compare(x.id, y.id))
	})
	for number, t := range threads {
		r.b.Begin(r.rank, number)
		for _, s := range r.threads[t] {
			r.b.AddStack(s.frames, 0, s.samples/r.rate)
			if err := r.in.Limit(r.b.Overflow()); err != nil {
				return err
			}
		}
		r.b.End()
	}
	return nil
}

// place puts a main thread before the others of its process.
func (t thread) place() int {
	if t.isMain {
		return 0
	}
	return 1
}
