package profile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
)

// manyRanks writes TAU files of 200 regions, with the metadata of a real one. With shuffled,
// each rank has its rows in another order.
func manyRanks(b *testing.B, ranks int, shuffled bool) string {
	heading := strings.Split(contents(b, tauRuns+"callpath/profile.0.0.0"), "\n")[1]
	folder, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	for rank := range ranks {
		text := fmt.Appendf(nil, "200 templated_functions_MULTI_TIME\n%s\n", heading)
		order := random.Perm(200)
		if !shuffled {
			slices.Sort(order)
		}
		for _, n := range order {
			exclusive := random.IntN(10_000_000)
			text = fmt.Appendf(text, `"solver_step_%d [{/home/alice/model/src/solver_%d.c} {%d,0}]" `, n, n/10, 7*n+1)
			text = fmt.Appendf(text, "%d %d %d %d 0 GROUP=\"TAU_DEFAULT\" \n",
				1+random.IntN(100_000), random.IntN(1000), exclusive, exclusive+random.IntN(10_000_000))
		}
		file := filepath.Join(folder, fmt.Sprintf("profile.%d.0.0", rank))
		require.NoError(b, os.WriteFile(file, append(text, "0 aggregates\n"...), 0o600))
	}
	return folder
}

func sum(t testing.TB, folder string) {
	run, err := Read(t.Context(), Source{Folder: folder})
	require.NoError(t, err)
	require.Len(t, report(t, run, Query{}).Regions, 200)
}

func readOnly(b *testing.B, folder string) {
	entries, err := os.ReadDir(folder)
	require.NoError(b, err)
	for _, entry := range entries {
		if _, err := os.ReadFile(filepath.Join(folder, entry.Name())); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSum(b *testing.B) {
	if folder := os.Getenv("SLIPWAY_TEST_SUM"); folder != "" {
		sum(b, folder)
		fmt.Println("peak", figure.PeakMB(b, os.Getpid()))
		return
	}
	for _, order := range []string{"one order", "any order"} {
		b.Run(order, func(b *testing.B) {
			all, tenth := manyRanks(b, 4096, order == "any order"), manyRanks(b, 410, order == "any order")
			var reading, summing, summingTenth []float64
			for b.Loop() {
				reading = append(reading, figure.Milliseconds(func() { readOnly(b, all) }))
				summing = append(summing, figure.Milliseconds(func() { sum(b, all) }))
				summingTenth = append(summingTenth, figure.Milliseconds(func() { sum(b, tenth) }))
			}
			what := "summing 4,096 ranks of 200 regions, rows in " + order
			figure.Ratio(b, what, figure.Median(summing), "ms", "reading the files", figure.Median(reading), 4)
			// Linear is ten, with the margin that reading jobs has.
			figure.Ratio(b, what, figure.Median(summing), "ms", "a tenth", figure.Median(summingTenth), 12)

			figure.Value(b, what+": memory", peakMB(b, "BenchmarkSum", all), "MB", 200)
		})
	}
}

// peakMB has a benchmark read a folder in a fresh process, since only that has a peak of its own.
func peakMB(b *testing.B, benchmark, folder string) float64 {
	child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^"+benchmark+"$", "-test.benchtime=1x")
	child.Env = append(os.Environ(), "SLIPWAY_TEST_SUM="+folder)
	printed, err := child.Output()
	require.NoError(b, err)
	_, peak, _ := strings.Cut(string(printed), "peak ")
	return number(strings.Fields(peak)[0])
}

// manySampledRanks writes files of perf.sh with 100 functions, and a stack of ten levels for each of 400 lines.
// Each rank has its own ids and its own order, as real ones do.
func manySampledRanks(b *testing.B, ranks int) string {
	const functions, lines = 100, 400
	folder, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	for rank := range ranks {
		ids := random.Perm(functions + lines + 4)
		address, others := ids[functions:], ids[functions+lines:]
		var records []string
		add := func(format string, args ...any) { records = append(records, fmt.Sprintf(format, args...)) }
		for i, name := range []string{"PMPI_Waitall", "[unknown]"} {
			add("function|%d|/usr/lib/x86_64-linux-gnu/libmpi.so.40.30.4||0|%s", others[i], name)
		}
		for i, name := range []string{"__libc_start_call_main", "__libc_start_main"} {
			add("function|%d|/usr/lib/x86_64-linux-gnu/libc.so.6||0|%s", others[2+i], name)
		}
		for _, n := range random.Perm(functions) {
			add("function|%d|/home/alice/model/solver|/home/alice/model/src/solver_%d.c|%d|solver_step_%d",
				ids[n], n/10, 7*n+1, n)
		}
		for _, n := range random.Perm(lines) {
			add("address|%d|%d|/home/alice/model/src/solver_%d.c|%d", address[n], ids[n/4], n/40, 7*(n/4)+2+n%4)
		}
		for _, n := range random.Perm(lines) {
			stack := fmt.Sprint(address[n])
			if n%10 == 0 {
				stack = fmt.Sprint(others[1], others[1], others[1], others[0], address[n])
			}
			for caller := n / 2; caller > 0; caller /= 2 {
				stack += fmt.Sprint(" ", address[caller])
			}
			add("stack|1|cpu-clock|%d|%s %d %d", 10101010*(1+random.IntN(50)), stack, others[2], others[3])
		}
		file := filepath.Join(folder, fmt.Sprintf("perf.%d.txt", rank))
		require.NoError(b, os.WriteFile(file, []byte(perfFile(records...)), 0o600))
	}
	return folder
}

func sumLines(b *testing.B, folder string) {
	run, err := Read(b.Context(), Source{Folder: folder, OnlyLines: true})
	require.NoError(b, err)
	lines, err := run.Lines(Query{}, "/home/alice/model/src/solver_3.c")
	require.NoError(b, err)
	require.Len(b, lines.Lines, 40)
}

func BenchmarkLines(b *testing.B) {
	if folder := os.Getenv("SLIPWAY_TEST_SUM"); folder != "" {
		sumLines(b, folder)
		fmt.Println("peak", figure.PeakMB(b, os.Getpid()))
		return
	}
	folder := manySampledRanks(b, 4096)
	var reading, summing []float64
	for b.Loop() {
		reading = append(reading, figure.Milliseconds(func() { readOnly(b, folder) }))
		summing = append(summing, figure.Milliseconds(func() { sumLines(b, folder) }))
	}
	const what = "lines of 4,096 ranks under perf, 400 each"
	figure.Ratio(b, what, figure.Median(summing), "ms", "reading the files", figure.Median(reading), 4)
	figure.Value(b, what+": memory", peakMB(b, "BenchmarkLines", folder), "MB", 200)
}
