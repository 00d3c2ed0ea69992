//go:build unix

package submission

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// fakeScheduler is a scheduler whose every answer the test writes, for the faults that a
// real one cannot be made to have on demand. Its jobs are lines of the file queue.
type fakeScheduler struct{ *st.Client }

func newFakeScheduler(t *testing.T) fakeScheduler {
	p := fakeScheduler{st.Serve(t)}
	p.Define("puppet", fmt.Sprintf(`
kind = "scheduler"
grace = "100ms"
script.nativeId = '"$ID"'
commands.submit = { argv = ["sh", "%[1]s/submit", "{{.folder}}", "%[1]s"], parser = "id" }
commands.status = { argv = ["sh", "%[1]s/status", "%[1]s", "{{.nativeIds}}"], parser = "queue" }
commands.find = { argv = ["sh", "%[1]s/find", "%[1]s"], parser = "queue" }
commands.cancel = { argv = ["true"] }
parsers.id = { format = "regex", pattern = 'job (?P<nativeId>\w+)' }
parsers.queue = { format = "rows", columns = ["nativeId", "state", "tag"] }
failures.down = { match = "down", means = "unreachable" }
failures.cut = { match = "cut off", means = "uncertain" }
`, p.Dir))
	p.Write("queue", "")
	p.Write("status", `cat "$1/queue"`)
	p.Write("find", `cat "$1/queue"`)
	p.submits(`echo "job $id"`)
	p.Do("manager/add", M{"name": "p", "definition": "puppet", "pollInterval": "50ms"})
	return p
}

// submits makes the submit command queue its job under the next id, and then run code.
func (p fakeScheduler) submits(code string) {
	p.Write("submit", `id=$(($(wc -l <"$2/queue") + 1)); echo "$id queued $1" >>"$2/queue"; `+code)
}

func (p fakeScheduler) start(job st.Job, nativeID string) {
	cmd := exec.Command("sh", job.Directory+"/job.sh")
	cmd.Env = append(os.Environ(), "ID="+nativeID)
	_ = cmd.Run()
}

var once = M{"id": "a", "launch": st.Shell("echo ran >>runs; exit 3", M{"manager": "p"})}

func TestASubmissionOfUnknownOutcomeIsLookedFor(t *testing.T) {
	p := newFakeScheduler(t)
	p.submits("echo cut off >&2; exit 1")
	job := p.Do("job/submit", once)
	require.Equal(t, []string{"1", "queued"}, []string{job.NativeID, job.State})
	require.Equal(t, 1, strings.Count(p.Read("queue"), "\n"))
}

func TestASecondCopyDoesNothing(t *testing.T) {
	p := newFakeScheduler(t)
	// The first copy is not yet visible when Slipway looks for it.
	p.Write("find", "")
	p.submits(`[ "$id" = 2 ] && echo "job $id" || { echo cut off >&2; exit 1; }`)
	job := p.Do("job/submit", once)
	require.Equal(t, "2", job.NativeID)
	p.start(job, "1")
	p.start(job, "2")
	job = p.Wait("a")
	require.Equal(t, []string{"1", "failed 3", "ran\n"}, []string{job.NativeID, job.End(), p.Read("runs")})
}

func TestAJobThatCouldNotBeSentWaitsToBeSentAgain(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write("submit", "echo the server is down >&2; exit 1")
	failure := p.Fail("unreachable", "job/submit", once)
	require.Contains(t, failure.Message, "the server is down")
	require.Equal(t, "submitting interrupted", p.Wait(failure.Data.Job).End())
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	require.Equal(t, "failed 3", p.Wait("a").End())
}

func TestCancellingAnInterruptedJobBarsItsHiddenCopy(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write("find", "echo down >&2; exit 1")
	p.submits("echo cut off >&2; exit 1")
	p.Fail("unreachable", "job/submit", once)
	require.Equal(t, 1, strings.Count(p.Read("queue"), "\n"), "it is not sent again while the scheduler cannot be asked")
	job := p.Do("job/cancel", M{"id": "a"})
	require.Equal(t, "cancelled", job.End())
	p.start(job, "1")
	require.Empty(t, p.Read("runs"))
}

func TestOnlyAClearAnswerMakesAJobLost(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.Do("job/submit", once)
	for _, answer := range []string{"exit 1", "echo a new kind of error >&2", "echo maintenance", "kill -9 $$"} {
		p.Write("status", `echo >>"$1/asked"; `+answer)
		p.Write("asked", "")
		st.Until(t, "five queries", func() bool { return len(p.Read("asked")) >= 5 })
		job = p.Do("job/get", M{"id": "a"})
		require.Equal(t, []any{"queued", true}, []any{job.State, job.Stale}, answer)
	}
	// After a restart of the scheduler, the id belongs to another job.
	p.Write("status", "echo 1 completed other.abcdefghij")
	require.Equal(t, "lost", p.Wait("a").State)
	p.start(job, "1")
	require.Equal(t, "failed 3", p.Changed("a", func(job st.Job) bool { return job.State == "failed" }).End())
}

func TestLongListsOfIDsAreSplit(t *testing.T) {
	p := newFakeScheduler(t)
	p.Write("submit", `echo "job $$$(printf '%040000d' 0)"`)
	p.Write("status", `folder=$1; shift; echo $# >>"$folder/sizes"; for id; do echo "$id held -"; done`)
	for range 5 {
		p.Submit(st.Shell("true", M{"manager": "p"}))
	}
	for _, job := range st.Call[struct{ Jobs []st.Job }](p.Client, "job/list", nil).Jobs {
		require.Equal(t, "held", p.Do("job/wait", M{"id": job.ID, "until": "held"}).State)
	}
	st.Until(t, "a query of all five", func() bool { return strings.Contains(p.Read("sizes"), "2\n2\n1\n") })
	require.Regexp(t, `^([12]\n)+$`, p.Read("sizes"))
}

func TestAFolderStaysUntilTheSchedulerIsDoneWithIt(t *testing.T) {
	p := newFakeScheduler(t)
	job := p.Submit(st.Shell("true", M{"manager": "p"}))
	p.start(job, "1")
	require.Equal(t, "completed 0", p.Wait(job.ID).End())
	// The third answer from here on is the first without the job.
	p.Write("status", `cd "$1"; [ -d `+job.Directory+` ] || : >early; echo >>asked; [ "$(wc -l <asked)" -ge 3 ] || echo 1 running -`)
	p.Do("job/forget", M{"id": job.ID})
	require.GreaterOrEqual(t, len(p.Read("asked")), 3)
	require.NoFileExists(t, p.Path("early"))
	require.NoDirExists(t, job.Directory)
}
