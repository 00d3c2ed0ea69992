package callgrind

import (
	"regexp"
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
)

// sum makes a metric from the columns of events. perUnit divides its values.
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
			return r.in.Errorf("the events differ from those read before (%s); is this file from another run?",
				strings.Join(r.events, " "))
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

// appendValues appends the value of each metric, from the costs of the events.
func (r *reader) appendValues(values, costs []float64) []float64 {
	for _, s := range r.sums {
		value := 0.0
		for _, column := range s.columns {
			value += costs[column]
		}
		values = append(values, value/s.perUnit)
	}
	return values
}

// addValues adds the value of each metric to a row, as exclusive and as inclusive values.
func addValues(row model.Row, values []float64, exclusive, inclusive bool) {
	for metric, value := range values {
		if exclusive {
			row.Add(metric, value, 0)
		}
		if inclusive {
			row.Add(metric, 0, value)
		}
	}
}
