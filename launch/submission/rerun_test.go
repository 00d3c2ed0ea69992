package submission_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/launch/submission"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// project has the program ./task, which notes each of its runs, and fails while a file bad.TASK exists.
type project struct {
	*launchtest.Env
	t *testing.T
}

func newProject(t *testing.T, bad ...string) project {
	e := launchtest.New(t)
	e.Write("task", "#!/bin/sh\necho \"ran$SLIPWAY_TASK\" | tee -a runs\n[ ! -e \"bad.$SLIPWAY_TASK\" ]\n")
	for _, task := range bad {
		e.Write("bad."+task, "")
	}
	return project{e, t}
}

func (p project) tryRerun(asked submission.Rerun) (resourcemgr.Job, error) {
	ticket, err := p.Submitter.Rerun(p.t.Context(), asked, activity.Ignore)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	return ticket.Accepted(p.t.Context())
}

// rerun returns the new job once it has ended.
func (p project) rerun(id, tasks string) resourcemgr.Job {
	p.t.Helper()
	job, err := p.tryRerun(submission.Rerun{ID: id, Tasks: tasks})
	require.NoError(p.t, err)
	return p.Wait(job.ID)
}

func (p project) refuses(asked submission.Rerun, kind fault.Kind, words string) {
	p.t.Helper()
	_, err := p.tryRerun(asked)
	require.ErrorContains(p.t, err, words)
	assert.Equal(p.t, kind, fault.Of(err).Kind)
}

// ran returns the runs since it was last asked.
func (p project) ran() []string {
	runs := strings.Fields(p.Read("runs"))
	p.Write("runs", "")
	return slices.Sorted(slices.Values(runs))
}

func (p project) remove(name string) { require.NoError(p.t, os.Remove(filepath.Join(p.Dir, name))) }

func (p project) launchOf(id string) (d description.Description) {
	job, err := p.RM.Jobs.Get(p.t.Context(), id, resourcemgr.NoTask)
	require.NoError(p.t, err)
	require.NoError(p.t, json.Unmarshal(job.Launch, &d))
	return d
}

func (p project) cancel(id string) {
	_, err := p.RM.Control.Cancel(p.t.Context(), id, resourcemgr.NoTask)
	require.NoError(p.t, err)
	p.Wait(id)
}

func (p project) forget(id string) {
	_, err := p.RM.Pruner.Forget(p.t.Context(), id, false)
	require.NoError(p.t, err)
}

func TestARerunIsMadeOnceForAnId(t *testing.T) {
	p := newProject(t, "2")
	first := p.Run("program = './task'\narray = '1-2'")
	p.ran()
	t.Chdir(t.TempDir())
	asked := submission.Rerun{ID: first.ID, NewID: "again", Tasks: "failed"}
	var together errgroup.Group
	for range 4 {
		together.Go(func() error { _, err := p.tryRerun(asked); return err })
	}
	require.NoError(t, together.Wait())
	assert.Equal(t, first.ID, p.Wait("again").RerunOf)

	p.forget(first.ID)
	job, err := p.tryRerun(asked)
	require.NoError(t, err)
	assert.Equal(t, lifecycle.Failed, job.State)
	assert.Equal(t, []string{"ran2"}, p.ran())

	p.refuses(submission.Rerun{ID: first.ID, NewID: "again"}, fault.Conflict, "is not this rerun")
	p.refuses(submission.Rerun{ID: "again", NewID: "again"}, fault.Conflict, "is not this rerun")
	p.refuses(submission.Rerun{ID: "again", NewID: "no id"}, fault.Invalid, "newId")
	p.refuses(submission.Rerun{ID: first.ID}, fault.NotFound, first.ID)
}

func TestFailedTasksRunAgainUntilAllHaveCompleted(t *testing.T) {
	p := newProject(t, "2", "3", "7")
	first := p.Run("program = './task'\narray = '1-8%4'\nstdout = 'all'")
	p.ran()

	p.remove("bad.3")
	second := p.rerun(first.ID, "failed")
	assert.Equal(t, []string{"ran2", "ran3", "ran7"}, p.ran())
	assert.Equal(t, map[lifecycle.State]int{lifecycle.Completed: 1, lifecycle.Failed: 2}, second.Tasks)
	assert.Len(t, strings.Fields(p.Read("all")), 8+3)

	p.remove("bad.7")
	third := p.rerun(second.ID, "failed")
	assert.Equal(t, []string{"ran2", "ran7"}, p.ran())
	assert.Equal(t, "2-7:5%4", p.launchOf(third.ID).Array)
	assert.Equal(t, "1-8", p.launchOf(third.ID).WholeArray)

	p.remove("bad.2")
	last := p.rerun(first.ID, "failed")
	assert.Equal(t, []string{"ran2"}, p.ran())
	assert.Contains(t, last.Warnings, "array: the tasks that have completed in a later rerun are left out: 3-7:4")
	for _, id := range []string{first.ID, second.ID, last.ID} {
		p.refuses(submission.Rerun{ID: id, Tasks: "failed"}, fault.Conflict, "have completed")
	}

	p.rerun(first.ID, "1,4")
	assert.Equal(t, []string{"ran1", "ran4"}, p.ran())
	p.refuses(submission.Rerun{ID: first.ID, Tasks: "8-9"}, fault.Invalid, "has no task 9")
	p.refuses(submission.Rerun{ID: first.ID, Tasks: "all"}, fault.Invalid, "tasks")
}

func TestAJobWithAForgottenOnesIdHasRerunsOfItsOwn(t *testing.T) {
	p := newProject(t, "2")
	first := p.Run("program = './task'\narray = '1-2'")
	second := p.rerun(first.ID, "failed")
	request := &description.Request{Directory: p.Dir, Launch: p.launchOf(first.ID)}
	p.forget(first.ID)
	_, err := p.Submitter.Register(t.Context(), first.ID, request, activity.Ignore)
	require.NoError(t, err)
	p.Wait(first.ID)

	p.remove("bad.2")
	p.rerun(second.ID, "failed")
	assert.Equal(t, lifecycle.Completed, p.rerun(first.ID, "failed").State)
}

func TestWhatIsLiveIsNotRunAgain(t *testing.T) {
	p := newProject(t)
	held := p.Submit("program = './task'\narray = '1-2'\nhold = true")
	for _, tasks := range []string{"", "failed", "2"} {
		p.refuses(submission.Rerun{ID: held.ID, Tasks: tasks}, fault.Conflict, "is still held")
	}
	p.cancel(held.ID)
	again, err := p.tryRerun(submission.Rerun{ID: held.ID, Tasks: "failed"})
	require.NoError(t, err)
	defer p.cancel(again.ID)
	for _, tasks := range []string{"", "failed", "2"} {
		p.refuses(submission.Rerun{ID: held.ID, Tasks: tasks}, fault.Conflict, "is still held in job "+again.ID)
	}
}

func TestOfSeveralRerunsAtOnceOnlyOneIsMade(t *testing.T) {
	p := newProject(t)
	first := p.Submit("program = './task'\nhold = true")
	p.cancel(first.ID)
	jobs, errs := make([]resourcemgr.Job, 4), make([]error, 4)
	var together sync.WaitGroup
	for i := range jobs {
		together.Go(func() { jobs[i], errs[i] = p.tryRerun(submission.Rerun{ID: first.ID}) })
	}
	together.Wait()
	made := 0
	for i, err := range errs {
		if err != nil {
			assert.ErrorContains(t, err, "a rerun would write to the same files")
			continue
		}
		made++
		p.cancel(jobs[i].ID)
	}
	assert.Equal(t, 1, made)
}

func TestARerunNeedsEachTaskOfItsDependencyToHaveCompleted(t *testing.T) {
	p := newProject(t, "2", "3")
	parent := p.Run("program = './task'\narray = '1-3'")
	child := p.Run(fmt.Sprintf("program = 'true'\nafter = [{id = %q}]", parent.ID))
	second := p.rerun(parent.ID, "2")
	p.remove("bad.2")
	second = p.rerun(second.ID, "failed")
	p.refuses(submission.Rerun{ID: child.ID}, fault.Conflict, "needs the success of job "+parent.ID)

	p.remove("bad.3")
	third := p.rerun(parent.ID, "3")
	again := p.rerun(child.ID, "")
	assert.Equal(t, lifecycle.Completed, again.State)
	assert.Equal(t, []resourcemgr.Dependency{{ID: second.ID}, {ID: third.ID}}, p.launchOf(again.ID).After)
}

func TestARerunWaitsForTheLatestRunOfItsDependency(t *testing.T) {
	p := newProject(t, "")
	parent := p.Run("program = './task'")
	child := p.Run(fmt.Sprintf("program = 'true'\nafter = [{id = %q}]", parent.ID))
	require.Equal(t, lifecycle.Dependency, child.Reason)
	p.refuses(submission.Rerun{ID: child.ID}, fault.Conflict, "rerun that one first")
	p.refuses(submission.Rerun{ID: parent.ID, Tasks: "failed"}, fault.Invalid, "is not an array")

	p.remove("bad.")
	mended := p.rerun(parent.ID, "")
	second := p.rerun(child.ID, "")
	assert.Equal(t, lifecycle.Completed, second.State)
	assert.Equal(t, []resourcemgr.Dependency{{ID: mended.ID}}, p.launchOf(second.ID).After)

	p.forget(parent.ID)
	p.forget(mended.ID)
	assert.Equal(t, lifecycle.Completed, p.rerun(second.ID, "").State)
	p.refuses(submission.Rerun{ID: child.ID}, fault.NotFound, "waited for another")
}

func TestARerunTakesAScriptAsItIsNow(t *testing.T) {
	p := newProject(t)
	first := p.Run("script = 'task'")
	assert.Empty(t, p.rerun(first.ID, "").Warnings)
	p.Write("task", "echo mended\n")
	again := p.rerun(first.ID, "")
	assert.Equal(t, "mended\n", p.Output(again.ID))
	assert.Equal(t, []string{"script: it has changed since job " + first.ID + ", and runs as it is now"}, again.Warnings)
}

func TestARerunAsksAgainBeforeItOverwrites(t *testing.T) {
	p := newProject(t)
	p.Write("source/data", "first")
	first := p.Run("program = 'true'\ncwd = 'there'\nsync = {from = 'source', overwrite = true}")
	p.Write("source/data", "edited here")
	p.Write("there/data", "a result")
	p.refuses(submission.Rerun{ID: first.ID}, fault.Conflict, "sync.overwrite")
	assert.Equal(t, "a result", p.Read("there/data"))

	job, err := p.tryRerun(submission.Rerun{ID: first.ID, Overwrite: true})
	require.NoError(t, err)
	p.Wait(job.ID)
	assert.Equal(t, "edited here", p.Read("there/data"))
}

func TestARerunNeedsAnAllocationThatIsLive(t *testing.T) {
	p := newProject(t)
	held := p.Submit("allocation = {}")
	first := p.Run(fmt.Sprintf("program = './task'\nwithin = %q", held.ID))
	assert.Equal(t, held.ID, p.rerun(first.ID, "").Within)
	p.cancel(held.ID)
	p.refuses(submission.Rerun{ID: first.ID}, fault.Invalid, "which has ended")

	other := p.Submit("allocation = {}")
	job, err := p.tryRerun(submission.Rerun{ID: first.ID, Within: other.ID})
	require.NoError(t, err)
	assert.Equal(t, lifecycle.Completed, p.Wait(job.ID).State)
	assert.Equal(t, other.ID, job.Within)
}

func TestARerunGoesToNoOtherHost(t *testing.T) {
	p := newProject(t)
	p.AddRemote()
	first := p.Run("program = 'true'\nmanager = 'remote'")
	p.AddManager("remote", "definition = 'local'")
	p.refuses(submission.Rerun{ID: first.ID}, fault.Conflict, "no longer leads")
}
