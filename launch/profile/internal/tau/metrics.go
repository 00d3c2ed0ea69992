package tau

import (
	"slices"
	"strings"

	"slipway/launch/profile/internal/model"
)

func (r *reader) addMetric(name string) (int, error) {
	metric, perUnit := metricNamed(name)
	index, err := r.b.AddMetric(metric)
	if err != nil {
		return 0, r.in.Limit(err)
	}
	if index == len(r.perUnit) {
		r.perUnit = append(r.perUnit, perUnit)
	}
	return index, nil
}

// metricOrder sorts wall time first, then other times, and then counts.
func metricOrder(name string) int {
	metric, _ := metricNamed(name)
	switch {
	case slices.Contains(metric.Aliases, model.WallTime):
		return 0
	case metric.Unit == model.Seconds:
		return 1
	}
	return 2
}

// metricNamed describes one of TAU's metrics, and returns what its values are divided by.
func metricNamed(name string) (metric model.Metric, perUnit float64) {
	metric, perUnit = model.Metric{Name: name, Unit: model.Count}, 1
	upper := strings.ToUpper(name)
	isCounter := strings.HasPrefix(upper, "PAPI_") || strings.HasPrefix(upper, "CUDA.") || upper == "LOGICAL_CLOCK"
	if !isCounter && (strings.Contains(upper, "TIME") || strings.Contains(upper, "CLOCK")) {
		metric.Unit, perUnit = model.Seconds, 1e6
	}
	if alias, ok := aliases[upper]; ok {
		metric.Aliases = []string{alias}
	}
	return metric, perUnit
}

var aliases = map[string]string{
	"TIME": model.WallTime, "GET_TIME_OF_DAY": model.WallTime, "CLOCK_GET_TIME": model.WallTime,
	"LINUX_TIMERS": model.WallTime, "P_WALL_CLOCK_TIME": model.WallTime,
	"CPU_TIME": model.CPUTime, "P_VIRTUAL_TIME": model.CPUTime,
	"PAPI_L3_TCM": model.CacheMisses, "PAPI_L1_TCM": model.L1Misses, "PAPI_BR_MSP": model.BranchMisses,
	"PAPI_TOT_INS": model.Instructions, "PAPI_TOT_CYC": model.Cycles,
}
