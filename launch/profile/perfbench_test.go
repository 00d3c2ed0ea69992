//go:build linux

package profile

import (
	"fmt"
	"strings"
	"testing"

	"slipway/cmd/bench/figure"
)

// BenchmarkPerfOverhead runs two ranks for about 10 s, without perf and under it. The program's time is that of its
// sweeps. The launcher's time adds perf's start, and the summing of the samples after the program's end.
func BenchmarkPerfOverhead(b *testing.B) {
	needPerf(b)
	need(b, "mpicc.mpich", "mpiexec.mpich")
	folder := folderOf(b, "stencil.c", contents(b, recorded+"src/stencil.c"))
	succeed(b, folder, "mpicc.mpich", "-g", "-O2", "-o", "stencil", "stencil.c")
	run := func(under string, sweeps int) (program, launcher float64) {
		launcher = figure.Milliseconds(func() {
			rank := fmt.Sprintf("exec %s ./stencil %d", under, sweeps)
			program = 1000 * number(strings.TrimSpace(succeed(b, folder, "mpiexec.mpich", "-n", "2", "sh", "-c", rank)))
		})
		return program, launcher
	}
	const trial = 1000
	took, _ := run("", trial)
	sweeps := int(trial * 10_000 / took)

	var program, launcher [2][]float64
	for b.Loop() {
		for i, under := range []string{"", fmt.Sprintf("sh %q record . $PMI_RANK %s --", wrapper(b, "perf"), perfOptions)} {
			inside, outside := run(under, sweeps)
			program[i], launcher[i] = append(program[i], inside), append(launcher[i], outside)
		}
	}
	figure.Ratio(b, "a 10 s run of 2 ranks under perf: the program",
		figure.Median(program[1]), "ms", "without perf", figure.Median(program[0]), 1.05)
	figure.Ratio(b, "a 10 s run of 2 ranks under perf: with perf's start and the summing",
		figure.Median(launcher[1]), "ms", "without perf", figure.Median(launcher[0]), figure.NoTarget)
}
