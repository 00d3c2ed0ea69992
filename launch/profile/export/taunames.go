package export

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"slipway/launch/profile"
)

// tauRegionNames names each region as TAU would: "name [{file} {line,0}]".
func tauRegionNames(run *profile.Run) []string {
	names := make([]string, len(run.Regions))
	spell := func(i int, suffix string) string {
		region := run.Regions[i]
		name := cmp.Or(region.Label, region.Name, "(unnamed)") + suffix
		if run.Tool == "tau" && region.Label != "" {
			return oneLine(name)
		}
		if region.File != "" {
			name += fmt.Sprintf(" [{%s} {%d,0}]", region.File, region.Line)
		}
		// An arrow would make it a call path.
		return strings.ReplaceAll(oneLine(name), " => ", " -> ")
	}
	for i := range names {
		names[i] = spell(i, "")
	}
	return makeUnique(names, func(i int) string {
		if group := run.Regions[i].Group; group != "" {
			return spell(i, " ["+path.Base(group)+"]")
		}
		return names[i]
	})
}

func tauGroup(group string) string {
	return cmp.Or(strings.ReplaceAll(oneLine(group), `"`, "'"), "TAU_DEFAULT")
}

// tauMetricNames returns names that are safe in a folder's name. TAU's files have no units:
// ParaProf takes a metric for microseconds if its name holds TIME.
func tauMetricNames(run *profile.Run) []string {
	var names, folded []string
	for _, metric := range run.Metrics {
		name := metric.Name
		if metric.Unit == profile.Seconds && run.Tool != "tau" {
			name = "TIME"
			if isCPUTime(metric.Name) || slices.ContainsFunc(metric.Aliases, isCPUTime) {
				name = "CPU_TIME"
			}
		}
		name = strings.Map(func(r rune) rune {
			if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-') {
				return r
			}
			return '_'
		}, name[:min(len(name), 128)])
		// Some file systems ignore letter case.
		unique := name
		for n := 2; slices.Contains(folded, strings.ToLower(unique)); n++ {
			unique = fmt.Sprintf("%s_%d", name, n)
		}
		names = append(names, unique)
		folded = append(folded, strings.ToLower(unique))
	}
	return names
}

func isCPUTime(name string) bool { return strings.EqualFold(name, "CPU time") }

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
