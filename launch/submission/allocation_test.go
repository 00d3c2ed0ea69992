package submission_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// within returns a launch that runs shell code in an allocation.
func within(id, code string) string {
	return fmt.Sprintf("within = %q\nprogram = 'sh'\nargs = ['-c', %q]\nlauncher = 'none'\n", id, code)
}

func after(id string) string { return "after = [{id = '" + id + "'}]" }

func cancel(t *testing.T, e *launchtest.Env, id string) {
	_, err := e.RM.Control.Cancel(t.Context(), id, resourcemgr.NoTask)
	require.NoError(t, err)
	e.Wait(id)
}

func TestWhatAnAllocationAndAJobWithinItRefuse(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("other", "definition = 'local'")
	held := e.Submit("allocation = {}\nhold = true\nresources.ranks = 2").ID
	inside := e.Submit(within(held, "true")).ID
	outside := e.Submit("program = 'true'\nhold = true").ID
	for launch, key := range map[string]string{
		"allocation = {}\nprogram = 'true'":          "program",
		"allocation = {}\nenv.A = '1'":               "env",
		"allocation = {}\nwithin = '" + held + "'":   "within",
		"allocation.idle = '0s'":                     "allocation.idle",
		within("nobody", "true"):                     "within",
		within(outside, "true"):                      "within",
		within(inside, "true"):                       "within",
		within(held, "true") + "manager = 'other'":   "manager",
		within(held, "true") + "resources.ranks = 3": "resources.ranks",
		within(held, "true") + after(outside):        "after[0].id",
		within(held, "true") + after(held):           "after[0].id",
		"program = 'true'\n" + after(inside):         "after[0].id",
	} {
		err := e.Submitter.Check(t.Context(), e.Request(launch))
		assert.Equal(t, []string{"launch." + key}, launchtest.Keys(err), launch)
	}

	cancel(t, e, held)
	_, err := e.TrySubmit(within(held, "true"))
	assert.ErrorContains(t, err, "allocation "+held+" was cancelled")
	_, err = e.RM.Pruner.Forget(t.Context(), held, false)
	require.NoError(t, err)
	job := e.Wait(inside)
	assert.Equal(t, []any{lifecycle.Failed, lifecycle.AllocationEnded}, []any{job.State, job.Reason})
	assert.Equal(t, "The job never started in allocation "+held+", which was cancelled.", job.Explanation)
}

func TestAJobWithinAnAllocationHasItsManagerAndItsSize(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("other", "definition = 'local'")
	held := e.Submit("allocation = {}\nmanager = 'other'\nhold = true\nresources = {ranks = 1, threads = 3}").ID
	job := e.Submit(within(held, "echo $OMP_NUM_THREADS"))
	assert.Equal(t, []string{"other", held}, []string{job.Manager, job.Within})

	_, err := e.RM.Control.Apply(t.Context(), "release", held, resourcemgr.NoTask, "")
	require.NoError(t, err)
	assert.Equal(t, lifecycle.Completed, e.Wait(job.ID).State)
	assert.Equal(t, "3\n", e.Output(job.ID))
}

func TestAQueuedAllocationIsNotInTheWayOfASync(t *testing.T) {
	e := launchtest.New(t)
	held := e.Submit("allocation = {}\nhold = true").ID
	e.Write("../source/input", "synced")
	job := e.Submit(within(held, "cat input") + "sync.from = '../source'\nbuild.command = 'touch built'")
	assert.Equal(t, lifecycle.Queued, job.State)
	assert.Equal(t, "synced", e.Read("input"))
}

func TestTheSearchLearnsOfAStartAndAnEndThatNobodyWatched(t *testing.T) {
	e := launchtest.New(t)
	await := func(file string) string { return "until [ -e " + file + " ]; do sleep 0.1; done" }
	gate := e.Submit(fmt.Sprintf("program = 'sh'\nargs = ['-c', %q]", await("start"))).ID
	held := e.Submit("allocation.idle = '1s'\n" + after(gate)).ID
	e.Submit(within(held, await("end")))

	for _, file := range []string{"start", "end"} {
		_, err := e.RM.Managers.Stop(resourcemgr.Local)
		require.NoError(t, err)
		e.Write(file, "")
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			found, err := e.Submitter.FindAllocation(t.Context(), e.Request("program = 'true'"))
			assert.NoError(c, err)
			assert.Equal(c, file == "start", found.Allocation != nil)
		}, 4*time.Minute, 50*time.Millisecond, file)
	}
}

func TestAnAllocationIsFoundAfterALogout(t *testing.T) {
	e := launchtest.New(t)
	e.AddRemote()
	held := e.Submit("manager = 'remote'\nallocation = {}").ID
	_, err := e.RM.Jobs.Wait(t.Context(), held, resourcemgr.NoTask, lifecycle.Running)
	require.NoError(t, err)
	_, err = e.RM.Managers.LogOut(t.Context(), "remote")
	require.NoError(t, err)

	found, err := e.Submitter.FindAllocation(t.Context(), e.Request("manager = 'remote'\nprogram = 'true'"))
	assert.NoError(t, err)
	assert.NotNil(t, found.Launch, found.Reason)
	cancel(t, e, held)
}

func TestALaunchFitsOnlyAnAllocationThatHasItsQueueAttributes(t *testing.T) {
	e := launchtest.New(t)
	e.AddDefinition("site", "extends = 'local'\n[attributes.rack]\ntype = 'integer'")
	e.AddManager("plain", "definition = 'site'")
	e.AddManager("preset", "definition = 'site'\nattributes.rack = 3")
	for manager, own := range map[string]string{"plain": "attributes.rack = 3", "preset": ""} {
		on := "manager = '" + manager + "'\n"
		held := e.Submit(on + "allocation = {}\n" + own).ID
		_, err := e.RM.Jobs.Wait(t.Context(), held, resourcemgr.NoTask, lifecycle.Running)
		require.NoError(t, err)
		launch := on + "program = 'true'\nlauncher = 'openmpi'\nattributes.allowRoot = true\nattributes.rack = "

		found, err := e.Submitter.FindAllocation(t.Context(), e.Request(launch+"4"))
		require.NoError(t, err)
		assert.Nil(t, found.Launch)
		assert.Contains(t, found.Reason, "not submitted with the attribute rack = 4")

		found, err = e.Submitter.FindAllocation(t.Context(), e.Request(launch+"3"))
		require.NoError(t, err)
		require.NotNil(t, found.Launch, found.Reason)
		assert.Equal(t, map[string]any{"allowRoot": true}, found.Launch.Attributes)
	}
}

func TestWhichAllocationALaunchFits(t *testing.T) {
	e := launchtest.New(t)
	find := func(launch string) (*description.Description, string) {
		found, err := e.Submitter.FindAllocation(t.Context(), e.Request("program = 'true'\n"+launch))
		require.NoError(t, err)
		return found.Launch, found.Reason
	}
	start := func(launch string) string {
		id := e.Submit("allocation = {}\n" + launch).ID
		_, err := e.RM.Jobs.Wait(t.Context(), id, resourcemgr.NoTask, lifecycle.Running)
		require.NoError(t, err)
		return id
	}
	e.Submit("allocation = {}\nhold = true")
	moved, reason := find("")
	assert.Nil(t, moved)
	assert.Empty(t, reason)

	older := start("resources = {ranks = 2, walltime = '1h'}")
	moved, _ = find("")
	require.NotNil(t, moved)
	assert.Equal(t, older, moved.Within)
	assert.Equal(t, new(1), moved.Resources.Ranks, "a launch of one rank must not take the whole allocation")
	for launch, words := range map[string]string{
		"resources.ranks = 100000":   "100000 ranks",
		"resources.walltime = '2h'":  "left",
		"resources.queue = 'gpu'":    "the queue gpu",
		"resources.exclusive = true": "shares its nodes",
		"array = '1-2'":              "array",
	} {
		moved, reason := find(launch)
		assert.Nil(t, moved, launch)
		assert.Contains(t, reason, words)
	}

	tooLong := e.Submit(within(older, "true") + "resources.walltime = '2h'")
	require.Len(t, tooLong.Warnings, 1)
	assert.Contains(t, tooLong.Warnings[0], "allocation "+older+" ends sooner")
	e.Wait(tooLong.ID)

	newer := start("")
	moved, _ = find("")
	assert.Equal(t, newer, moved.Within)
	e.Submit(within(newer, "true") + "hold = true")
	moved, _ = find("")
	assert.Equal(t, older, moved.Within, "it has no jobs")
}
