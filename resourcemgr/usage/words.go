package usage

import (
	"fmt"
	"strings"
	"time"
)

// Line is one of a job's figures, in words.
type Line struct {
	Name string `json:"name" jsonschema:"time, CPU or peak memory."`
	Text string `json:"text"`
}

// Only the kernel keeps a true peak, and that for each process.
var peakScopes = map[Scope]string{
	Process: " in the largest process",
	Task:    " in the largest of the scheduler's tasks, as sampled",
	Node:    " on the fullest node, as sampled",
	Job:     " in all processes together, as sampled",
}

var memoryScopes = map[Scope]string{Node: " on each node", Job: " in all"}

func (u *Usage) describe(isArray bool) (lines []Line) {
	if u.Elapsed > 0 {
		text := duration(u.Elapsed)
		if u.Walltime > 0 {
			text += fmt.Sprintf(" of %s (%s)", duration(u.Walltime), percent(u.Elapsed/u.Walltime))
		}
		if isArray {
			text += ", in the longest task"
		}
		lines = append(lines, Line{"time", text})
	}
	if u.CPUTime > 0 {
		text := duration(u.CPUTime)
		if isArray {
			text += " in " + count(u.CPUTasks, "task")
		}
		if u.CPUEfficiency > 0 {
			text += fmt.Sprintf(", %s of %s", percent(u.CPUEfficiency), count(u.Cores, "core"))
		}
		lines = append(lines, Line{"CPU", text})
	}
	if u.PeakMemory > 0 {
		text := Bytes(u.PeakMemory) + peakScopes[u.PeakOf]
		if u.Memory > 0 {
			text += "; asked for " + Bytes(u.Memory) + memoryScopes[u.MemoryOf]
		}
		lines = append(lines, Line{"peak memory", text})
	}
	return lines
}

// Cells gives the figures for a row of a table, with a dash for each that is unknown. u may be nil.
func (u *Usage) Cells() (elapsed, efficiency, peak string) {
	elapsed, efficiency, peak = "-", "-", "-"
	if u == nil {
		return elapsed, efficiency, peak
	}
	if u.Elapsed > 0 {
		elapsed = duration(u.Elapsed)
	}
	if u.CPUEfficiency > 0 {
		efficiency = percent(u.CPUEfficiency)
	}
	if u.PeakMemory > 0 {
		peak = Bytes(u.PeakMemory)
	}
	return elapsed, efficiency, peak
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

func percent(share float64) string {
	if share < 0.005 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// duration gives texts such as 40ms, 12.5s, 1m2s and 2h.
func duration(seconds float64) string {
	precision := time.Second
	switch {
	case seconds < 1:
		precision = time.Millisecond
	case seconds < 60:
		precision = 100 * time.Millisecond
	}
	text := time.Duration(seconds * float64(time.Second)).Round(precision).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Bytes writes an amount of memory for people.
func Bytes(bytes int64) string {
	value, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + units[0]
}
