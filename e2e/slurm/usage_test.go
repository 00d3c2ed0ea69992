//go:build linux

package slurm

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

var hundredMegabytes = regexp.MustCompile(`^(\d{9}|\d{6}K|9[7-9]\d{3}K)\s`)

func TestSlurmsAccountingTellsWhatAScriptUsed(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{
		Accounting: true,
		Settings:   []string{"JobAcctGatherType=jobacct_gather/linux", "JobAcctGatherFrequency=1"},
	}), nil)
	// Slurm samples memory, so each task stays until it has been seen.
	burn := st.Burn(`sleep 1 until -e "go"`)
	script := "#!/bin/sh\n#SBATCH -N 2 -n 2 -t 10 --mem=300M\nsrun " + burn + "\n"
	job := s.Submit(M{"manager": "slurm", "scriptText": script})
	st.Until(t, "a sample", func() bool {
		said, _ := s.Cluster.Command("sstat", "-nP", "--noconvert", "-o", "MaxRSS", "-j", job.NativeID+".0").Output()
		return hundredMegabytes.Match(said)
	})
	// The controller sends what a job has asked for some seconds late, so the row of a quick job lacks that at first.
	st.Until(t, "the job's request in the database", func() bool {
		said, _ := s.Cluster.Command("sacct", "-nPX", "-o", "ReqTRES", "-j", job.NativeID).Output()
		return strings.Contains(string(said), "mem=600M")
	})
	s.Write("go", "")
	used := st.UsageOnceKnown(s.Client, job.ID, func(used st.Usage) bool { return used.PeakMemory > 0 })
	used.AssertTwoBurns(t)
	assert.InDelta(t, used.CPUTime/(2*used.Elapsed), used.CPUEfficiency, 0.001)
	assert.Equal(t, st.Usage{
		Elapsed: used.Elapsed, Walltime: 600,
		CPUTime: used.CPUTime, Cores: 2, CPUEfficiency: used.CPUEfficiency,
		PeakMemory: used.PeakMemory, PeakOf: "task", Memory: 600 << 20, MemoryOf: "job",
	}, used)
}

// The ranks are no descendants of the job script, and the cluster has no accounting.
func TestRanksTellWhatTheyUsed(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	s := slurmtest.Serve(t)
	size := M{"resources": M{"nodes": 2, "ranks": 2}}
	held := s.Submit(st.With(M{"manager": "slurm", "allocation": M{}}, size))
	within := s.Submit(slurmtest.Shell(st.Burn("sleep 1"), size, M{"within": held.ID, "launcher": "mpich"}))
	// The end of the allocation would kill a job that is still writing its figures.
	st.UsageOnceKnown(s.Client, within.ID, st.HasCPUTime)
	s.Do("job/cancel", M{"id": held.ID})
	queued := s.Submit(slurmtest.Shell(st.Burn("sleep 1"), size, M{"launcher": "srun"}))
	for _, job := range []st.Job{within, queued} {
		used := st.UsageOnceKnown(s.Client, job.ID, st.HasCPUTime)
		used.AssertTwoBurns(t)
		assert.Equal(t, []any{2, "process"}, []any{used.Cores, used.PeakOf})
	}
	assert.Zero(t, st.UsageOf(s.Client, held.ID).CPUTime)
}
