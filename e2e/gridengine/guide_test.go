//go:build linux

package gridengine

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
)

// guideDefinitions returns the site's definition in docs/add-your-cluster.md, and the steps of the new scheduler's.
func guideDefinitions(t *testing.T) (site string, steps []string) {
	t.Helper()
	page, err := os.ReadFile(st.Repository("docs/add-your-cluster.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```toml\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		steps = append(steps, match[1])
	}
	require.Len(t, steps, 5)
	return steps[0], steps[1:]
}

func TestGuideDefinitionsHoldAtEachStep(t *testing.T) {
	t.Parallel()
	home := st.NewHome(t)
	site, steps := guideDefinitions(t)
	home.Define("lab", site)
	require.Zero(t, home.Run("managers", "add", "cluster", "lab").Code)
	script := home.Run("run", "-m", "cluster", "--dry-run", "--nodes", "2", "-n", "4", "-a", "cpu=lx-arm64", "./a.out").Stdout
	assert.Contains(t, script, "#$ -pe mpi-2 4\n#$ -l h_rt=01:00:00\n#$ -l arch=lx-arm64\n")
	assert.Contains(t, home.Run("run", "-m", "cluster", "--dry-run", "-q", "short.q", "./a.out").Stderr, "walltime: is at most 10 minutes")

	for n := range steps {
		assert.Equal(t, st.Outcome{}, home.Run("definitions", "validate", home.Define("mine", strings.Join(steps[:n+1], "\n"))), "step %d", n+1)
	}
	const qstat = "job-ID  prior   name  user  state submit/start at\r\n-----\r\n  7 0.25 wave  alice hqw   12/26/2026 12:15:41  1\r\n"
	assert.Equal(t, st.Outcome{Stdout: `{"nativeId":"7","name":"wave","user":"alice","nativeState":"hqw","state":"held"}` + "\n"},
		home.Pipe(qstat, "definitions", "parse", "mine", "status"))
	assert.Contains(t, home.Pipe("Welcome\n", "definitions", "parse", "mine", "status").Stderr, "not in the form that the definition describes")
}

func TestGuideSchedulerPassesTheChecks(t *testing.T) {
	home := startGridEngine(t).Home(t)
	_, steps := guideDefinitions(t)
	home.Define("mine", strings.Join(steps, "\n"))
	c := home.Serve()
	_, manager := mpitest.Pi(t, "mpich")
	manager["name"], manager["definition"], manager["pollInterval"] = "cluster", "mine", "1s"
	c.Do("manager/add", manager)
	statuses := st.ChecksNotOK(c, st.StartChecks(c, M{"name": "cluster"}))
	for _, name := range []string{"queues", "nodes", "jobs", "signal", "array", "after", "interactive"} {
		assert.Equal(t, "unsupported", statuses[name], name)
		delete(statuses, name)
	}
	assert.Empty(t, statuses)
}
