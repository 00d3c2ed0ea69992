package profile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

// tauRecordings holds runs/CASE and what TAU's pprof printed for them. SLIPWAY_TEST_TAU_RECORDINGS names a larger set.
func tauRecordings() string {
	return cmp.Or(os.Getenv("SLIPWAY_TEST_TAU_RECORDINGS"), recorded+"tau")
}

var (
	pprofCommand = regexp.MustCompile(`^\$ cd (runs/[^/ ]+)(?:/MULTI__(\S+))? && pprof -a\nexit: 0\n`)
	pprofRow     = regexp.MustCompile(`^ *[\d.]+ +([\d,.E+-]+) +([\d,.E+-]+) +([\d.E+]+) +([\d.E+]+) +\d+ (.*)$`)
)

func squeezed(name string) string { return strings.Join(strings.Fields(name), " ") }

func number(text string) float64 {
	value, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return value
}

// assertPrinted allows for pprof, which cuts milliseconds to whole ones, or below 1 rounds them to three digits.
func assertPrinted(t *testing.T, printed string, seconds float64, row string) {
	if want := number(printed); want >= 1 {
		assert.InDelta(t, want+0.5, seconds*1000, 0.500001, row)
	} else {
		assert.InDelta(t, want, seconds*1000, want/100, row)
	}
}

func TestTAUEqualsPprof(t *testing.T) {
	recordings, _ := filepath.Glob(tauRecordings() + "/*-pprof-a.txt")
	require.NotEmpty(t, recordings)
	for _, recording := range recordings {
		text := contents(t, recording)
		command := pprofCommand.FindStringSubmatch(text)
		if command == nil {
			continue
		}
		t.Run(filepath.Base(recording), func(t *testing.T) {
			folder := filepath.Join(tauRecordings(), command[1])
			run := read(t, Source{Folder: folder})
			// Some cases keep only their first ranks.
			lastRank := run.Threads[len(run.Threads)-1].Rank
			var current *Report
			left, compared := map[string]RegionReport{}, 0
			for line := range strings.SplitSeq(text, "\n") {
				var rank, thread int
				_, err := fmt.Sscanf(line, "NODE %d;CONTEXT 0;THREAD %d:", &rank, &thread)
				isTotal := strings.HasPrefix(line, "FUNCTION SUMMARY (total)")
				if err == nil || strings.HasPrefix(line, "FUNCTION SUMMARY") || strings.HasPrefix(line, "USER EVENTS") {
					assert.Empty(t, left, "pprof does not have these")
					current = nil
				}
				if err == nil && rank <= lastRank || isTotal && !strings.Contains(text, fmt.Sprint("NODE ", lastRank+1)) {
					query := Query{Metric: command[2], Rank: &rank, Thread: &thread}
					if isTotal {
						query = Query{Metric: command[2]}
					}
					current = report(t, run, query)
					for _, region := range current.Regions {
						left[squeezed(cmp.Or(region.Label, region.Name))] = region
					}
				}
				row := pprofRow.FindStringSubmatch(line)
				if row == nil || current == nil {
					continue
				}
				got, found := left[squeezed(row[5])]
				if !found && (strings.Contains(line, " => ") || number(row[3]) == 0) {
					continue
				}
				require.True(t, found, line)
				delete(left, squeezed(row[5]))
				assertPrinted(t, row[1], got.Exclusive, line)
				assertPrinted(t, row[2], got.Inclusive, line)
				assert.InEpsilon(t, number(row[3]), got.Calls, 1e-5, line)
				compared++
			}
			assert.Positive(t, compared)
			t.Log(compared, "rows")
		})
	}
}

func TestTAUTotalIsTheTimeOfTheTopTimer(t *testing.T) {
	folders, _ := filepath.Glob(tauRecordings() + "/runs/*")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			got := reportOf(t, folder)
			assert.InEpsilon(t, region(t, got, ".TAU application").Inclusive, got.Total, 1e-9)
			assert.EqualValues(t, Seconds, got.Unit)
		})
	}
}

func TestTAUMergedEqualsItsOwnTotals(t *testing.T) {
	run := read(t, Source{Folder: tauRuns + "merged-callpath-multi-metric"})
	wall, cpu := report(t, run, Query{Metric: "Wall Time"}), report(t, run, Query{Metric: "cpu time"})
	assert.InDelta(t, 0.001944, region(t, wall, "main").Exclusive, 1e-9)
	assert.InDelta(t, 9.001207, edge(t, wall, ".TAU application", "main").Inclusive, 1e-9)
	assert.InDelta(t, 3.033571, cpu.Total, 1e-9)
	assert.EqualValues(t, 8, region(t, wall, "MPI Collective Sync").Calls)
	assert.Equal(t, 4, wall.Ranks)
	assert.Empty(t, run.Paths, "paths of depth 2 are not whole")
}

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestTAUMergedAndPacked(t *testing.T) {
	packed := gzipped(t, contents(t, tauRuns+"odd-names-merged/tauprofile.xml"))
	assert.Equal(t, reportOf(t, tauRuns+"odd-names-merged"), reportOf(t, folderOf(t, "tauprofile.xml.gz", packed)))
	_, err := Read(t.Context(), Source{Folder: folderOf(t, "tauprofile.xml.gz", packed[:len(packed)/2])})
	assert.ErrorContains(t, err, "cut short")
}

func TestTAUCallPaths(t *testing.T) {
	run := read(t, Source{Folder: tauRuns + "callpath", Local: func(file string) string { return "/local" + file }})
	assertPathsAddUp(t, run)
	got := report(t, run, Query{Rank: new(1)})
	assert.Equal(t, 0.011864, edge(t, got, "MPI_Bcast", "MPI Collective Sync").Inclusive)
	throttled := region(t, got, "float")
	assert.Equal(t, []any{"/local/home/alice/pi.c", 5, 100001.0}, []any{throttled.File, throttled.Line, throttled.Calls})
	assert.Equal(t, throttled.ID, edge(t, got, "integrate", "float").CalleeID)
	assert.Empty(t, region(t, got, "MPI_Init").File)
}

func TestTAUOddNames(t *testing.T) {
	for _, folder := range []string{"odd-names", "odd-names-merged"} {
		got := reportOf(t, tauRuns+folder)
		for _, name := range []string{`say "hi" 1 2`, "a => b", "vector<int> & x", `back\slash`, "größe-日本"} {
			assert.EqualValues(t, 1, region(t, got, name).Calls)
		}
		assert.Empty(t, got.Edges)
		assert.Empty(t, got.Warnings)
	}
}

func tauFile(metric string, rows ...string) string {
	return fmt.Sprintf("%d templated_functions_MULTI_%s\n# Name Calls Subrs Excl Incl ProfileCalls #\n%s\n0 aggregates\n",
		len(rows), metric, strings.Join(rows, "\n"))
}

func TestTAUArrowsAndRecursionInPaths(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t, "profile.0.0.0", tauFile("PAPI_L3_TCM",
		`"top => a => b => a => b" 1 0 2 2 0 GROUP="TAU_CALLPATH|TAU_USER"`,
		`"top => a => b" 1 1 3 5 0 GROUP="TAU_CALLPATH|TAU_USER"`,
		`"top" 1 1 4 9 0 GROUP="TAU_USER"`,
		`"a => b" 2 1 5 5 0 GROUP="TAU_USER"`))})
	assertPathsAddUp(t, run)
	got := report(t, run, Query{Metric: "cache misses"})
	assert.Equal(t, []any{Unit(Count), 9.0, 2}, []any{got.Unit, got.Total, len(got.Regions)})
	assert.EqualValues(t, 5, edge(t, got, "top", "a => b").Inclusive)
	assert.Zero(t, edge(t, got, "a => b", "a => b").Inclusive)
}

func TestTAUNames(t *testing.T) {
	for label, want := range map[string]string{
		"int main(int, char **) C [{a b.c} {27,1}-{45,1}]":     "main a b.c:27",
		"Loop: double f(int) C [{a.c} {9,3}-{11,3}]":           "Loop: f a.c:9",
		"[PTHREAD] worker [{/t.c} {3, 0}]":                     "[PTHREAD] worker /t.c:3",
		"[SAMPLE] spin [{/pi.c} {16}]":                         "spin /pi.c:16",
		"addr=<55e6> [{/pi-pie} {0,0}]":                        "addr=<55e6> :0",
		"sweep_ [{/w.f90} {13,0}]":                             "sweep /w.f90:13",
		"void a::B<int, 2>::f(int) const [{b.h} {4,0}]":        "a::B<int, 2>::f b.h:4",
		"OpenMP_Parallel_Region f._omp_fn.0 [{/o.c} {7, 0}]  ": "OpenMP_Parallel_Region f._omp_fn.0 /o.c:7",
	} {
		text := tauFile("TIME", `"`+label+`" 1 0 1 1 0 GROUP="TAU_DEFAULT"`)
		got := reportOf(t, folderOf(t, "profile.-1.0.0", text)).Regions[0]
		assert.Equal(t, want, fmt.Sprintf("%s %s:%d", got.Name, got.File, got.Line))
	}
}

func TestTAUWarnings(t *testing.T) {
	for _, test := range []struct {
		source Source
		want   string
	}{
		{Source{Folder: "callpath"}, "TAU stopped timing float"},
		{Source{Folder: "pie-unresolved-names"}, "link the program with -no-pie"},
		{Source{Folder: "tau-exec-ebs"}, "not in the total"},
		{Source{Folder: "tau-exec-outside-mpiexec"}, "a profile of mpiexec, not of the program"},
		{Source{Folder: "abort"}, "MPI_Abort"},
		{Source{Folder: "abort"}, "no data from rank 0, so the sums cover only rank 1"},
		{
			Source{Folder: "abort", Ranks: 4, Missing: "the job failed"},
			"no data from ranks 0,2-3, so the sums cover only rank 1; the job failed",
		},
		{Source{Folder: "stale-ranks"}, "ranks 2-3 ended before another rank started"},
		{Source{Folder: "stale-ranks", Ranks: 2}, "left out ranks 2-3"},
		{Source{Folder: "callpath", Ranks: 2}, "ranks 0-3, though the launch had 2"},
		{Source{Folder: "callpath/profile.2.0.0"}, "open the folder"},
	} {
		test.source.Folder = tauRuns + test.source.Folder
		assert.Contains(t, warnings(report(t, read(t, test.source), Query{})), test.want)
	}
	assert.Empty(t, reportOf(t, tauRuns+"pthread").Warnings)
	assert.Len(t, read(t, Source{Folder: tauRuns + "stale-ranks", Ranks: 2}).Threads, 2)
}

func TestTAUMetricThatWasNotMeasured(t *testing.T) {
	_, err := read(t, Source{Folder: tauRuns + "papi-metric-without-papi"}).Report(Query{Metric: "PAPI_TOT_CYC"})
	assert.EqualError(t, err, `metric: "PAPI_TOT_CYC" was not measured in this run; the choices are TIME (wall time), calls`)
	assert.True(t, fault.Is(err, fault.Invalid))
}

func TestTAURankWithOnlySomeMetrics(t *testing.T) {
	const row = `"f" 1 0 1 1 0 GROUP="G"`
	got := report(t, read(t, Source{Ranks: 2, Folder: folderOf(t,
		"MULTI__CPU_TIME/profile.0.0.0", tauFile("CPU_TIME", row),
		"MULTI__TIME/profile.0.0.0", tauFile("TIME", row), "MULTI__TIME/profile.1.0.0", tauFile("TIME", row))}), Query{})
	assert.Equal(t, []any{"TIME", 1, 1.0}, []any{got.Metric, got.Ranks, got.Regions[0].Calls})
	assert.Contains(t, warnings(got), "rank 1: a thread has no file in some of the MULTI__ folders")
}
