package export

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/profile"
)

func goToolPprof(t *testing.T, file string, flags ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs go tool pprof")
	}
	command := exec.Command(need(t, "go"), append(append([]string{"tool", "pprof", "-nodefraction=0"}, flags...), file)...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

var topRow = regexp.MustCompile(`(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$`)

// top returns the flat and cum of each function.
func top(t *testing.T, file string, flags ...string) map[string][2]float64 {
	t.Helper()
	rows := map[string][2]float64{}
	for _, row := range topRow.FindAllStringSubmatch(goToolPprof(t, file, append(flags, "-top")...), -1) {
		flat, _ := strconv.ParseFloat(row[1], 64)
		cum, _ := strconv.ParseFloat(row[2], 64)
		rows[row[3]] = [2]float64{flat, cum}
	}
	return rows
}

func requireTopEqualsReport(t *testing.T, run *profile.Run, file string, query profile.Query) {
	t.Helper()
	report := reportOf(t, run, query)
	flags, scale := []string{"-sample_index=" + report.Metric}, 1.0
	if report.Unit == profile.Seconds {
		flags, scale = append(flags, "-unit=ns"), 1e9
	}
	if query.Rank != nil {
		flags = append(flags, fmt.Sprintf("-tagfocus=rank=^%d$", *query.Rank))
	}
	rows := top(t, file, flags...)
	for _, region := range report.Regions {
		require.InDelta(t, region.Exclusive*scale, rows[region.Name][0], 0.5,
			"flat of %s in %s", region.Name, report.Metric)
		if report.Metric != "calls" {
			require.InDelta(t, region.Inclusive*scale, rows[region.Name][1], 0.5,
				"cum of %s in %s", region.Name, report.Metric)
		}
		delete(rows, region.Name)
	}
	require.Empty(t, rows)
}

// This reads the export with pprof's library, and so needs no tool.
func TestPprofSamplesAddUpToTheReport(t *testing.T) {
	for name, run := range map[string]*profile.Run{"recorded": solver(t), "estimated": withoutPaths(solver(t))} {
		file, _ := exported(t, run, Pprof, Options{})
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		parsed, err := pprof.ParseData(data)
		require.NoError(t, err)

		const misses = 1
		flat, cum := map[string]float64{}, map[string]float64{}
		for _, sample := range parsed.Sample {
			flat[sample.Location[0].Line[0].Function.Name] += float64(sample.Value[misses])
			for _, location := range sample.Location {
				cum[location.Line[0].Function.Name] += float64(sample.Value[misses])
			}
		}
		for _, region := range reportOf(t, run, profile.Query{Metric: "misses"}).Regions {
			require.Equal(t, region.Exclusive, flat[region.Name], "%s: flat of %s", name, region.Name)
			require.Equal(t, region.Inclusive, cum[region.Name], "%s: cum of %s", name, region.Name)
		}
	}
}

func TestPprofEqualsTheReport(t *testing.T) {
	for name, run := range map[string]*profile.Run{"recorded": solver(t), "estimated": withoutPaths(solver(t))} {
		t.Run(name, func(t *testing.T) {
			file, warnings := exported(t, run, Pprof, Options{})
			require.Equal(t, name == "estimated", strings.Contains(strings.Join(warnings, "\n"), "stacks are estimated"))
			queries := []profile.Query{{}, {Metric: "misses"}, {Metric: "calls"}, {Rank: new(0)}, {Rank: new(2)}}
			for _, query := range queries {
				requireTopEqualsReport(t, run, file, query)
			}
		})
	}
}

func TestPprofEqualsTheReportOfRealTAU(t *testing.T) {
	const folder = recorded + "tau/runs/callpath"
	for _, run := range []*profile.Run{read(t, folder), withoutPaths(read(t, folder))} {
		file, _ := exported(t, run, Pprof, Options{})
		requireTopEqualsReport(t, run, file, profile.Query{})
	}
}

func TestPprofCarriesLinesLabelsAndDetails(t *testing.T) {
	run := solver(t)
	file, _ := exported(t, run, Pprof, Options{
		Details: [][2]string{{"Job", "j7"}},
		Query:   profile.Query{Metric: "MISSES", Rank: new(2)},
	})
	lines := goToolPprof(t, file, "-top", "-lines")
	require.Contains(t, lines, "sweep "+run.Regions[1].File+":20")
	require.Contains(t, lines, "Type: misses")
	require.Contains(t, lines, "Job: j7")
	require.NotContains(t, lines, "ymboliz")
	require.Regexp(t, `(?s)rank:.*100%\): 2\n.*thread:.*: 0\n.*: 1\n`, goToolPprof(t, file, "-tags"))
}

func TestPprofKeepsNamesakesApart(t *testing.T) {
	run := solver(t)
	run.Regions = []profile.Region{
		{Name: "f<int>", Label: "f<int>(double)"}, {Name: "f<int>", Label: "f<int>(char)"},
		{Name: "init", File: "/a/x.c", Line: 3}, {Name: "init", File: "/b/x.c", Line: 3}, {Name: "g<(a)1>"},
	}
	file, _ := exported(t, run, Pprof, Options{})
	rows := top(t, file, "-unit=ns")
	for _, name := range []string{"f<int>(double)", "f<int>(char)", "init [x.c:3]", "init [x.c:3] #2", "g<(a)1>"} {
		require.Contains(t, rows, name)
	}
}

func TestPprofSaysWhatItLacks(t *testing.T) {
	run := withoutEdges(solver(t))
	run.Regions[4].Overlaps = true
	run.Warnings = []string{"rank 4 is missing"}
	file, warnings := exported(t, run, Pprof, Options{})
	require.Len(t, warnings, 3)
	require.Equal(t, "rank 4 is missing", warnings[0])
	require.Contains(t, warnings[1], "no call paths")
	require.Contains(t, warnings[2], "overlap")
	require.NotContains(t, top(t, file, "-unit=ns"), "pack")
}

func TestPprofRefusesWhatOverflows(t *testing.T) {
	run := solver(t)
	run.Threads[0].Paths.Row(0).Add(0, 1e12, 1e12)
	_, err := Write(t.Context(), run, Pprof, t.TempDir()+"/p", Options{})
	require.True(t, fault.Is(err, fault.Limit), "%v", err)
}
