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

			// Only a fresh process has a peak that is the sum's own.
			child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkSum$", "-test.benchtime=1x")
			child.Env = append(os.Environ(), "SLIPWAY_TEST_SUM="+all)
			printed, err := child.Output()
			require.NoError(b, err)
			_, peak, _ := strings.Cut(string(printed), "peak ")
			figure.Value(b, what+": memory", number(strings.Fields(peak)[0]), "MB", 200)
		})
	}
}
