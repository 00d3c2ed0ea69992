package export

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"

	"slipway/launch/profile"
)

// tauFile writes the files of one metric.
type tauFile struct {
	*timers
	run              *profile.Run
	view             *profile.View
	metric, metadata string
}

func (f tauFile) write(w io.Writer, thread *profile.Thread) error {
	var rows []byte
	count := 0
	if f.top.name != "" && len(thread.Paths.IDs) > 0 {
		rows = f.appendRow(rows, f.top, f.topRow(thread))
		count++
	}
	addRows := func(table *profile.Table, timers []timer) {
		for i, id := range table.IDs {
			if timers[id].name != "" {
				rows = f.appendRow(rows, timers[id], table.Row(i))
				count++
			}
		}
	}
	addRows(&thread.Regions, f.regions)
	addRows(&thread.Edges, f.edges)
	addRows(&thread.Paths, f.paths)

	const layout = "%d templated_functions_MULTI_%s\n" +
		"# Name Calls Subrs Excl Incl ProfileCalls # <metadata>%s</metadata>\n" +
		"%s0 aggregates\n"
	metadata := tauAttribute("Metric Name", f.metric) + tauMark + f.metadata
	_, err := fmt.Fprintf(w, layout, count, f.metric, metadata, rows)
	return err
}

// topRow returns the row of the timer above the roots, whose inclusive values are their sums.
func (f tauFile) topRow(thread *profile.Thread) profile.Row {
	top := make(profile.Row, len(thread.Paths.Row(0)))
	for i, id := range thread.Paths.IDs {
		if f.run.Paths[id].Parent == profile.NoParent {
			for metric := range f.run.Metrics {
				top.Add(metric, 0, thread.Paths.Row(i).Inclusive(metric))
			}
		}
	}
	return top
}

func (f tauFile) appendRow(text []byte, t timer, row profile.Row) []byte {
	exclusive, inclusive := f.view.Exclusive(row), f.view.Inclusive(row)
	if f.view.Metric.Unit == profile.Seconds {
		// Microseconds, without the noise that the conversion leaves.
		exclusive, inclusive = math.Round(exclusive*1e10)/1e4, math.Round(inclusive*1e10)/1e4
	}
	calls := row.Calls()
	if isUncounted(row) {
		calls = 1
	}
	text = append(text, `"`+t.name+`"`...)
	for _, value := range []float64{calls, row.Subcalls(), exclusive, inclusive} {
		text = strconv.AppendFloat(append(text, ' '), value, 'f', -1, 64)
	}
	return append(text, ` 0 GROUP="`+t.group+"\" \n"...)
}

// isUncounted reports whether a row has values but no calls, as all of perf's do, and gprof's main.
func isUncounted(row profile.Row) bool {
	return row.Calls() == 0 && slices.ContainsFunc(row, func(value float64) bool { return value != 0 })
}

func hasUncounted(thread *profile.Thread) bool {
	for i := range thread.Regions.IDs {
		if isUncounted(thread.Regions.Row(i)) {
			return true
		}
	}
	return false
}

func tauAttribute(name, value string) string {
	name, value = html.EscapeString(oneLine(name)), html.EscapeString(oneLine(value))
	return "<attribute><name>" + name + "</name><value>" + value + "</value></attribute>"
}
