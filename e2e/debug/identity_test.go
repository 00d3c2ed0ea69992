//go:build linux

package debug

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/jobscript"
)

func recordRankAs(c *st.Client, id string, rank int, host string, pid int) {
	c.T.Helper()
	table := c.Do("job/get", M{"id": id}).Directory + "/ranks/" + jobscript.RankTable
	line := fmt.Sprintf("%-15d%d %s", pid, rank, host)
	require.NoError(c.T, jobscript.WriteSlot(table, int64(rank*os.Getpagesize()), line))
}

// startBystander starts a process that sleeps. wakings changes whenever anything stops or wakes it.
func startBystander(t *testing.T) (pid int, wakings func() string) {
	cmd := exec.Command(idleProgram(t, "idle-second"))
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	status := fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)
	st.Until(t, "its sleep", func() bool { return strings.Contains(st.ReadFile(status), "(sleeping)") })
	return cmd.Process.Pid, func() string {
		return regexp.MustCompile(`\nvoluntary_ctxt_switches:.*`).FindString(st.ReadFile(status))
	}
}

func TestAProcessThatHasARanksPidIsLeftAlone(t *testing.T) {
	st.Need(t, "gdb", "mpiexec.mpich")
	c := st.Serve(t)
	id := c.Submit(M{"program": idleProgram(t, "idle-first"), "launcher": "mpich", "resources": M{"ranks": 3}}).ID
	awaitReady(c, id, 3)
	first := searchJob(c, id).Processes[0]
	bystander, wakings := startBystander(t)
	before := wakings()
	recordRankAs(c, id, 1, first.Host, bystander)
	recordRankAs(c, id, 2, first.Host, first.PID)

	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": id})
	require.Len(t, stacks.Groups, 1)
	assert.Equal(t, "0", stacks.Groups[0].Ranks)
	assert.Equal(t, "1-2", stacks.Missing)
	assert.Contains(t, strings.Join(stacks.Warnings, "\n"), "is left alone")

	assert.Contains(t, c.Open().Fail("attach", M{"job": id, "ranks": "1"}), "is left alone")
	s := debugtest.Begin(c.Open(), "attach", "", M{"job": id})
	assert.Len(t, s.Threads(), 1)
	assert.Regexp(t, "rank 1 on .* is left alone", s.Output("console"))
	s.Do("disconnect", M{"terminateDebuggee": true})
	assert.Equal(t, "cancelled", c.Wait(id).State)
	assert.Equal(t, before, wakings())
}

func TestAProgramThatClearsItsEnvironmentHasStacks(t *testing.T) {
	st.Need(t, "gdb")
	site := slurmtest.Serve(t)
	launch := M{"manager": "slurm", "program": "env", "args": []string{"-i", idleProgram(t, "idle-first")}}
	for ranks, keys := range map[int]M{1: {}, 2: {"launcher": "srun", "resources": M{"nodes": 2, "ranks": 2}}} {
		id := site.Submit(st.With(keys, launch)).ID
		awaitReady(site.Client, id, ranks)
		assert.Empty(t, st.Call[jobStacks](site.Client, "debug/stacks", M{"id": id}).Warnings)
		site.Do("job/cancel", M{"id": id})
	}
}

// An earlier version's job script puts all ranks that Hydra starts under Slurm on record on the first node.
func TestRanksThatNameTheWrongNodeAreFoundOnTheirOwn(t *testing.T) {
	st.Need(t, "gdb", "mpiexec.mpich")
	site := slurmtest.Serve(t)
	resources := M{"nodes": 2, "ranksPerNode": 2}
	id := site.Submit(M{
		"manager":   "slurm",
		"program":   idleProgram(t, "idle-first"),
		"launcher":  "mpich",
		"resources": resources,
	}).ID
	awaitReady(site.Client, id, 4)
	for _, process := range searchJob(site.Client, id).Processes {
		recordRankAs(site.Client, id, process.Rank, "n1", process.PID)
	}
	assert.Equal(t, []string{"0 n1", "1 n1", "2 n2", "3 n2"}, searchJob(site.Client, id).brief())
	stacks := st.Call[jobStacks](site.Client, "debug/stacks", M{"id": id})
	assert.Empty(t, stacks.Warnings)
	assert.Equal(t, "0-3", stacks.Groups[0].Ranks)
}
