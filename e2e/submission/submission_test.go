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
	f := fakeScheduler{st.Serve(t)}
	f.Define("fake", fmt.Sprintf(`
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
`, f.Dir))
	f.Write("queue", "")
	f.Write("status", `cat "$1/queue"`)
	f.Write("find", `cat "$1/queue"`)
	f.submits(`echo "job $id"`)
	f.Do("manager/add", M{"name": "p", "definition": "fake", "pollInterval": "50ms"})
	return f
}

// submits makes the submit command queue its job under the next id, and then run code.
func (f fakeScheduler) submits(code string) {
	f.Write("submit", `id=$(($(wc -l <"$2/queue") + 1)); echo "$id queued $1" >>"$2/queue"; `+code)
}

func (f fakeScheduler) start(job st.Job, nativeID string) {
	cmd := exec.Command("sh", job.Directory+"/job.sh")
	cmd.Env = append(os.Environ(), "ID="+nativeID)
	_ = cmd.Run()
}

var once = M{"id": "a", "launch": st.Shell("echo ran >>runs; exit 3", M{"manager": "p"})}

func TestASecondCopyDoesNothing(t *testing.T) {
	f := newFakeScheduler(t)
	// The first copy is not yet visible when Slipway looks for it.
	f.Write("find", "")
	f.submits(`[ "$id" = 2 ] && echo "job $id" || { echo cut off >&2; exit 1; }`)
	job := f.Do("job/submit", once)
	require.Equal(t, "2", job.NativeID)
	f.start(job, "1")
	f.start(job, "2")
	job = f.Wait("a")
	require.Equal(t, "1", job.NativeID)
	require.Equal(t, "failed 3", job.End())
	require.Equal(t, "ran\n", f.Read("runs"))
}

func TestAJobThatCouldNotBeSentWaitsToBeSentAgain(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write("submit", "echo the server is down >&2; exit 1")
	failure := f.Fail("unreachable", "job/submit", once)
	require.Contains(t, failure.Message, "the server is down")
	require.Equal(t, "submitting interrupted", f.Wait(failure.Data.Job).End())
	f.submits(`echo "job $id"`)
	f.start(f.Do("job/submit", once), "1")
	require.Equal(t, "failed 3", f.Wait("a").End())
}

func TestCancellingAnInterruptedJobBarsItsHiddenCopy(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write("find", "echo down >&2; exit 1")
	f.submits("echo cut off >&2; exit 1")
	f.Fail("unreachable", "job/submit", once)
	require.Equal(t, 1, strings.Count(f.Read("queue"), "\n"), "it is not sent again while the scheduler cannot be asked")
	job := f.Do("job/cancel", M{"id": "a"})
	require.Equal(t, "cancelled", job.End())
	f.start(job, "1")
	require.Empty(t, f.Read("runs"))
}
