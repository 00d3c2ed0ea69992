package export

import (
	"fmt"
	"slices"

	"slipway/launch/profile"
)

// selection is the part of a run that is exported.
type selection struct {
	*profile.Run
	query   profile.Query
	threads []*profile.Thread
	// views has the run's metrics in order, and then the calls if any were counted.
	views []*profile.View
	// report is that of the query.
	report   *profile.Report
	warnings []string
}

func newSelection(run *profile.Run, query profile.Query) (*selection, error) {
	report, err := run.Report(query)
	if err != nil {
		return nil, err
	}
	s := &selection{Run: run, query: query, report: report, warnings: slices.Clone(report.Warnings)}
	for _, metric := range report.Metrics {
		view, err := run.Select(s.queryFor(metric))
		if err != nil {
			return nil, err
		}
		s.views = append(s.views, view)
		s.threads = view.Threads
	}
	return s, nil
}

func (s *selection) queryFor(metric profile.Metric) profile.Query {
	query := s.query
	query.Metric = metric.Name
	return query
}

func (s *selection) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// ranks returns the ranks that have a chosen thread, in order.
func (s *selection) ranks() []int {
	ranks := make([]int, len(s.threads))
	for i, thread := range s.threads {
		ranks[i] = thread.Rank
	}
	return slices.Compact(ranks)
}

// makeUnique changes names until no two are equal, since viewers add up what has one name.
// A name that is used twice becomes longer(i), and gets a number if that is not enough.
func makeUnique(names []string, longer func(i int) string) []string {
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	taken := map[string]int{}
	for i, name := range names {
		if uses[name] > 1 {
			name = longer(i)
		}
		unique := name
		for taken[unique] > 0 || unique != names[i] && uses[unique] > 0 {
			taken[name]++
			unique = fmt.Sprintf("%s #%d", name, taken[name])
		}
		names[i] = unique
		taken[unique]++
	}
	return names
}
