//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/cmd/slipway/internal/slurmtest"
)

// startChecks sends manager/check. A check that hangs in the first minute gives up before the
// test does, and so says what it waited for.
func startChecks(c *st.Client, params M) (request int) {
	params["timeout"] = (st.Patience - time.Minute).String()
	return c.Send("manager/check", params)
}

// notOK waits for manager/check, and returns the status of each check that did not pass.
func notOK(c *st.Client, request int) map[string]string {
	c.T.Helper()
	checks := st.Result[struct {
		Checks []struct{ Name, Status, Cause string }
	}](c, request).Checks
	require.NotEmpty(c.T, checks)
	statuses := map[string]string{}
	for _, check := range checks {
		if check.Status != "ok" {
			statuses[check.Name] = check.Status
			c.T.Logf("%s: %s", check.Name, check.Cause)
		}
	}
	return statuses
}

// withMPI returns the example program as built by an MPI, and the keys of a manager that uses that MPI.
func withMPI(t *testing.T, mpi string) (pi string, manager M) {
	t.Helper()
	compiler, manager := "mpicc."+mpi, M{"launcher": mpi}
	if mpi == "mvapich" {
		prefix := os.Getenv("SLIPWAY_TEST_MVAPICH")
		if prefix == "" {
			st.Missing(t, "SLIPWAY_TEST_MVAPICH does not name the folder of an MVAPICH")
		}
		compiler, manager["setup"] = prefix+"/bin/mpicc", "PATH="+prefix+"/bin:$PATH"
	}
	st.Need(t, compiler)
	return st.Build(t, "slurm-pi-"+mpi, "env", "MPICH_CC=gcc", compiler, "-o", "OUT", "testdata/programs/pi.c"), manager
}

func TestSlurmAndLocalPassTheSameChecks(t *testing.T) {
	t.Parallel()
	for _, mpi := range []string{"mpich", "mvapich"} {
		t.Run(mpi+" on slurm", func(t *testing.T) {
			t.Parallel()
			_, manager := withMPI(t, mpi)
			s := newSlurmSite(t, manager)
			// TestSlurmWalltime has the check that takes a minute.
			assert.Empty(t, notOK(s.Client, startChecks(s.Client, M{"name": "slurm", "skip": []string{"walltime"}})))
		})
		t.Run(mpi+" on local", func(t *testing.T) {
			c := serve(t)
			_, manager := withMPI(t, mpi)
			manager["name"], manager["definition"] = "here", "local"
			c.Do("manager/add", manager)
			assert.Equal(t, map[string]string{"rejected": "unsupported"}, notOK(c, startChecks(c, M{"name": "here"})))
		})
	}
}

func TestSlurmRunsPiOnTwoNodes(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{})
	srun := func(plugin string) M { return M{"launcher": "srun", "attributes": M{"mpi": plugin}} }
	for _, test := range []struct {
		mpi, way string
		launch   M
	}{
		{"mpich", "by Hydra", nil},
		{"mpich", "by Hydra on a terminal", M{"interactive": true}},
		{"mpich", "by pmi2", srun("pmi2")},
		{"mvapich", "by Hydra", nil},
		{"mvapich", "by pmi2", srun("pmi2")},
		{"openmpi", "by its mpiexec", M{"attributes": M{"bind": "none", "allowRoot": true}}},
		{"openmpi", "by the default launcher", M{"launcher": "mpiexec", "attributes": M{"allowRoot": true}}},
		{"openmpi", "by pmix", srun("pmix")},
	} {
		t.Run(test.mpi+" "+test.way, func(t *testing.T) {
			pi, manager := withMPI(t, test.mpi)
			s := logIn(t, cluster, manager)
			ran := s.RunJob(slurmLaunch(`echo "on $(uname -n)"; exec `+pi, test.launch, M{"resources": M{"ranks": 4, "nodes": 2}}))
			require.Equal(t, "completed 0", ran.Job.End(), ran.Stdout+ran.Stderr)
			for rank := range 4 {
				assert.Contains(t, ran.Stdout, fmt.Sprintf("rank %d of 4", rank))
			}
			assert.Contains(t, ran.Stdout, "pi is about 3.14159265")
			assert.Equal(t, []int{2, 2}, []int{strings.Count(ran.Stdout, "on n1"), strings.Count(ran.Stdout, "on n2")}, ran.Stdout)
		})
	}
}

func TestSlurmListsAndSignalsRanksOnBothNodes(t *testing.T) {
	st.Need(t, "mpiexec")
	s := onSlurm(t)
	code := `trap 'echo "caught by $SLIPWAY_RANK"' USR1; echo "$SLIPWAY_RANK $(uname -n) $$"; ` + slurmIdles
	id := s.running(slurmLaunch(code, M{"resources": M{"ranks": 2, "nodes": 2}, "attributes": M{"allowRoot": true}})).ID
	s.Sees(id, "0 n1 ")
	output := s.Sees(id, "1 n2 ")
	processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": id}).Processes
	require.Len(t, processes, 2)
	for _, p := range processes {
		assert.Contains(t, output, fmt.Sprintln(p["rank"], p["host"], p["pid"]))
	}
	s.Do("job/signal", M{"id": id, "signal": "USR1"})
	s.Sees(id, "caught by 0")
	s.Sees(id, "caught by 1")
	s.Write("go", "")
	assert.Equal(t, "completed 0", s.Wait(id).End())
}
