//go:build linux

package mpi

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/launchertest"
	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// withoutMpiexec returns a folder for PATH with all of the system's programs but MPI launchers.
func withoutMpiexec(t *testing.T) string {
	const link = `mkdir "$0" && ln -s /usr/bin/* "$0" && rm -f "$0"/mpiexec* "$0"/mpirun* "$0"/orterun`
	return st.Build(t, "without-mpiexec", "sh", "-c", link, "OUT")
}

func TestACrayWithSlurmNeedsNoSetting(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{Settings: []string{"MpiDefault=cray_shasta"}})
	home := cluster.Home(t)
	home.Env = append(home.Env, "PATH="+withoutMpiexec(t))
	c := home.Serve()
	c.Do("manager/add", M{"name": "cray", "pollInterval": "500ms"})
	assert.Empty(t, st.ChecksNotOK(c, st.StartChecks(c, M{"name": "cray", "only": []string{"ranks"}})))

	launch := M{"manager": "cray", "resources": M{"ranks": 2, "nodes": 2}}
	cray := st.With(launch, M{"program": mpitest.Cray(t)})
	// A conda environment may bring an mpiexec, which is of no use to Cray's MPI.
	for _, keys := range []M{{}, {"setup": "PATH=/usr/bin"}} {
		ran := st.Completes(c, st.With(cray, keys))
		assert.Equal(t, []string{"rank 0 is served\n", "rank 1 is served\n"}, st.SortedLines(ran.Stdout), keys)
	}
	ran := c.RunJob(st.With(cray, M{"launcher": "mpich", "setup": "PATH=/usr/bin"}))
	assert.Equal(t, "failed 1 launcher", ran.Job.End())
	assert.Contains(t, ran.Stderr, "is linked with Cray's MPI")

	for _, mpi := range []string{"mpich", "openmpi"} {
		program := mpitest.Program(t, "placed", mpi)
		assert.Equal(t, []string{"n1", "n2"}, hostsOf(runPlaced(t, c, st.With(launch, M{"program": program}))), mpi)

		// Behind env, nothing shows that the site's plugin is the wrong one.
		ran = c.RunJob(st.With(launch, M{"program": "env", "args": []string{program}}))
		assert.Equal(t, "failed", ran.Job.State, mpi)
		assert.NotContains(t, ran.Stdout, "rank 0 of 1", mpi)
	}

	ran = c.RunJob(st.With(cray, M{"launcher": "mpiexec"}))
	assert.Equal(t, "failed 127 launcher", ran.Job.End(), "a launcher that is named has no fallback")
}

func TestTheFirstFallbackThatIsThereStartsTheRanks(t *testing.T) {
	h := st.ParallelHome(t)
	h.Env = []string{"PATH=" + h.Path("bin") + ":" + withoutMpiexec(t)}
	c := h.Serve()
	h.Define("site", "extends = 'local'\nfallbackLaunchers = ['aprun', 'own']")
	h.Define("own", `kind = 'launcher'
env.GREETING = 'hello'
run = { program = ['own-run'], options.ranks = '{{.layout.ranks}}', rankVariables = ['OWN_RANK'] }`)
	c.Write("bin/own-run", `#!/bin/sh
		last=$(($1 - 1)); shift
		for rank in $(seq 0 $last); do OWN_RANK=$rank "$@"; done`)
	c.Do("manager/add", M{"name": "site", "definition": "site"})
	launch := st.Shell(`echo "$GREETING $SLIPWAY_RANK"`, M{"manager": "site", "resources": M{"ranks": 2}})
	assert.Equal(t, "hello 0\nhello 1\n", st.Completes(c, launch).Stdout)

	// PBS installs an mpiexec even where there is no other for it to run.
	c.Write("bin/mpiexec", "#!/bin/sh\n[ \"$1\" = --version ] && echo pbs_version = 23.06.06\n")
	assert.Equal(t, "hello 0\nhello 1\n", st.Completes(c, launch).Stdout)
}

func TestTACCNeedsOnlyAQueue(t *testing.T) {
	t.Parallel()
	program, module := mpitest.Intel(t, "placed")
	home := slurmtest.Start(t, slurmtest.Options{}).Home(t)
	path := launchertest.InstallTACCFilter(t) + ":" + launchertest.Install(t, "ibrun") + ":" + os.Getenv("PATH")
	home.Env = append(home.Env, "PATH="+path, "TACC_SYSTEM=vista", "TACC_MPI_GETMODE=impi_hydra")
	c := home.Serve()
	// The setup stands for the modules that TACC loads for everybody.
	setup := "PATH=" + path + "\n" + module
	c.Do("manager/add", M{"name": "tacc", "setup": setup, "pollInterval": "500ms"})
	require.Equal(t, "tacc", st.Managers(c)[1].Definition)
	queue := M{"queue": "batch"}
	checks := st.StartChecks(c, M{"name": "tacc", "resources": queue, "skip": []string{"walltime"}})
	assert.Empty(t, st.ChecksNotOK(c, checks))

	launch := M{"manager": "tacc", "program": program}
	resources := st.With(queue, M{"ranks": 4, "ranksPerNode": 2, "memory": "1GB", "gpus": 1})
	ranks := runPlaced(t, c, st.With(launch, M{"resources": resources}))
	assert.Equal(t, []string{"n1", "n1", "n2", "n2"}, hostsOf(ranks))

	submitted := st.Call[struct{ Warnings []string }](c, "job/submit", M{"launch": st.With(launch, M{"resources": queue})})
	assert.Empty(t, submitted.Warnings, "the banner is no warning")
	assert.Contains(t, c.Fail("rejected", "job/submit", M{"launch": launch}).Message, "must have a queue name")

	script := "#!/bin/bash\n#SBATCH -p batch\n#SBATCH -N 2\n#SBATCH -n 2\n#SBATCH -t 5\nibrun sh -c '" + st.UntilGo + "'\n"
	id := c.Submit(M{"manager": "tacc", "scriptText": script}).ID
	c.Sees(id, "ready\nready\n")
	processes := st.Call[struct{ Processes []struct{ Host string } }](c, "job/processes", M{"id": id}).Processes
	require.Len(t, processes, 2)
	assert.Equal(t, "n2", processes[1].Host)
	c.Write("go", "")
	assert.Equal(t, "completed 0", c.Wait(id).End())

	ran := st.Completes(c, st.With(launch, M{
		"program": "sh", "args": []string{"-c", "exec " + program + " </dev/null"}, "interactive": true,
		"resources": st.With(queue, M{"ranks": 2, "nodes": 2}),
	}))
	assert.Contains(t, ran.Stdout, "rank 1 of 2 on n2")
}
