//go:build linux

package mpi

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/clustertest"
	"slipway/e2e/internal/mpitest"
	"slipway/e2e/internal/rshtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// launcherWay is one way to start four ranks on two nodes.
type launcherWay struct {
	mpi    string
	launch M
}

func launcherWays(t *testing.T) map[string]launcherWay {
	return map[string]launcherWay{
		"Hydra": {"mpich", M{"launcher": "mpich"}},
		"srun":  {"mpich", M{"launcher": "srun"}},
		"Open MPI over ssh": {"openmpi", M{
			"launcher":   "openmpi",
			"attributes": M{"allowRoot": true, "bind": "none", "launcherOptions": []string{"--mca", "plm", "rsh"}},
		}},
		"mpirun_rsh": {"mpich", byMpirunRsh(t, "2.3.7")},
	}
}

func byMpirunRsh(t *testing.T, version string) M {
	return M{"launcher": "mvapich2", "setup": "PATH=" + rshtest.Install(t, version) + ":$PATH"}
}

func (w launcherWay) with(keys M) M {
	launch := M{"manager": "slurm", "resources": M{"ranks": 4, "nodes": 2}}
	maps.Copy(launch, w.launch)
	maps.Copy(launch, keys)
	return launch
}

// underEachLauncher runs a test for each way in turn, on one cluster.
func underEachLauncher(t *testing.T, test func(*testing.T, *slurmtest.Site, launcherWay)) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{})
	for name, way := range launcherWays(t) {
		t.Run(name, func(t *testing.T) { test(t, slurmtest.LogIn(t, cluster, nil), way) })
	}
}

func TestEveryRankGetsTheSameSurroundings(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, s *slurmtest.Site, way launcherWay) {
		s.Write("my dir/run(1)/tool", "#!/bin/sh\necho found\n")
		const code = `printf '%s\n' "$SLIPWAY_RANK $(uname -n) <$(tool)|$PWD|$LD_LIBRARY_PATH|$MV2_ODD|$SECRET|$SLURM_JOB_ID|$OMP_NUM_THREADS|` +
			`$(ulimit -s)|$(umask)|$(grep -c 'SigBlk:.0*$' /proc/self/status)>"`
		ran := s.RunJob(way.with(M{
			"program": "bash", "args": []string{"-c", code}, "cwd": "my dir/run(1)", "stdout": "out",
			"resources": M{"ranks": 4, "nodes": 2, "threads": 2},
			"setup": fmt.Sprintln(cmp.Or[any](way.launch["setup"], ":")) +
				`export PATH="$PWD:$PATH" LD_LIBRARY_PATH='/a b:/c' MV2_ODD='x;y' SECRET=$((111111 * 7))` + "\n" +
				`ulimit -S -s 5000; umask 027; echo once >>setups`,
		}))
		require.Equal(t, "completed 0", ran.Job.End(), ran.Stderr)
		var want []string
		for rank, node := range []string{"n1", "n1", "n2", "n2"} {
			want = append(want, fmt.Sprintf("%d %s <found|%s|/a b:/c|x;y|777777|%s|2|5000|0027|1>\n",
				rank, node, s.Path("my dir/run(1)"), ran.Job.NativeID))
		}
		assert.Equal(t, want, st.SortedLines(ran.Stdout))
		assert.Equal(t, "once\n", s.Read("my dir/run(1)/setups"))
		holders := s.Cluster.Run("sh", "-c", `grep -rl "SECRET.*777777" "$0" || :`, ran.Job.Directory)
		assert.Empty(t, holders, "a secret is stored")
	})
}

func TestASignalReachesEachRankOnceAndACancelLeavesNone(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, s *slurmtest.Site, way launcherWay) {
		// These ranks outlast TERM.
		const code = `for name in USR1 USR2 TERM; do trap "echo $SLIPWAY_RANK $name" $name; done
			echo "$SLIPWAY_RANK is $(uname -n) $$."; while :; do sleep 0.1; done`
		id := s.Submit(way.with(M{"program": "sh", "args": []string{"-c", code}})).ID
		var output string
		seenByAll := func(text string) {
			for rank := range 4 {
				output = s.Sees(id, fmt.Sprint(rank, " ", text))
			}
		}
		seenByAll("is")
		processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": id}).Processes
		require.Len(t, processes, 4)
		for _, p := range processes {
			assert.Contains(t, output, fmt.Sprintf("%v is %v %v.", p["rank"], p["host"], p["pid"]))
		}
		for _, signal := range []string{"USR1", "USR2"} {
			s.Do("job/signal", M{"id": id, "signal": signal})
			seenByAll(signal)
		}
		s.Do("job/cancel", M{"id": id})
		require.Equal(t, "cancelled", s.Wait(id).State)
		output = s.Sees(id, "")
		assert.Equal(t, 4, strings.Count(output, "USR1"), output)
		assert.Equal(t, 4, strings.Count(output, "USR2"), output)
		if way.launch["launcher"] == "mvapich2" {
			assert.Equal(t, 4, strings.Count(output, "TERM"), output)
		}
		s.UntilNodesAreEmpty()
	})
}

func TestRanksThatObeyTERMHaveNotCompleted(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, s *slurmtest.Site, way launcherWay) {
		id := s.Submit(way.with(M{
			"program": "sh",
			"args":    []string{"-c", `trap 'exit 0' TERM; echo "$SLIPWAY_RANK waits"; while :; do sleep 0.1; done`},
		})).ID
		for rank := range 4 {
			s.Sees(id, fmt.Sprint(rank, " waits"))
		}
		s.Do("job/signal", M{"id": id, "signal": "TERM"})
		assert.Equal(t, "failed 0 TERM", s.Wait(id).End())
	})
}

func TestAFailedJobNamesTheRankThatFailedFirst(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, s *slurmtest.Site, way launcherWay) {
		for how, want := range map[string]string{
			"42":    "failed 42",
			"abort": "failed 7",
			"segv":  "failed SEGV",
			"139":   "failed 139",
		} {
			ran := s.RunJob(way.with(M{"program": mpitest.Program(t, "ends", way.mpi), "args": []string{how}}))
			assert.Equal(t, want, ran.Job.End(), ran.Stderr)
			rank := st.Call[struct{ Rank *int }](s.Client, "job/get", M{"id": ran.Job.ID}).Rank
			if how == "abort" && ran.Stderr == "" && rank == nil {
				// Hydra can kill the rank and end before it has passed on the message, and then nothing names the rank.
				continue
			}
			assert.Equal(t, new(2), rank, "%s: %s", how, ran.Stderr)
		}
		s.UntilNodesAreEmpty()
	})
}

func TestMpirunRshOfEachVersion(t *testing.T) {
	s := slurmtest.Serve(t)
	for _, version := range rshtest.Versions {
		way := launcherWay{launch: byMpirunRsh(t, version)}
		ran := s.RunJob(way.with(M{"program": mpitest.Program(t, "pi", "mpich")}))
		assert.Equal(t, "completed 0", ran.Job.End(), ran.Stderr)
		assert.Contains(t, ran.Stdout, "rank 3 of 4")

		// The first node's ranks need no remote shell, so this shows that the option is taken.
		ran = s.RunJob(way.with(M{"program": "true", "resources": M{"ranks": 2}, "attributes": M{"remoteShell": "rsh"}}))
		assert.Equal(t, "completed 0", ran.Job.End(), ran.Stderr)
	}
}

// Torque kills all of a job on its first node at once, and does not know of the ranks on the others.
func TestRanksEndWhenMpirunRshIsKilled(t *testing.T) {
	s := slurmtest.Serve(t)
	way := launcherWay{launch: byMpirunRsh(t, "2.3.7")}
	const code = `trap 'echo >>told.$SLIPWAY_RANK' TERM; setsid sleep 1000 & echo "$SLIPWAY_RANK waits"; exec >/dev/null 2>&1; while :; do sleep 0.1; done`
	id := s.Submit(way.with(M{"program": "sh", "args": []string{"-c", code}})).ID
	for rank := range 4 {
		s.Sees(id, fmt.Sprint(rank, " waits"))
	}
	s.Cluster.FailNode("n1")
	st.Until(t, "n2 to be empty", func() bool {
		return !slices.ContainsFunc(s.Cluster.Processes("n2"), func(line string) bool {
			return !strings.HasPrefix(line, "slurmstepd")
		})
	})
	assert.Equal(t, "\n\n", s.Read("told.2")+s.Read("told.3"))
}

// The script of such a job cannot wait for those ranks, so Slipway must.
func TestAKilledJobIsFinalOnlyOnceItsRemoteRanksHaveEnded(t *testing.T) {
	s := slurmtest.Serve(t)
	way := launcherWay{launch: byMpirunRsh(t, "2.3.7")}
	const code = `trap '' TERM; echo "$SLIPWAY_RANK waits"; exec sleep 1000`
	job := s.Submit(way.with(M{"program": "sh", "args": []string{"-c", code}}))
	for rank := range 4 {
		s.Sees(job.ID, fmt.Sprint(rank, " waits"))
	}
	require.Contains(t, s.Cluster.Processes("n2"), "sleep 1000 ")
	s.Cluster.Run("scancel", "--signal=KILL", job.NativeID)
	assert.Equal(t, "cancelled", s.Wait(job.ID).State)
	assert.NotContains(t, s.Cluster.Processes("n2"), "sleep 1000 ")
}

func TestTheLauncherFollowsFromTheProgramsMPI(t *testing.T) {
	s := slurmtest.Serve(t)
	mvapich, _ := mpitest.Pi(t, "mvapich")
	mpich, openmpi := mpitest.Program(t, "pi", "mpich"), mpitest.Program(t, "pi", "openmpi")
	run := func(keys M) st.Ran {
		keys["env"] = M{"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
		return s.RunJob(launcherWay{launch: M{"resources": M{"ranks": 2, "nodes": 2}}}.with(keys))
	}
	s.Write("hydra/mpiexec", "#!/bin/sh\nexec mpiexec.mpich \"$@\"\n")
	// Like that of OpenPBS, this mpiexec hides the next one in PATH, which is Open MPI's.
	s.Write("pbs/mpiexec", `#!/bin/sh
		[ "$1" != --version ] || exec echo pbs_version = 23.06.06
		PATH=${PATH#*:} exec mpiexec "$@"`)
	const withPBS = "PATH=$PWD/pbs:$PATH"
	for _, keys := range []M{
		{"program": mpich, "setup": withPBS}, {"program": openmpi, "setup": withPBS},
		{"program": mpich}, {"program": mvapich}, {"program": openmpi, "setup": "PATH=$PWD/hydra:$PATH"},
		{"program": mpich, "launcher": "srun"}, {"program": openmpi, "launcher": "srun"},
	} {
		ran := run(keys)
		assert.Equal(t, "completed 0", ran.Job.End(), "%v: %s", keys, ran.Stderr)
		assert.Contains(t, ran.Stdout, "rank 1 of 2", keys)
	}

	for _, keys := range []M{
		{"program": mpich, "launcher": "openmpi"}, {"program": openmpi, "launcher": "mpich"},
		{"program": mpich, "launcher": "srun", "attributes": M{"mpi": "pmix"}},
	} {
		ran := run(keys)
		assert.Equal(t, "failed 1 launcher", ran.Job.End(), keys)
		assert.Contains(t, ran.Stderr, " is linked with ", keys)
	}

	// Behind a script, nothing shows which MPI it is.
	for _, keys := range []M{
		{"args": []string{mpich}, "launcher": "openmpi"}, {"args": []string{openmpi}, "launcher": "mpich"},
		{"args": []string{mpich}, "setup": withPBS},
		{"args": []string{mpich}, "launcher": "srun", "attributes": M{"mpi": "none"}},
		{"args": []string{openmpi}, "launcher": "srun", "attributes": M{"mpi": "none"}},
	} {
		keys["program"] = "env"
		ran := run(keys)
		assert.Equal(t, "failed", ran.Job.State, keys)
		assert.NotContains(t, ran.Stdout, "rank 0 of 1", keys)
	}
}

// The job stands for a user's script on Torque, whose end leaves the other node's ranks as they are.
func TestTheGuardEndsTheRanksThatAScriptLeaves(t *testing.T) {
	t.Parallel()
	cluster := clustertest.StartNodes(t)
	c := cluster.HomeOn(t, "n1").Serve()
	guard, err := os.ReadFile("../../definitions/builtin/mpirun_rsh-guard.sh")
	require.NoError(t, err)
	c.Write("it's here/guard.sh", string(guard))
	c.Write("nodes", "n1\nn1\nn2\nn2\n")
	c.Write("rank", "trap '' TERM; exec sleep $1")
	// This pgrep shows when the guard has been told of the launcher.
	c.Write("bin/pgrep", "#!/bin/sh\n/usr/bin/pgrep \"$@\" && echo >>told\n")
	id := c.Submit(st.Shell(`export PBS_NODEFILE=nodes PATH="$PWD/bin:$PATH"
		sh "$PWD/it's here/guard.sh" start "$PWD/it's here"
		cp /bin/sleep mpirun_rsh; (trap '' USR1; exec ./mpirun_rsh 1000) &
		ssh -n n2 "cd $PWD; exec >/dev/null 2>&1; export MPISPAWN_MPIRUN_HOST=n1 MPISPAWN_MPIRUN_ID=$!
			sh rank 1000 & MPISPAWN_MPIRUN_HOST=n3 sh rank 2000 & MPISPAWN_MPIRUN_ID=1 sh rank 3000 &"
		until [ -e told ]; do sleep 0.1; done
		trap 'echo signalled' USR1; echo ready; while :; do sleep 0.1; done`)).ID
	isGuarded := func() bool { return strings.Contains(c.Read("it's here/ranks/watchers"), "@1 remote") }
	c.Sees(id, "ready")
	st.Until(t, "the guard and its rank", func() bool {
		return isGuarded() && slices.Contains(cluster.Processes("n2"), "sleep 1000 ")
	})
	c.Do("job/signal", M{"id": id, "signal": "USR1"})
	c.Sees(id, "signalled")
	assert.Contains(t, cluster.Processes("n2"), "sleep 1000 ")

	c.Do("job/signal", M{"id": id, "signal": "KILL"})
	st.Until(t, "the guard to end", func() bool { return !isGuarded() })
	assert.NotContains(t, cluster.Processes("n2"), "sleep 1000 ")
	assert.Subset(t, cluster.Processes("n2"), []string{"sleep 2000 ", "sleep 3000 "}, "the ranks of other launchers")
}
