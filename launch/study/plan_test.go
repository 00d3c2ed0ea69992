package study_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/internal/launchtest"
	"slipway/launch/study"
	"slipway/resourcemgr"
)

const profiled = "program = './solver'\nprofile.tool = 'gprof'\n"

func plan(t *testing.T, e *launchtest.Env, launch string, sizes ...int) (study.Plan, error) {
	return e.StudyPlanner.Plan(t.Context(), &study.Request{Request: *e.Request(launch), Sizes: sizes, Study: "s"})
}

func TestTheLargestSizeBuildsAndTheRestWaitTheirTurn(t *testing.T) {
	e := launchtest.New(t)
	earlier := e.Submit("program = 'true'\nhold = true").ID
	own := fmt.Sprintf("hold = true\nafter = [{id = %q, on = 'success'}]\n", earlier)
	planned, err := plan(t, e, profiled+own+"stdout = 'out.d/log.txt'\nstderr = '/dev/null'", 2, 8, 1)
	require.NoError(t, err)
	require.True(t, planned.Chained)
	after := []resourcemgr.Dependency{{ID: earlier, On: "success"}, {ID: "s-8", On: "any"}, {ID: "s-2", On: "any"}}
	for i, want := range [][]any{
		{"s-8", "", true, after[:1], "out.d/log-8.txt", "/dev/null"},
		{"s-2", "s-8", false, after[:2], "out.d/log-2.txt", "/dev/null"},
		{"s-1", "s-8", false, after, "out.d/log-1.txt", "/dev/null"},
	} {
		job := planned.Jobs[i]
		d := job.Launch
		assert.Equal(t, want, []any{job.ID, d.BuiltBy, d.Hold, d.After, d.Stdout, d.Stderr})
		assert.Equal(t, e.Dir, job.Directory)
	}
}

func TestAPlanKeepsAProfileThatNamesNoTool(t *testing.T) {
	planned, err := plan(t, launchtest.New(t), "program = './solver'\nprofile = {}", 1, 2)
	require.NoError(t, err)
	encoded, err := json.Marshal(planned.Jobs[0])
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"profile":{}`)
}

func TestJobsAreNotChainedWhereTheSchedulerHasNoDependencies(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("pool", "definition = 'htcondor'")
	planned, err := plan(t, e, profiled+"manager = 'pool'", 1, 2)
	require.NoError(t, err)
	assert.False(t, planned.Chained)
	assert.Empty(t, planned.Jobs[1].Launch.After)
}

func TestEachSizeGetsAsFewNodesAsHoldIt(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("cluster", "definition = 'slurm'")
	// These are the nodes, and the ranks on each, of the sizes 8, 6, 4 and 1.
	for resources, want := range map[string]string{
		"{}":                            "0x0 0x0 0x0 0x0 ",
		"{ranks = 64}":                  "0x0 0x0 0x0 0x0 ",
		"{ranksPerNode = 4}":            "2x4 2x3 1x4 1x1 ",
		"{nodes = 4}":                   "4x2 3x2 2x2 1x1 ",
		"{nodes = 2, ranks = 64}":       "1x8 1x6 1x4 1x1 ",
		"{nodes = 9, ranksPerNode = 3}": "3x3 2x3 2x2 1x1 ",
	} {
		planned, err := plan(t, e, profiled+"manager = 'cluster'\nresources = "+resources, 1, 4, 6, 8)
		require.NoError(t, err, resources)
		var layouts string
		for i, job := range planned.Jobs {
			ranks, nodes, perNode := job.Launch.Resources.Layout()
			assert.Equal(t, []int{8, 6, 4, 1}[i], ranks)
			layouts += fmt.Sprintf("%dx%d ", nodes, perNode)
		}
		assert.Equal(t, want, layouts, resources)
		assert.Empty(t, planned.Warnings)
	}
}

func TestAStudyWarnsOfMoreRanksThanThisMachineHasProcessors(t *testing.T) {
	planned, err := plan(t, launchtest.New(t), profiled, 1, runtime.NumCPU()+1)
	require.NoError(t, err)
	require.Len(t, planned.Warnings, 1)
	assert.Contains(t, planned.Warnings[0], fmt.Sprintf("size %d needs", runtime.NumCPU()+1))
}

func TestWhatAStudyRefusesBeforeAnythingRuns(t *testing.T) {
	e := launchtest.New(t)
	held := e.Submit("allocation = {}\nhold = true\nresources.ranks = 2").ID
	for _, c := range []struct {
		launch string
		sizes  []int
		keys   []string
	}{
		{profiled, nil, []string{"sizes"}},
		{profiled, []int{4}, []string{"sizes"}},
		{profiled, make([]int, 33), []string{"sizes"}},
		{profiled, []int{0, 2, -1, 2}, []string{"sizes[0]", "sizes[2]", "sizes[3]"}},
		{profiled, []int{1, 1 << 30}, []string{"sizes[1]"}},
		{profiled + "within = '" + held + "'", []int{1, 3, 2, 4}, []string{"sizes[3]", "sizes[1]"}},
		{profiled + "resources = {nodes = 2, ranksPerNode = 2}", []int{4, 5}, []string{"sizes[1]"}},
		{profiled + "resources.ranksPerNode = 0", []int{1, 2}, []string{"launch.resources.ranksPerNode"}},
		{profiled + "array = '1-2'", []int{1, 2}, []string{"launch.array"}},
		{profiled + "launcher = 'none'", []int{1, 2}, []string{"launch.launcher"}},
		{profiled + "interactive = true", []int{1, 2}, []string{"launch.interactive"}},
		{profiled + "build.only = true", []int{1, 2}, []string{"launch.build.only"}},
		{profiled + "modules = ['a b']", []int{1, 2}, []string{"launch.modules[0]"}},
		{"program = './solver'\nprofile.tool = 'memcheck'", []int{1, 2}, []string{"launch.profile.tool"}},
		{"scriptText = 'true'", []int{1, 2}, []string{"launch.profile", "launch.script"}},
	} {
		_, err := plan(t, e, c.launch, c.sizes...)
		assert.Equal(t, c.keys, launchtest.Keys(err), c)
	}
}
