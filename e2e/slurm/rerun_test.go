//go:build linux

package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/slurmtest"
)

func TestSlurmRunsOnlyTheFailedTasksOfAScriptAgain(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Write("work/keep", "")
	s.Write("job.sh", `#!/bin/sh
#SBATCH --array=1-4%1 --chdir=work --output=all --error=error.%a
echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" >&2
case $SLURM_ARRAY_TASK_ID in 1 | 3) [ -e mended ] ;; esac
`)
	first := s.Submit(M{"manager": "slurm", "script": "job.sh"})
	require.Equal(t, map[string]int{"completed": 2, "failed": 2}, s.Wait(first.ID).Tasks)
	// Slurm has emptied this file for each task, and would do so again.
	before := s.Read("work/all")

	s.Write("work/mended", "")
	said := s.Run("rerun", first.ID, "--failed")
	require.Zero(t, said.Code, said.Stderr)
	assert.Equal(t, map[string]int{"completed": 2}, s.Wait(strings.TrimSpace(said.Stdout)).Tasks)
	assert.ElementsMatch(t, strings.Fields(before+"1/4 3/4"), strings.Fields(s.Read("work/all")))
	assert.Equal(t, "3/4\n4/4\n", s.Read("work/error.3")+s.Read("work/error.4"))

	adopted := s.Adopt(s.Sbatch("--hold", "--wrap=true"))
	s.Fail("unsupported", "job/rerun", M{"id": adopted.ID})
}
