//go:build linux

package debug

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/rshtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

type searchResult struct {
	Processes []struct {
		Rank, PID     int
		Host, Program string
	}
	Missing    string
	Unsearched []struct{ Host, Reason string }
	Unfollowed []string
	Warnings   []string
}

// brief gives "RANK HOST PROGRAM" for each process.
func (r searchResult) brief() (lines []string) {
	for _, process := range r.Processes {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(process.Rank, " ", process.Host, " ", process.Program)))
	}
	return lines
}

func searchJob(c *st.Client, id string) searchResult {
	c.T.Helper()
	return st.Call[searchResult](c, "job/processes", M{"id": id})
}

// submitScript submits shell code as a batch script with one task on each of some nodes. It has mpirun_rsh in PATH.
func submitScript(site *slurmtest.Site, nodes, code string) string {
	site.T.Helper()
	script := fmt.Sprintf("#!/bin/sh\n#SBATCH --nodelist=%s --nodes=%d\nPATH=%s:$PATH\n%s\n",
		nodes, strings.Count(nodes, ",")+1, rshtest.Install(site.T, "2.3.7"), code)
	return site.Submit(M{"manager": "slurm", "scriptText": script}).ID
}

// idleProgram builds a program that says "ready", and then sleeps.
func idleProgram(t *testing.T, name string) string {
	t.Helper()
	st.Need(t, "gcc")
	return st.Build(t, name, "gcc", "-g", "-o", "OUT", debugtest.Source("idle.c"))
}

func awaitReady(c *st.Client, id string, ranks int) {
	c.T.Helper()
	st.Until(c.T, "the ranks", func() bool { return strings.Count(c.Sees(id, "ready"), "ready") == ranks })
}

// Two jobs of one user share both nodes, and each must be given its own ranks and no others.
func TestRanksThatCameThroughSSHAreFound(t *testing.T) {
	st.Need(t, "mpiexec.openmpi", "mpiexec.mpich")
	site := slurmtest.Serve(t)
	const openMPI = "mpiexec.openmpi --allow-run-as-root --oversubscribe --mca plm rsh --mca ras ^slurm "
	for _, c := range []struct{ launcher, hosts string }{
		{"mpirun_rsh -np 4 n1 n1 n2 n2 ", "n1 n1 n2 n2"},
		{"mpirun_rsh -np 2 n2 n2 ", "n2 n2"},
		{openMPI + "-H n1,n2 -n 2 ", "n1 n2"},
		{openMPI + "--mca plm_rsh_no_tree_spawn 1 -H n2:2 -n 2 ", "n2 n2"},
		{"mpiexec.mpich -launcher ssh -genvnone -hosts n2 -n 2 ", "n2 n2"},
		{"ssh n2 ", "n2"},
	} {
		jobs := map[string]string{}
		for _, name := range []string{"idle-first", "idle-second"} {
			jobs[name] = submitScript(site, "n1,n2", c.launcher+idleProgram(t, name))
		}
		for _, id := range jobs {
			awaitReady(site.Client, id, len(strings.Fields(c.hosts)))
		}
		for name, id := range jobs {
			var want []string
			for rank, host := range strings.Fields(c.hosts) {
				want = append(want, fmt.Sprint(rank, " ", host, " ", name))
			}
			found := searchJob(site.Client, id)
			assert.Equal(t, want, found.brief(), c.launcher)
			assert.Empty(t, found.Warnings, c.launcher)
		}
		for _, id := range jobs {
			site.Do("job/cancel", M{"id": id})
		}
	}
}

func TestAttachReleasesAllRanksOfMpirunRsh(t *testing.T) {
	site := slurmtest.Serve(t)
	id := submitScript(site, "n1,n2", "mpirun_rsh -np 4 n1 n1 n2 n2 "+debugtest.Program(t, "mpich", "simple-comm.c"))
	awaitReady(site.Client, id, 4)
	s := attachAndRelease(site.Client, M{"job": id}, 0, 1, 2, 3)
	assert.NotContains(t, s.Output("console"), "warning")
	assert.Equal(t, "completed 0", site.Wait(id).End())
}

func TestRanksThatCannotBeFoundAreNamed(t *testing.T) {
	st.Need(t, "gdb")
	site := slurmtest.Serve(t)
	// The job has only n1, so n2 is not searched.
	id := submitScript(site, "n1", "mpirun_rsh -np 4 n1 n1 n2 n2 "+idleProgram(t, "idle-first"))
	awaitReady(site.Client, id, 4)
	const words = "ranks 2-3 of 4 cannot be found"

	found := searchJob(site.Client, id)
	assert.Equal(t, []string{"0 n1 idle-first", "1 n1 idle-first"}, found.brief())
	assert.Equal(t, "2-3", found.Missing)
	assert.Contains(t, site.Run("processes", id).Stderr, words)
	stacks := st.Call[jobStacks](site.Client, "debug/stacks", M{"id": id})
	assert.Equal(t, "2-3", stacks.Missing)
	assert.Contains(t, strings.Join(stacks.Warnings, "\n"), words)

	a := site.Open()
	assert.Contains(t, a.Fail("attach", M{"job": id, "ranks": "1-2"}), words)
	assert.Equal(t, "2-3", st.Ask[struct{ Missing string }](a, "attach", M{"job": id, "set": M{"released": 1}}).Missing)
	assert.Contains(t, a.Output("console"), words)
	assert.Contains(t, a.Output("console"), "set does not reach")
	a.Do("disconnect", M{"terminateDebuggee": true})

	// Without any rank, nothing tells how many there are.
	id = submitScript(site, "n1", "mpirun_rsh -np 2 n2 n2 "+idleProgram(t, "idle-first"))
	awaitReady(site.Client, id, 2)
	assert.Equal(t, []string{"n1"}, searchJob(site.Client, id).Unfollowed)
}

func TestANodeThatCannotBeSearchedIsNamed(t *testing.T) {
	site := slurmtest.Serve(t)
	// PBS, LSF and Grid Engine search like this.
	site.Define("by-ssh", `extends = "slurm"
[commands.processes]
argv = ["ssh", "-o", "BatchMode=yes", "{{.node}}", "sh", "-s", "SLURM_JOB_ID={{.nativeId}}"]
stdin = "{{.files}}/ranks.sh"
perNode = true
`)
	site.Do("manager/add", M{"name": "by-ssh", "definition": "by-ssh"})
	id := site.Submit(M{
		"manager":    "by-ssh",
		"scriptText": "#!/bin/sh\n#SBATCH --nodes=2\nsrun " + idleProgram(t, "idle-first") + "\n",
	}).ID
	awaitReady(site.Client, id, 2)
	assert.Equal(t, []string{"0 n1 idle-first", "1 n2 idle-first"}, searchJob(site.Client, id).brief())

	sshd, err := os.ReadFile(site.Cluster.Path("n2-sshd.pid"))
	require.NoError(t, err)
	site.Cluster.RunOn("n2", "sh", "-c", `kill -s KILL "$0"`, strings.TrimSpace(string(sshd)))
	found := searchJob(site.Client, id)
	assert.Equal(t, []string{"0 n1 idle-first"}, found.brief())
	assert.Equal(t, "1", found.Missing)
	require.Len(t, found.Unsearched, 1)
	assert.Equal(t, "n2", found.Unsearched[0].Host)
	assert.Contains(t, found.Unsearched[0].Reason, "Connection refused")
}

func TestTwoLaunchersOfOneScriptAreBothListed(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	c := st.Serve(t)
	script := fmt.Sprintf("#!/bin/sh\nmpiexec.mpich -n 2 %s &\nmpiexec.mpich -n 2 %s\n",
		idleProgram(t, "idle-first"), idleProgram(t, "idle-second"))
	id := c.Submit(M{"scriptText": script}).ID
	awaitReady(c, id, 4)
	found := searchJob(c, id)
	require.Len(t, found.Processes, 4)
	assert.Equal(t, found.Processes[0].Program, found.Processes[1].Program)
	assert.NotEqual(t, found.Processes[1].Program, found.Processes[2].Program)
	assert.Contains(t, strings.Join(found.Warnings, "\n"), "rank 2 is rank 0 of the second")
	c.Do("job/cancel", M{"id": id})
	c.Wait(id)
}
