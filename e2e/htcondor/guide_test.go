//go:build linux

package htcondor

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// guide is docs/add-your-cluster.md, with its site's definition and the steps of its new scheduler's.
type guide struct {
	page, site string
	steps      []string
}

func readGuide(t *testing.T) guide {
	t.Helper()
	page, err := os.ReadFile(st.Repository("docs/add-your-cluster.md"))
	require.NoError(t, err)
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```toml\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	require.Len(t, blocks, 5)
	return guide{page: string(page), site: blocks[0], steps: blocks[1:]}
}

// shows checks that the page has a command's output, as whole lines.
func (g guide) shows(t *testing.T, output string) {
	t.Helper()
	require.NotEmpty(t, output)
	assert.True(t, strings.Contains(g.page, "\n"+output), "the guide lacks this output:\n%s", output)
}

func TestTheGuideShowsWhatItsCommandsPrint(t *testing.T) {
	home, g := st.ParallelHome(t), readGuide(t)
	home.Define("lab", g.site)
	require.Zero(t, home.Run("managers", "add", "cluster", "lab").Code)
	script := home.Run("run", "-m", "cluster", "--dry-run", "-a", "cpu=milan", "./a.out").Stdout
	g.shows(t, strings.Join(regexp.MustCompile(`.*SBATCH.*\n`).FindAllString(script, -1), ""))
	g.shows(t, home.Run("run", "-m", "cluster", "--dry-run", "-q", "short", "./a.out").Stderr)

	for n := range g.steps {
		path := home.Define("mine", strings.Join(g.steps[:n+1], "\n"))
		assert.Equal(t, st.Outcome{}, home.Run("definitions", "validate", path), "step %d", n+1)
	}
	g.shows(t, home.Pipe("12 2 undefined /home/alice\n", "definitions", "parse", "mine", "status").Stdout)
	// A job that is out of time is listed so for a moment, and a final state would stand before history gave the cause.
	removed := home.Pipe("12 3 undefined /home/alice\n", "definitions", "parse", "mine", "status").Stdout
	assert.Contains(t, removed, `"state":"unknown"`)
}

func TestTheGuidesSchedulerPassesTheChecks(t *testing.T) {
	t.Parallel()
	p, g := startPool(t), readGuide(t)
	home := p.HomeOf(t, account)
	define := func(steps ...string) {
		home.Define("mine", strings.Join(steps, "\n"))
		p.Run("chown", "-R", account, filepath.Dir(home.Dir))
	}
	define(g.steps[0])
	c := home.Serve()
	c.Do("manager/add", M{"name": "cluster", "definition": "mine", "pollInterval": "1s"})
	g.shows(t, home.Run("check", "cluster", "--only", "run,cancel").Stdout)

	define(g.steps...)
	checks := []string{"walltime", "exitCode", "text", "hold", "suspend", "script"}
	assert.Empty(t, st.ChecksNotOK(c, st.StartChecks(c, M{"name": "cluster", "only": checks})))
}
