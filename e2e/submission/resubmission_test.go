//go:build unix

package submission

import (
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
