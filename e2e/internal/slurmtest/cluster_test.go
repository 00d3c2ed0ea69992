//go:build linux

package slurmtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestMain(m *testing.M) { st.Main(m) }

func TestNodesAreHostsOfTheirOwn(t *testing.T) {
	t.Parallel()
	c := Start(t, Options{})
	const describe = `uname -n; readlink /proc/self/ns/pid /proc/self/ns/net; cat /proc/sys/kernel/random/boot_id`
	first := strings.Fields(c.Run("srun", "--nodelist=n1", "sh", "-c", describe))
	second := strings.Fields(c.Run("srun", "--nodelist=n1", "ssh", "n2", describe))
	assert.Equal(t, "n1", first[0])
	assert.Equal(t, "n2", second[0])
	for i := range first {
		assert.NotEqual(t, first[i], second[i])
	}
	assert.Equal(t, second, strings.Fields(c.RunOn("n2", "sh", "-c", describe)))

	assert.NotRegexp(t, "SLURM|TMPDIR", c.Run("srun", "--nodelist=n1", "ssh", "n2", "env"))
	user := c.Run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
		"ssh", "n1", "ssh", "n2", "id", "-un")
	assert.Equal(t, "nobody", user)
	c.Until("empty nodes", func() bool { return len(c.Processes("n1"))+len(c.Processes("n2")) == 0 })
}

func TestAccountingOutlastsTheControllersState(t *testing.T) {
	t.Parallel()
	c := Start(t, Options{Accounting: true})
	untilRows := func(rows string) {
		c.Until("the rows "+rows, func() bool {
			return c.Run("sacct", "--noheader", "--parsable2", "--allocations", "--duplicates",
				"--jobs=1", "--format=JobName,State") == rows
		})
	}
	assert.Equal(t, "1", c.Run("sbatch", "--parsable", "--job-name=old", "--wrap=exit 3"))
	untilRows("old|FAILED")
	c.LoseState()
	assert.Equal(t, "1", c.Run("sbatch", "--parsable", "--job-name=new", "--wrap=true"))
	untilRows("old|FAILED\nnew|COMPLETED")
}

func TestAStepThatDoesNotEndDrainsNoNode(t *testing.T) {
	t.Parallel()
	c := Start(t, Options{Settings: []string{"UnkillableStepTimeout=1"}})
	// Slurm signals no process that has the name of its own.
	c.Run("cp", "/bin/sleep", c.Path("slurmstepd"))
	c.Write("job", 0o755, "#!/bin/sh\nexec "+c.Path("slurmstepd")+" 1000\n")
	id := c.Run("sbatch", "--parsable", "--nodelist=n1", "--output=/dev/null", c.Path("job"))
	c.Until("the job to run", func() bool {
		return slices.Contains(c.Processes("n1"), c.Path("slurmstepd")+" 1000 ")
	})
	c.Run("scancel", id)
	c.Until("the job to leave", func() bool { return c.Run("squeue", "--noheader") == "" })
	assert.Equal(t, "none", c.Run("sinfo", "--noheader", "--nodes=n1", "--partition=batch", "--format=%E"))
}
