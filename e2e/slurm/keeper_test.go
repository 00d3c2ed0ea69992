//go:build linux

package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/clustertest"
	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// holdBothNodes returns a site whose nodes have no sshd, and the key that runs a launch within an allocation of them.
func holdBothNodes(t *testing.T) (*slurmtest.Site, M) {
	s := slurmtest.Serve(t)
	for node := range clustertest.Nodes {
		s.Cluster.RunOn(node, "sh", "-c", `read -r pid <"$0" && kill "$pid"`, s.Cluster.Path(node+"-sshd.pid"))
	}
	held := s.Submit(M{"manager": "slurm", "allocation": M{}, "resources": M{"nodes": 2}})
	return s, M{"manager": "slurm", "within": held.ID}
}

func sortedLines(text string) []string {
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(text), "\n")))
}

func TestEachLauncherStartsRanksOnTheShareOfAJobWithin(t *testing.T) {
	programs := map[string]string{}
	for _, mpi := range []string{"mpich", "openmpi"} {
		programs[mpi] = mpitest.Program(t, "placed", mpi)
	}
	intel, setup := mpitest.Intel(t, "placed")
	programs["intel"] = intel
	s, within := holdBothNodes(t)
	// This job keeps three of n1's cores, so that the others get n2 alone, or an uneven share of both.
	neighbour := s.Submit(st.Shell(st.UntilGo, within, M{"resources": M{"ranks": 1, "threads": 3}}))
	s.Sees(neighbour.ID, "ready")

	for _, run := range []struct{ launcher, mpi, nodes string }{
		{"mpich", "mpich", "n2 n2"}, {"mpich", "mpich", "n1 n2 n2 n2 n2"},
		{"openmpi", "openmpi", "n2 n2"}, {"openmpi", "openmpi", "n1 n2 n2 n2 n2"},
		{"srun", "mpich", "n2 n2"}, {"srun", "mpich", "n1 n2 n2 n2 n2"},
		{"intelmpi", "intel", "n1 n2 n2 n2 n2"},
	} {
		nodes := strings.Fields(run.nodes)
		launch := M{"program": programs[run.mpi], "launcher": run.launcher, "resources": M{"ranks": len(nodes)}}
		switch run.mpi {
		case "openmpi":
			launch["attributes"] = M{"allowRoot": true}
		case "intel":
			launch["setup"] = setup
		}
		ran := st.Completes(s.Client, st.With(within, launch))
		var want []string
		for rank, node := range nodes {
			want = append(want, fmt.Sprintf("rank %d of %d on %s", rank, len(nodes), node))
		}
		assert.Equal(t, want, sortedLines(regexp.MustCompile(` has .*`).ReplaceAllString(ran.Stdout, "")), run.launcher)
		assert.Empty(t, ran.Stderr, run.launcher)
	}

	script := "#!/bin/sh\n#SBATCH --ntasks=2\n#SBATCH --gpus-per-node=1\numask 027\n" +
		`srun sh -c 'echo "$SLURM_PROCID $(uname -n) GPU $CUDA_VISIBLE_DEVICES $(umask)"'`
	ran := st.Completes(s.Client, st.With(within, M{"scriptText": script}))
	assert.Equal(t, []string{"0 n2 GPU 0 0027", "1 n2 GPU 0 0027"}, sortedLines(ran.Stdout))

	// This job is held to one node, but the one that it submits may go anywhere.
	const chain = `id=$(sbatch --parsable --hold --wrap 'true') && scontrol show job "$id" && scancel "$id"`
	ran = st.Completes(s.Client, st.Shell(chain, within, M{"resources": M{"ranks": 1}}))
	assert.Contains(t, ran.Stdout, "ReqNodeList=(null)")

	terminal := s.Submit(st.Shell(`read -r line; echo "$line on $(uname -n)"; exit 3`, within,
		M{"interactive": true, "resources": M{"ranks": 1, "threads": 2}}))
	s.Do("job/input", M{"id": terminal.ID, "text": "hello\n"})
	assert.Equal(t, "failed 3", s.Wait(terminal.ID).End())
	s.Sees(terminal.ID, "hello on n2")
}

func TestJobsWithinAnAllocationAreFoundSignalledAndCancelledApart(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	s, within := holdBothNodes(t)
	s.Write("rank", `#!/bin/bash
trap 'echo "$1 heard on $(uname -n)"' USR1
echo "$PMI_RANK $(uname -n) $$ with [${CUDA_VISIBLE_DEVICES-}]"
until [ -e go ]; do sleep 0.1; done`)
	both := M{"resources": M{"nodes": 2}}
	launched := s.Submit(st.With(within, both, M{"program": "./rank", "args": []string{"launched"}, "launcher": "mpich"}))
	script := s.Submit(st.With(within, both, M{"scriptText": "#!/bin/sh\nmpiexec.mpich -n 2 ./rank script"}))
	gpu := s.Submit(st.With(within, M{"program": "./rank", "resources": M{"ranks": 1, "gpus": 1}}))
	assert.Contains(t, s.Sees(gpu.ID, "]"), "with [0]")

	for _, job := range []st.Job{launched, script} {
		s.Sees(job.ID, "0 n1 ")
		output := s.Sees(job.ID, "1 n2 ")
		assert.Equal(t, 2, strings.Count(output, "with []"), output)
		processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": job.ID}).Processes
		require.Len(t, processes, 2)
		for _, p := range processes {
			assert.Contains(t, output, fmt.Sprintf("%v %v %v with", p["rank"], p["host"], p["pid"]))
		}
	}
	steps := s.Cluster.Run("squeue", "--steps", "--noheader", "--format=%j")
	assert.Subset(t, strings.Fields(steps), []string{launched.ID, script.ID, gpu.ID})

	s.Do("job/signal", M{"id": launched.ID, "signal": "USR1"})
	s.Sees(launched.ID, "launched heard on n1")
	s.Sees(launched.ID, "launched heard on n2")
	s.Do("job/cancel", M{"id": launched.ID})
	assert.Equal(t, "cancelled", s.Wait(launched.ID).State)
	st.Until(t, "the cancelled job's ranks to end", func() bool {
		all := slices.Concat(s.Cluster.Processes("n1"), s.Cluster.Processes("n2"))
		return !strings.Contains(strings.Join(all, "\n"), "rank launched")
	})

	s.Write("go", "")
	for _, job := range []st.Job{script, gpu} {
		assert.Equal(t, "completed 0", s.Wait(job.ID).End())
		assert.NotContains(t, s.Run("logs", job.ID).Stdout, "heard")
	}
	s.Do("job/cancel", M{"id": within["within"]})
	s.UntilNodesAreEmpty()
}
