//go:build linux

package mpi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmAndLocalPassTheSameChecks(t *testing.T) {
	t.Parallel()
	for _, mpi := range []string{"mpich", "mvapich"} {
		t.Run(mpi+" on slurm", func(t *testing.T) {
			t.Parallel()
			_, manager := mpitest.Pi(t, mpi)
			s := slurmtest.NewSite(t, manager)
			// TestSlurmWalltime has the check that takes a minute.
			checks := st.StartChecks(s.Client, M{"name": "slurm", "skip": []string{"walltime"}})
			assert.Empty(t, st.ChecksNotOK(s.Client, checks))
		})
		t.Run(mpi+" on local", func(t *testing.T) {
			c := st.Serve(t)
			_, manager := mpitest.Pi(t, mpi)
			manager["name"], manager["definition"] = "here", "local"
			c.Do("manager/add", manager)
			checks := st.StartChecks(c, M{"name": "here"})
			assert.Equal(t, map[string]string{"rejected": "unsupported"}, st.ChecksNotOK(c, checks))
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
			pi, manager := mpitest.Pi(t, test.mpi)
			s := slurmtest.LogIn(t, cluster, manager)
			resources := M{"resources": M{"ranks": 4, "nodes": 2}}
			ran := s.RunJob(slurmtest.Shell(`echo "on $(uname -n)"; exec `+pi, test.launch, resources))
			require.Equal(t, "completed 0", ran.Job.End(), ran.Stdout+ran.Stderr)
			for rank := range 4 {
				assert.Contains(t, ran.Stdout, fmt.Sprintf("rank %d of 4", rank))
			}
			assert.Contains(t, ran.Stdout, "pi is about 3.14159265")
			assert.Equal(t, 2, strings.Count(ran.Stdout, "on n1"), ran.Stdout)
			assert.Equal(t, 2, strings.Count(ran.Stdout, "on n2"), ran.Stdout)
		})
	}
}

func TestSlurmListsAndSignalsRanksOnBothNodes(t *testing.T) {
	st.Need(t, "mpiexec")
	s := slurmtest.Serve(t)
	code := `trap 'echo "caught by $SLIPWAY_RANK"' USR1; echo "$SLIPWAY_RANK $(uname -n) $$"; ` + st.UntilGo
	id := s.Running(slurmtest.Shell(code, M{
		"resources":  M{"ranks": 2, "nodes": 2},
		"attributes": M{"allowRoot": true},
	})).ID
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
