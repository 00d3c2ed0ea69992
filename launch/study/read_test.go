package study_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/launch/profile"
	"slipway/launch/submission"
	"slipway/resourcemgr/lifecycle"
)

// The program of these tests writes its own profile, which says that it took 1 + 12/ranks seconds. It fails on
// three ranks, and if another of its runs is under way.
const (
	selfProfiler = `kind = "profiler"
title = "Self"
env = { DATA = "{{.data}}", RANKS = "{{.resources.ranks}}" }
`
	solver = `#!/bin/sh
rank=${SLIPWAY_RANK:-0}
[ "$RANKS" != 3 ] || exit 7
[ "$rank" != 0 ] || mkdir running || exit
printf 'events: Ir\nfn=solve\n1 %d\n' $((1200 / RANKS)) >"$DATA/callgrind.out.$rank"
echo $((1 + 12 / RANKS)) >"$DATA/elapsed.$rank"
[ "$rank" != 0 ] || rmdir running
`
	selfProfiled = "program = './solver'\nprofile.tool = 'self'\nattributes.allowRoot = true\n"
)

func withSolver(t *testing.T) *launchtest.Env {
	launchtest.Need(t, "mpiexec")
	e := launchtest.New(t)
	e.AddDefinition("self", selfProfiler)
	e.Write("solver", solver)
	return e
}

func TestAStudySyncsAndBuildsOnceAndLeavesOutASizeThatFails(t *testing.T) {
	e := withSolver(t)
	e.Write("../work/input", "")
	launch := selfProfiled + "cwd = '../work'\nsync.isolate = true\nbuild.command = 'echo built >>builds'"
	planned, err := plan(t, e, launch, 1, 2, 3)
	require.NoError(t, err)
	var ids []string
	for _, job := range planned.Jobs {
		request := &description.Request{Launch: job.Launch, Directory: job.Directory}
		ticket, err := e.Submitter.Register(t.Context(), job.ID, request, activity.Ignore)
		require.NoError(t, err)
		_, err = ticket.Accepted(t.Context())
		require.NoError(t, err)
		ids = append(ids, job.ID)
		// A second sync would bring this.
		e.Write("solver", "#!/bin/sh\nexit 9")
	}
	last, first := e.Wait("s-1"), e.Wait("s-3")
	require.Equal(t, []any{lifecycle.Completed, first.Cwd}, []any{last.State, last.Cwd})
	assert.Equal(t, "built\n", e.Read(path.Join("..", path.Base(first.Cwd), "builds")))

	e.Wait("s-2")
	result, err := e.Studies.Read(t.Context(), ids, activity.Ignore)
	require.NoError(t, err)
	require.Len(t, result.Runs, 2)
	assert.Equal(t, profile.Point{Ranks: 2, Time: 7, Speedup: 13.0 / 7, Efficiency: 13.0 / 14}, result.Runs[1].Point)
	assert.Equal(t, profile.Point{Ranks: 2, Time: 600, Speedup: 2, Efficiency: 1}, result.Regions[0].Points[1])
	assert.Equal(t, "job s-3 is failed (exit code 7), so it is left out", result.Warnings[0])

	_, err = e.Studies.Read(t.Context(), ids[:2], activity.Ignore)
	assert.ErrorContains(t, err, "has only the size 2; job s-3 is failed")

	// A rerun syncs the changed program.
	ticket, err := e.Submitter.Rerun(t.Context(), submission.Rerun{ID: "s-1"}, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, new(9), e.Wait(ticket.ID()).ExitCode)
}

func TestTheElapsedTimeComesWithARemoteProfile(t *testing.T) {
	e := withSolver(t)
	e.AddRemote()
	remote := selfProfiled + fmt.Sprintf("manager = 'remote'\ncwd = %q\n", e.Dir)
	ids := []string{e.Run(remote + "resources.ranks = 1").ID, e.Run(remote + "resources.ranks = 2").ID}
	result, err := e.Studies.Read(t.Context(), ids, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, []any{profile.ElapsedTime, 13.0, 7.0}, []any{result.Measure, result.Runs[0].Time, result.Runs[1].Time})
}

func TestRunsThatDoNotMakeAStudy(t *testing.T) {
	e := withSolver(t)
	e.AddDefinition("other", selfProfiler)
	e.Write("different", solver)
	const one = "\nresources.ranks = 1"
	base := e.Run(selfProfiled + one).ID
	for message, id := range map[string]string{
		"is given twice":          base,
		"no job":                  "nobody",
		"is held":                 e.Submit(selfProfiled + "hold = true" + one).ID,
		"is an array":             e.Submit(selfProfiled + "array = '1-2'\nhold = true" + one).ID,
		"did not run a program":   e.Run("program = 'true'").ID,
		"one profiler":            e.Run("program = './solver'\nprofile.tool = 'other'" + one).ID,
		"one program":             e.Run("program = './different'\nprofile.tool = 'self'" + one).ID,
		"one number of threads":   e.Run(selfProfiled + "resources.threads = 2" + one).ID,
		"and has only the size 1": e.Run(selfProfiled + one).ID,
	} {
		_, err := e.Studies.Read(t.Context(), []string{base, id}, activity.Ignore)
		assert.ErrorContains(t, err, message)
	}

	larger := e.Run(selfProfiled + "args = ['large']\nresources.ranks = 2").ID
	result, err := e.Studies.Read(t.Context(), []string{base, larger}, activity.Ignore)
	require.NoError(t, err)
	assert.Contains(t, result.Warnings[0], "have different command lines")
}

func TestBuiltByNeedsAJobThatHasBuiltTheSameProgram(t *testing.T) {
	e := withSolver(t)
	const held = "hold = true\nresources.ranks = 1\n"
	builtBy := func(launch string) string { return "builtBy = '" + e.Submit(held+launch).ID + "'\n" }
	failed := builtBy(selfProfiled + "build.command = 'false'")
	good := builtBy(selfProfiled + "build.command = 'true'")
	for _, launch := range []string{
		selfProfiled + "builtBy = 'nobody'",
		selfProfiled + builtBy("program = './solver'"),
		selfProfiled + failed,
		selfProfiled + good + "cwd = '..'",
		good + "program = './different'\nprofile.tool = 'self'",
		good + "program = './solver'\nprofile.tool = 'gprof'",
		good + "program = './solver'",
	} {
		err := e.Submitter.Check(t.Context(), e.Request(launch))
		assert.Equal(t, []string{"launch.builtBy"}, launchtest.Keys(err), launch)
	}
	preview, err := e.Submitter.Preview(t.Context(), e.Request(selfProfiled+good+"build.command = 'echo again'"))
	require.NoError(t, err)
	for name, text := range preview.Files {
		assert.NotContains(t, text, "echo again", name)
	}
}
