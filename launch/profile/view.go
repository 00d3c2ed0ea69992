package profile

import (
	"slices"
	"strings"
	"unicode"

	"slipway/definitions/fault"
	"slipway/launch/rankset"
)

// View is the metric and the threads that a query chose.
type View struct {
	Metric Metric
	// Threads is in the order of Run.Threads, and is never empty.
	Threads []*Thread
	// index is the place of the metric in Run.Metrics, unless the metric is the calls.
	index int
	calls bool
	// wholeRanks is set unless the query chose a thread.
	wholeRanks bool
}

// Exclusive returns the chosen metric's exclusive value.
func (v *View) Exclusive(row Row) float64 {
	if v.calls {
		return row.Calls()
	}
	return row.Exclusive(v.index)
}

// Inclusive returns the chosen metric's inclusive value. For calls it equals the exclusive one.
func (v *View) Inclusive(row Row) float64 {
	if v.calls {
		return row.Calls()
	}
	return row.Inclusive(v.index)
}

// byRank returns the threads of one rank after another.
func (v *View) byRank() (ranks [][]*Thread) {
	start := 0
	for i, thread := range v.Threads {
		if i+1 == len(v.Threads) || v.Threads[i+1].Rank != thread.Rank {
			ranks = append(ranks, v.Threads[start:i+1])
			start = i + 1
		}
	}
	return ranks
}

// Select resolves a query. An unknown metric, rank or thread is an error that names the choices.
func (r *Run) Select(query Query) (*View, error) {
	metrics := r.availableMetrics()
	index, err := findMetric(metrics, query.Metric)
	if err != nil {
		return nil, err
	}
	view := &View{Metric: metrics[index], index: index, calls: index == len(r.Metrics), wholeRanks: query.Thread == nil}
	var ranks, threads []int
	for i := range r.Threads {
		thread := &r.Threads[i]
		ranks = append(ranks, thread.Rank)
		if query.Rank != nil && thread.Rank != *query.Rank {
			continue
		}
		threads = append(threads, thread.Thread)
		if query.Thread == nil || thread.Thread == *query.Thread {
			view.Threads = append(view.Threads, thread)
		}
	}
	switch {
	case query.Rank != nil && len(threads) == 0:
		return nil, fault.At("rank", "the profile has no rank %d; it has %s", *query.Rank, rankset.Of(ranks...).Brief())
	case query.Thread != nil && len(view.Threads) == 0:
		return nil, fault.At("thread", "the profile has no thread %d; it has %s",
			*query.Thread, rankset.Of(threads...).Brief())
	}
	return view, nil
}

// availableMetrics returns the metrics, and after them the calls if the tool counted any.
func (r *Run) availableMetrics() []Metric {
	metrics := slices.Clone(r.Metrics)
	for i := range r.Threads {
		table := &r.Threads[i].Regions
		for j := range table.IDs {
			if table.Row(j).Calls() > 0 {
				return append(metrics, Metric{Name: "calls", Unit: Count})
			}
		}
	}
	return metrics
}

// findMetric returns the index of the metric with this name, this name in another spelling, or this alias.
// An empty name chooses the first metric.
func findMetric(metrics []Metric, name string) (int, error) {
	for _, matches := range []func(Metric) bool{
		func(m Metric) bool { return name == "" || m.Name == name },
		func(m Metric) bool { return fold(m.Name) == fold(name) },
		func(m Metric) bool {
			return slices.ContainsFunc(m.Aliases, func(alias string) bool { return fold(alias) == fold(name) })
		},
	} {
		if index := slices.IndexFunc(metrics, matches); index >= 0 {
			return index, nil
		}
	}
	var choices []string
	for _, metric := range metrics {
		if len(metric.Aliases) > 0 {
			metric.Name += " (" + strings.Join(metric.Aliases, ", ") + ")"
		}
		choices = append(choices, metric.Name)
	}
	return 0, fault.At("metric", "%.80q was not measured in this run; the choices are %s", name, strings.Join(choices, ", "))
}

// fold makes "CPU time", "cpu-time" and "CPU_TIME" equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
