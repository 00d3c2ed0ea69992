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
func (p fakeScheduler) interrupt(request M) st.Job {
	p.Write("find", "")
	p.Write("submit", "echo down >&2; exit 1")
	p.Fail("unreachable", "job/submit", request)
	st.Until(p.T, "the job's folder", func() bool { return p.Do("job/get", M{"id": "a"}).Directory != "" })
	return p.Do("job/get", M{"id": "a"})
}

func TestAJobWhoseFilesCannotBeReadIsNotCalledCancelled(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.interrupt(once)
	require.NoError(t, os.Mkdir(job.Directory+"/paths", 0o700))
	p.start(job, "1")
	p.Fail("unsupported", "job/cancel", M{"id": "a"})
	require.NoError(t, os.Remove(job.Directory+"/paths"))
	assert.Equal(t, "failed 3", p.Changed("a", func(job st.Job) bool { return !job.Ended.IsZero() }).End())
}

func TestAJobThatIsRefusedTheSecondTimeNeverRuns(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.interrupt(once)
	p.Write("submit", "echo too many jobs >&2; exit 1")
	p.Fail("rejected", "job/submit", once)
	p.start(job, "1")
	assert.Equal(t, []string{"failed", ""}, []string{p.Wait("a").State, p.Read("runs")})
}

func TestAJobThatIsRefusedInUnknownWordsNeverRuns(t *testing.T) {
	p := newFakeScheduler(t)
	p.submits("echo the line broke >&2; exit 1")
	p.Fail("rejected", "job/submit", once)
	p.start(p.Wait("a"), "1")
	assert.Empty(t, p.Read("runs"))
}

func TestAJobThatIsRefusedForItsOwnCopyIsFound(t *testing.T) {
	p := newFakeScheduler(t)
	p.interrupt(once)
	p.Write("submit", `echo "echo 1 queued $1" >"$2/find"; echo "1 queued $1" >"$2/queue"; echo too many jobs >&2; exit 1`)
	p.start(p.Do("job/submit", once), "1")
	assert.Equal(t, "failed 3", p.Wait("a").End())
}

func TestAJobThatIsBarredAsItStartsRunsNothing(t *testing.T) {
	p := newFakeScheduler(t)
	// The script asks for its node's name between its claim and its first line in the journal.
	p.Define("late", "extends = 'puppet'\nscript.node = '$(: >\"$slipway_dir/cancelled\"; echo n1)'")
	p.Do("manager/add", M{"name": "p", "definition": "late", "replace": true})
	job := p.Do("job/submit", once)
	p.start(job, "1")
	require.FileExists(t, job.Directory+"/journal")
	assert.Empty(t, p.Read("runs"))
}

func TestAJobThatCannotBeBarredOrLookedForIsNotCalledCancelled(t *testing.T) {
	p := newFakeScheduler(t)
	p.Define("blind", "extends = 'puppet'\nremove = ['commands.find']")
	p.Do("manager/add", M{"name": "p", "definition": "blind", "pollInterval": "50ms", "replace": true})
	job := p.interrupt(once)
	require.NoError(t, os.MkdirAll(job.Directory+"/cancelled/x", 0o700))
	assert.NotNil(t, p.Reply(p.Send("job/cancel", M{"id": "a"})).Error)
	assert.Equal(t, "submitting", p.Do("job/get", M{"id": "a"}).State)
	require.NoError(t, os.RemoveAll(job.Directory+"/cancelled"))
	assert.Equal(t, "cancelled", p.Do("job/cancel", M{"id": "a"}).End())
}

func TestAnInterruptedJobIsNotEndedFromAnotherHost(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.interrupt(once)
	p.Close()
	// As if the manager had led elsewhere when the job was sent.
	st.EditRecord(p.Home, "a", `"submitted":`, `"host":"before","submitted":`)
	p.Client = p.Serve()
	assert.Contains(t, p.Fail("notFound", "job/submit", once).Message, "kept as interrupted")
	assert.Contains(t, p.Fail("notFound", "job/cancel", M{"id": "a"}).Message, "job a is on before")
	assert.Equal(t, "submitting", p.Do("job/get", M{"id": "a"}).State)
	assert.NoFileExists(t, job.Directory+"/cancelled")
}

func TestAJobThatCannotBeSentAgainNeverRuns(t *testing.T) {
	p := newFakeScheduler(t)
	p.Define("edited", "extends = 'puppet'")
	p.Do("manager/add", M{"name": "p", "definition": "edited", "pollInterval": "50ms", "replace": true})
	job := p.interrupt(once)
	p.Define("edited", "extends = 'puppet'\ncommands.submit.env.X = '{{path \"${SLIPWAY_UNSET}\"}}'")
	p.Fail("invalid", "job/submit", once)
	p.start(job, "1")
	assert.Equal(t, []string{"failed", ""}, []string{p.Wait("a").State, p.Read("runs")})
}

func TestAJobKeepsItsFolderWhenItsManagersDirectoryMoves(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.interrupt(once)
	p.Close()
	p.Write(p.Config+"/managers/p.toml", "definition = 'puppet'\npollInterval = '50ms'\ndirectory = '"+p.Path("scratch")+"'")
	p.Client = p.Serve()
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	assert.FileExists(t, job.Directory+"/journal")
	assert.Equal(t, "failed 3", p.Wait("a").End())
}

func TestTheSenderOfAForgottenJobLeavesItsSuccessorAlone(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write("submit", `if mkdir "$2/first"; then `+p.pauses()+`echo refused >&2; exit 1; fi; `+
		`cd "$2"; : >second; until [ -e on ]; do sleep 0.05; done; echo "2 queued $1" >>queue; echo job 2`)
	t.Cleanup(func() { p.Write("on", "") })
	first := p.Send("job/submit", once)
	p.until("paused")
	other := p.Serve()
	other.Do("job/forget", M{"id": "a", "force": true})
	second := other.Send("job/submit", once)
	p.until("second")
	p.Write("go", "")
	require.NotNil(t, p.Reply(first).Error)
	p.Write("on", "")
	job := st.Result[st.Job](other, second)
	assert.Equal(t, []string{"2", "queued"}, []string{job.NativeID, job.State})
}

func TestAJobIsLookedForWhereItsKilledSenderPutIt(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write("find", "")
	p.submits(p.pauses())
	p.Send("job/submit", once)
	p.until("paused")
	p.Kill()
	folders, _ := filepath.Glob(p.State + "/jobs/a.*/job.sh")
	require.Len(t, folders, 1)
	p.start(st.Job{Directory: filepath.Dir(folders[0])}, "1")
	p.Write(p.Config+"/managers/p.toml", "definition = 'puppet'\npollInterval = '50ms'\ndirectory = '"+p.Path("scratch")+"'")
	p.Client = p.Serve()
	p.submits(`echo "job $id"`)
	assert.Equal(t, "1", p.Do("job/submit", once).NativeID)
	assert.Equal(t, []string{"failed 3", "ran\n"}, []string{p.Wait("a").End(), p.Read("runs")})
}

func TestAJobThatIsForgottenAsItIsSentAgainGoesOn(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.interrupt(once)
	p.submits(p.pauses() + `echo "job $id"`)
	sent := p.Send("job/submit", once)
	p.until("paused")
	p.Serve().Do("job/forget", M{"id": "a", "force": true})
	p.Write("go", "")
	p.Reply(sent)
	p.start(job, "1")
	assert.Equal(t, "ran\n", p.Read("runs"))
}

func TestAJobRunsWhenItIsSentAgainAfterAWithdrawalThatWasCutShort(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write(p.interrupt(once).Directory+"/cancelled", "")
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", p.Read("runs"))
}

func TestAScriptThatWasCutShortIsWrittenAgain(t *testing.T) {
	p := newFakeScheduler(t)
	require.NoError(t, os.Truncate(p.interrupt(once).Directory+"/job.sh", 100))
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", p.Read("runs"))
}
