package profile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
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
			text = fmt.Appendf(text, "\"solver_step_%d [{/home/alice/model/src/solver_%d.c} {%d,0}]\" %d %d %d %d 0 GROUP=\"TAU_DEFAULT\" \n",
				n, n/10, 7*n+1, 1+random.IntN(100_000), random.IntN(1000), exclusive, exclusive+random.IntN(10_000_000))
		}
		require.NoError(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("profile.%d.0.0", rank)), append(text, "0 aggregates\n"...), 0o600))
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

// BenchmarkSum has these targets: 4 times the reading of the files, 200 MB, and 12 times a tenth of the ranks.
func BenchmarkSum(b *testing.B) {
	if folder := os.Getenv("SLIPWAY_TEST_SUM"); folder != "" {
		sum(b, folder)
		fmt.Print(contents(b, "/proc/self/status"))
		return
	}
	for _, order := range []string{"same", "shuffled"} {
		b.Run(order, func(b *testing.B) {
			all, tenth := manyRanks(b, 4096, order == "shuffled"), manyRanks(b, 410, order == "shuffled")
			var times [3][]float64
			for b.Loop() {
				for i, work := range []func(){func() { readOnly(b, all) }, func() { sum(b, all) }, func() { sum(b, tenth) }} {
					start := time.Now()
					work()
					times[i] = append(times[i], time.Since(start).Seconds())
				}
			}
			middle := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*middle(1), "ms")
			b.ReportMetric(middle(1)/middle(0), "x-reading")
			b.ReportMetric(middle(1)/middle(2), "x-tenth")

			// Only a fresh process has a peak that is the sum's own.
			child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkSum$", "-test.benchtime=1x")
			child.Env = append(os.Environ(), "SLIPWAY_TEST_SUM="+all)
			status, _ := child.Output()
			if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
				b.ReportMetric(figure(string(peak[1]))/1024, "peak-MB")
			}
		})
	}
}
