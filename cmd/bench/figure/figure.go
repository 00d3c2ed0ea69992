// Package figure is how a benchmark states what it measured, beside the baseline and the target.
package figure

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// NoTarget is for a figure that is only of interest.
const NoTarget = -1

// mark starts a figure's line in the output of go test.
const mark = "figure: "

// Figure is one result. With a baseline, the target bounds the ratio, and else the value.
type Figure struct {
	What     string
	Value    float64
	Unit     string
	Baseline string  `json:",omitempty"`
	Base     float64 `json:",omitempty"`
	Target   float64
}

// Ratio reports a value beside a baseline that the same benchmark has measured in the same unit.
func Ratio(b *testing.B, what string, value float64, unit, baseline string, base, target float64) {
	report(b, Figure{what, value, unit, baseline, base, target})
}

// Value reports a figure that has no baseline.
func Value(b *testing.B, what string, value float64, unit string, target float64) {
	report(b, Figure{What: what, Value: value, Unit: unit, Target: target})
}

func report(b *testing.B, f Figure) {
	line, err := json.Marshal(f)
	if err != nil || (f.Baseline != "" && f.Base <= 0) {
		b.Fatalf("%+v was not measured", f)
	}
	b.ReportMetric(0, "ns/op")
	// The log of a benchmark is cut after ten lines.
	fmt.Printf("\n%s%s\n", mark, line)
}

// Parse reads a line of the output of go test, if it is a figure.
func Parse(line string) (f Figure, ok bool) {
	text, found := strings.CutPrefix(line, mark)
	ok = found && json.Unmarshal([]byte(text), &f) == nil
	return f, ok
}

func (f Figure) judged() float64 {
	if f.Baseline != "" {
		return f.Value / f.Base
	}
	return f.Value
}

// Missed reports whether the figure is over its target.
func (f Figure) Missed() bool { return f.Target != NoTarget && f.judged() > f.Target }

// Header starts the Markdown table whose rows are the figures.
const Header = "| what | measured | baseline | ratio | target |\n| --- | --- | --- | --- | --- |"

// String returns the figure's row.
func (f Figure) String() string {
	var baseline, ratio, target string
	unit := " " + f.Unit
	if f.Baseline != "" {
		baseline, ratio, unit = fmt.Sprintf("%s: %s %s", f.Baseline, round(f.Base), f.Unit), round(f.judged())+"×", "×"
		// A target such as 1.05 needs a third digit beside it.
		if round(f.Target) != fmt.Sprint(f.Target) {
			ratio = fmt.Sprintf("%.2f×", f.judged())
		}
	}
	if f.Target != NoTarget {
		target = fmt.Sprint(f.Target) + unit
	}
	if f.Missed() {
		target += ", **missed**"
	}
	return fmt.Sprintf("| %s | %s %s | %s | %s | %s |", f.What, round(f.Value), f.Unit, baseline, ratio, target)
}

// round keeps two digits, or the whole part if that is longer.
func round(value float64) string {
	if math.Abs(value) >= 10 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64)
	return strconv.FormatFloat(short, 'f', -1, 64)
}

// Median returns the middle value, or the upper of two.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Milliseconds times some work.
func Milliseconds(work func()) float64 {
	start := time.Now()
	work()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

// PeakMB returns the most memory that a running process has had resident.
func PeakMB(tb testing.TB, pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if found == nil {
		tb.Fatalf("the memory of process %d cannot be read", pid)
	}
	kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
	return kilobytes / 1024
}
