// Package callgrind reads the files of valgrind's callgrind.
//
// A file is a header and then, under "fn=", lines of a position and the cost of each event.
// The line after "calls=" has the whole cost of that call instead. Callgrind names the inner
// levels of a recursion "f'2". They are part of f here, and only the outermost level adds to
// inclusive values. So is the code inlined from other files, which callgrind_annotate lists apart.
package callgrind

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
)

var fileName = regexp.MustCompile(`^callgrind\.out\.(\d{1,9})(?:\.\d+)?(?:-\d+)?$`)

// Name reads callgrind.out.RANK, to which callgrind adds .PART for a dump on the way, and -THREAD.
func Name(name string) (file model.File, ok bool) {
	found := fileName.FindStringSubmatch(name)
	if found == nil {
		return file, false
	}
	file.Rank, ok = lines.Index(found[1])
	return file, ok
}

var firstLines = regexp.MustCompile(`\A# callgrind format|(?m)^creator: callgrind|\A(?:(?:#.*|\w+:.*|\r?)\n)*events: `)

// Is reports whether a file that starts with head is callgrind's.
func Is(head []byte) bool { return firstLines.Match(head) }

// Read reads the files of a run. ranks is the number that ran, or 0.
func Read(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error {
	r := &reader{b: b, in: in, functions: map[function]*level{}, entered: map[int32]bool{}}
	namedByPid := ranks == 0
	written := map[int]bool{}
	for _, file := range files {
		p := newParser(r, file.Rank)
		if err := in.Read(file.Path, p.parse); err != nil {
			return err
		}
		// Callgrind creates the file at the start. With --separate-threads it stays empty.
		written[file.Rank] = written[file.Rank] || p.parts > 0
		namedByPid = namedByPid && (p.parts == 0 || p.pid == file.Rank)
	}
	numbers := slices.Sorted(maps.Keys(written))
	if namedByPid = namedByPid && len(b.Threads) > 0; namedByPid {
		for i := range b.Threads {
			b.Threads[i].Rank, _ = slices.BinarySearch(numbers, b.Threads[i].Rank)
		}
		if len(numbers) > 1 {
			b.Warn("the files are named by process id, so ranks are numbered in that order, which need not be MPI's; " +
				"name them with --callgrind-out-file=callgrind.out.%%q{PMI_RANK}, or your launcher's variable")
		}
	}
	for i, rank := range numbers {
		if written[rank] {
			continue
		}
		if namedByPid {
			rank = i
		}
		b.Note(rank, "callgrind's file is empty, as it is until the process ends; was it killed with SIGKILL?")
	}
	return nil
}

// reader holds what the files of a run share.
type reader struct {
	b  *model.Builder
	in *lines.Reader
	// events is the header's list, and each of sums makes one metric from them.
	events    []string
	sums      []sum
	functions map[function]*level
	// entered marks the regions whose line is the target of a call, and so is their first.
	entered map[int32]bool
}

type sum struct {
	columns []int
	perUnit float64
}

var (
	aliases = map[string]string{
		"Ir": model.Instructions, "Dr": "data reads", "Dw": "data writes",
		"L1m": model.L1Misses, "LLm": model.CacheMisses, "Bm": model.BranchMisses,
	}
	// These totals have the names that KCachegrind gives them.
	derived = []struct {
		name  string
		parts []string
	}{
		{"L1m", []string{"I1mr", "D1mr", "D1mw"}},
		{"LLm", []string{"ILmr", "DLmr", "DLmw"}},
		{"Bm", []string{"Bcm", "Bim"}},
	}
	// --collect-systime describes its events as in "event: sysTime : sysTime (elapsed ms)".
	timeEvent = regexp.MustCompile(`^(\w+) *:.* (ms|us|ns)\)$`)
	perSecond = map[string]float64{"ms": 1e3, "us": 1e6, "ns": 1e9}
)

// setEvents makes the metrics. times has the units in a second of the events that are times.
func (r *reader) setEvents(events []string, times map[string]float64) error {
	if r.events != nil {
		if !slices.Equal(events, r.events) {
			return r.in.Errorf("the events differ from those read before (%s); is this file from another run?", strings.Join(r.events, " "))
		}
		return nil
	}
	r.events = events
	for column, event := range events {
		if err := r.addMetric(event, []int{column}, times[event]); err != nil {
			return err
		}
	}
	for _, total := range derived {
		var columns []int
		for _, part := range total.parts {
			columns = append(columns, slices.Index(events, part))
		}
		if slices.Contains(columns, -1) || slices.Contains(events, total.name) {
			continue
		}
		if err := r.addMetric(total.name, columns, 0); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addMetric(name string, columns []int, perSecond float64) error {
	metric := model.Metric{Name: name, Unit: model.Count}
	if perSecond > 0 {
		metric.Unit = model.Seconds
	}
	if alias, ok := aliases[name]; ok {
		metric.Aliases = []string{alias}
	}
	index, err := r.b.AddMetric(metric)
	if err != nil {
		return r.in.Limit(err)
	}
	if index < len(r.sums) {
		return r.in.Errorf("the event %.60s is listed twice", name)
	}
	r.sums = append(r.sums, sum{columns, max(perSecond, 1)})
	return nil
}

// add adds the costs of the events to a row, as exclusive and as inclusive values.
func (r *reader) add(row model.Row, costs []float64, exclusive, inclusive bool) {
	for metric, s := range r.sums {
		value := 0.0
		for _, column := range s.columns {
			value += costs[column]
		}
		if exclusive {
			row.Add(metric, value/s.perUnit, 0)
		}
		if inclusive {
			row.Add(metric, 0, value/s.perUnit)
		}
	}
}
