//go:build unix

package submission

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// interrupt leaves the job "a" with a copy that the scheduler does not show.
func (f fakeScheduler) interrupt(request M) st.Job {
	f.Write("find", "")
	f.Write("submit", "echo down >&2; exit 1")
	f.Fail("unreachable", "job/submit", request)
	st.Until(f.T, "the job's folder", func() bool { return f.Do("job/get", M{"id": "a"}).Directory != "" })
	return f.Do("job/get", M{"id": "a"})
}

func TestAJobWhoseFilesCannotBeReadIsNotCalledCancelled(t *testing.T) {
	f := newFakeScheduler(t)
	job := f.interrupt(once)
	require.NoError(t, os.Mkdir(job.Directory+"/paths", 0o700))
	f.start(job, "1")
	f.Fail("unsupported", "job/cancel", M{"id": "a"})
	require.NoError(t, os.Remove(job.Directory+"/paths"))
	assert.Equal(t, "failed 3", f.Changed("a", func(job st.Job) bool { return !job.Ended.IsZero() }).End())
}

func TestAJobThatIsRefusedTheSecondTimeNeverRuns(t *testing.T) {
	f := newFakeScheduler(t)
	job := f.interrupt(once)
	f.Write("submit", "echo too many jobs >&2; exit 1")
	f.Fail("rejected", "job/submit", once)
	f.start(job, "1")
	assert.Equal(t, "failed", f.Wait("a").State)
	assert.Empty(t, f.Read("runs"))
}

func TestAJobThatIsRefusedInUnknownWordsNeverRuns(t *testing.T) {
	f := newFakeScheduler(t)
	f.submits("echo the line broke >&2; exit 1")
	f.Fail("rejected", "job/submit", once)
	f.start(f.Wait("a"), "1")
	assert.Empty(t, f.Read("runs"))
}

func TestAJobThatIsRefusedForItsOwnCopyIsFound(t *testing.T) {
	f := newFakeScheduler(t)
	f.interrupt(once)
	f.Write("submit", `echo "echo 1 queued $1" >"$2/find"; echo "1 queued $1" >"$2/queue"; echo too many jobs >&2; exit 1`)
	f.start(f.Do("job/submit", once), "1")
	assert.Equal(t, "failed 3", f.Wait("a").End())
}

func TestAJobThatIsBarredAsItStartsRunsNothing(t *testing.T) {
	f := newFakeScheduler(t)
	// The script asks for its node's name between its claim and its first line in the journal.
	f.Define("late", "extends = 'fake'\nscript.node = '$(: >\"$slipway_dir/cancelled\"; echo n1)'")
	f.Do("manager/add", M{"name": "p", "definition": "late", "replace": true})
	job := f.Do("job/submit", once)
	f.start(job, "1")
	require.FileExists(t, job.Directory+"/journal")
	assert.Empty(t, f.Read("runs"))
}

func TestAJobThatCannotBeBarredOrLookedForIsNotCalledCancelled(t *testing.T) {
	f := newFakeScheduler(t)
	f.Define("blind", "extends = 'fake'\nremove = ['commands.find']")
	f.Do("manager/add", M{"name": "p", "definition": "blind", "pollInterval": "50ms", "replace": true})
	job := f.interrupt(once)
	require.NoError(t, os.MkdirAll(job.Directory+"/cancelled/x", 0o700))
	assert.NotNil(t, f.Reply(f.Send("job/cancel", M{"id": "a"})).Error)
	assert.Equal(t, "submitting", f.Do("job/get", M{"id": "a"}).State)
	require.NoError(t, os.RemoveAll(job.Directory+"/cancelled"))
	assert.Equal(t, "cancelled", f.Do("job/cancel", M{"id": "a"}).End())
}

func TestAnInterruptedJobIsNotEndedFromAnotherHost(t *testing.T) {
	f := newFakeScheduler(t)
	job := f.interrupt(once)
	f.Close()
	// As if the manager had led elsewhere when the job was sent.
	st.EditRecord(f.Home, "a", `"submitted":`, `"host":"before","submitted":`)
	f.Client = f.Serve()
	assert.Contains(t, f.Fail("notFound", "job/submit", once).Message, "kept as interrupted")
	assert.Contains(t, f.Fail("notFound", "job/cancel", M{"id": "a"}).Message, "job a is on before")
	assert.Equal(t, "submitting", f.Do("job/get", M{"id": "a"}).State)
	assert.NoFileExists(t, job.Directory+"/cancelled")
}

func TestAJobThatCannotBeSentAgainNeverRuns(t *testing.T) {
	f := newFakeScheduler(t)
	f.Define("edited", "extends = 'fake'")
	f.Do("manager/add", M{"name": "p", "definition": "edited", "pollInterval": "50ms", "replace": true})
	job := f.interrupt(once)
	f.Define("edited", "extends = 'fake'\ncommands.submit.env.X = '{{path \"${SLIPWAY_UNSET}\"}}'")
	f.Fail("invalid", "job/submit", once)
	f.start(job, "1")
	assert.Equal(t, "failed", f.Wait("a").State)
	assert.Empty(t, f.Read("runs"))
}

func TestAJobKeepsItsFolderWhenItsManagersDirectoryMoves(t *testing.T) {
	f := newFakeScheduler(t)
	job := f.interrupt(once)
	f.Close()
	f.Write(f.Config+"/managers/p.toml", "definition = 'fake'\npollInterval = '50ms'\ndirectory = '"+f.Path("scratch")+"'")
	f.Client = f.Serve()
	f.submits(`echo "job $id"`)
	f.start(f.Do("job/submit", once), "1")
	assert.FileExists(t, job.Directory+"/journal")
	assert.Equal(t, "failed 3", f.Wait("a").End())
}

func TestTheSenderOfAForgottenJobLeavesItsSuccessorAlone(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write("submit", `if mkdir "$2/first"; then `+f.pauses()+`echo refused >&2; exit 1; fi; `+
		`cd "$2"; : >second; until [ -e on ]; do sleep 0.05; done; echo "2 queued $1" >>queue; echo job 2`)
	t.Cleanup(func() { f.Write("on", "") })
	first := f.Send("job/submit", once)
	f.until("paused")
	other := f.Serve()
	other.Do("job/forget", M{"id": "a", "force": true})
	second := other.Send("job/submit", once)
	f.until("second")
	f.Write("go", "")
	require.NotNil(t, f.Reply(first).Error)
	f.Write("on", "")
	job := st.Result[st.Job](other, second)
	assert.Equal(t, "2", job.NativeID)
	assert.Equal(t, "queued", job.State)
}

func TestAJobIsLookedForWhereItsKilledSenderPutIt(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write("find", "")
	f.submits(f.pauses())
	f.Send("job/submit", once)
	f.until("paused")
	f.Kill()
	folders, _ := filepath.Glob(f.State + "/jobs/a.*/job.sh")
	require.Len(t, folders, 1)
	f.start(st.Job{Directory: filepath.Dir(folders[0])}, "1")
	f.Write(f.Config+"/managers/p.toml", "definition = 'fake'\npollInterval = '50ms'\ndirectory = '"+f.Path("scratch")+"'")
	f.Client = f.Serve()
	f.submits(`echo "job $id"`)
	assert.Equal(t, "1", f.Do("job/submit", once).NativeID)
	assert.Equal(t, "failed 3", f.Wait("a").End())
	assert.Equal(t, "ran\n", f.Read("runs"))
}

func TestAJobThatIsForgottenAsItIsSentAgainGoesOn(t *testing.T) {
	f := newFakeScheduler(t)
	job := f.interrupt(once)
	f.submits(f.pauses() + `echo "job $id"`)
	sent := f.Send("job/submit", once)
	f.until("paused")
	f.Serve().Do("job/forget", M{"id": "a", "force": true})
	f.Write("go", "")
	f.Reply(sent)
	f.start(job, "1")
	assert.Equal(t, "ran\n", f.Read("runs"))
}

func TestAJobRunsWhenItIsSentAgainAfterAWithdrawalThatWasCutShort(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write(f.interrupt(once).Directory+"/cancelled", "")
	f.submits(`echo "job $id"`)
	f.start(f.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", f.Read("runs"))
}

func TestAScriptThatWasCutShortIsWrittenAgain(t *testing.T) {
	f := newFakeScheduler(t)
	require.NoError(t, os.Truncate(f.interrupt(once).Directory+"/job.sh", 100))
	f.submits(`echo "job $id"`)
	f.start(f.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", f.Read("runs"))
}
