package perf

import (
	"regexp"

	"slipway/launch/profile/internal/model"
)

// modifiers matches what perf appends to an event, such as ":u" for user space only, or how it is sampled.
var modifiers = regexp.MustCompile(`(?::|/(?:period|freq|call-graph)=[^/]*/)[ukhIGHpPSDWebR]*$`)

var aliases = map[string]string{
	"cpu-clock": model.CPUTime, "task-clock": model.CPUTime, "cpu-cycles": model.Cycles,
	"cache-misses": model.CacheMisses, "branch-misses": model.BranchMisses,
}

// metric returns the index of an event. Without periods, its values are numbers of samples.
func (r *reader) metric(event string, hasPeriod bool) (int, error) {
	base := modifiers.ReplaceAllString(event, "")
	metric := model.Metric{Name: event, Unit: model.Count}
	if !hasPeriod {
		metric.Name = base + " samples"
	} else if alias, ok := aliases[base]; ok {
		metric.Aliases = []string{alias}
		if alias == model.CPUTime {
			metric.Unit = model.Seconds
		}
	}
	index, err := r.b.AddMetric(metric)
	if err != nil {
		return 0, r.in.Limit(err)
	}
	return index, nil
}

// shortenNames drops the modifiers, which perf adds by itself, unless they tell two events apart.
func shortenNames(metrics []model.Metric) {
	uses := map[string]int{}
	for _, metric := range metrics {
		uses[modifiers.ReplaceAllString(metric.Name, "")]++
	}
	for i, metric := range metrics {
		if base := modifiers.ReplaceAllString(metric.Name, ""); uses[base] == 1 && base != metric.Name {
			metrics[i].Name, metrics[i].Aliases = base, append(metric.Aliases, metric.Name)
		}
	}
}
