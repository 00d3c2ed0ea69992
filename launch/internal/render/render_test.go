package render_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/relay"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/render"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// onSlurm renders a launch for a manager of Slurm. That need not be installed, since nothing runs.
func onSlurm(t *testing.T, text string) (*resourcemgr.Rendered, error) {
	e := launchtest.New(t)
	e.AddManager("cluster", "directory = '/shared'\ndefinition = 'slurm'")
	site, _, err := e.RM.Hosts.Sketch("cluster", "/work", nil)
	require.NoError(t, err)
	return render.Renderer{Catalog: e.Catalog}.Render(t.Context(), &e.Request(text).Launch, site)
}

func TestOnlySeveralRanksGetALauncher(t *testing.T) {
	one, err := onSlurm(t, "program = './solver'")
	require.NoError(t, err)
	assert.Equal(t, "solver", one.Name)
	assert.Empty(t, one.Launcher)
	assert.Equal(t, "sbatch", one.Command.Argv[0].Text())

	four, err := onSlurm(t, "program = './solver'\nlauncher = 'openmpi'\nresources = {ranks = 4, walltime = '1h'}")
	require.NoError(t, err)
	assert.Equal(t, "openmpi", four.Launcher)
	assert.Equal(t, 4, four.Ranks)
	assert.Equal(t, time.Hour, four.Walltime)
	assert.Contains(t, four.Files[jobscript.Name], "#SBATCH --ntasks=4\n")
}

func TestTasksThatShareAFileAreWarnedOf(t *testing.T) {
	rendered, err := onSlurm(t, "program = 'a'\narray = '1-3'\nstdout = 'out'\nstderr = 'err.${SLIPWAY_TASK}'")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3}, rendered.Tasks)
	require.Len(t, rendered.Warnings, 1)
	assert.Contains(t, rendered.Warnings[0], "all tasks append to out")
}

func TestADebuggedJobCarriesThePlanOfItsRelays(t *testing.T) {
	rendered, err := onSlurm(t,
		"program = 'a'\nresources = {ranks = 4, walltime = '1h'}\ndebug = {mode = 'unattended', ranks = '1-2'}")
	require.NoError(t, err)
	var plan relay.Plan
	require.NoError(t, json.Unmarshal([]byte(rendered.Files[relay.PlanFile]), &plan))
	assert.Equal(t, rankset.Of(1, 2), plan.Ranks)
	assert.Equal(t, 59*time.Minute, plan.Deadline)
	assert.True(t, plan.Launched)
	assert.Equal(t, "unattended", rendered.Debug)
	assert.Contains(t, rendered.Files[jobscript.Name], "relay rank")
}

func TestWhatCannotBeRenderedIsNamedByItsKey(t *testing.T) {
	for text, key := range map[string]string{
		"program = 'a'\nstderr = '/dev/stdout'":       "stderr",
		"program = 'a'\nattributes.colour = 'red'":    "attributes.colour",
		"program = 'a'\nlauncher = 'slurm'":           "launcher",
		"program = 'a'\ndebug.ranks = '1'":            "debug.ranks",
		"program = 'a'\narray = '1-2'\ndebug = {}":    "array",
		"scriptText = 'true'\ndebug = {}":             "debug",
		"scriptText = 'true'\nprofile.tool = 'gprof'": "profile",
		"script = '/no/such/script'":                  "script",
	} {
		_, err := onSlurm(t, text)
		assert.Equal(t, []string{key}, launchtest.Keys(err), text)
	}
}
