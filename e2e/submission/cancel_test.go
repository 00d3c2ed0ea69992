//go:build unix

package submission

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// newCancellingScheduler is a puppet whose cancel command runs the file "before", and then marks its job as cancelled.
func newCancellingScheduler(t *testing.T) fakeScheduler {
	p := newFakeScheduler(t)
	p.Write("before", "")
	p.Write("cancel", `cd "$1"; . ./before; echo "$2 cancelled -" >>queue`)
	p.Define("cancels", fmt.Sprintf("extends = 'puppet'\ncommands.cancel.argv = ['sh', '%[1]s/cancel', '%[1]s', '{{.nativeId}}']", p.Dir))
	p.Do("manager/add", M{"name": "p", "definition": "cancels", "pollInterval": "50ms", "replace": true})
	return p
}

// pauses is shell code that makes the file "paused", and waits for the file "go".
func (p fakeScheduler) pauses() string {
	p.T.Cleanup(func() { p.Write("go", "") })
	return fmt.Sprintf("cd %s; : >paused; until [ -e go ]; do sleep 0.05; done; ", p.Dir)
}

func (p fakeScheduler) until(file string) {
	st.Until(p.T, file, func() bool { return os.Remove(p.Path(file)) == nil })
}

func TestACancelIsNeverDropped(t *testing.T) {
	t.Run("when its process is killed", func(t *testing.T) {
		p := newCancellingScheduler(t)
		p.Do("job/submit", once)
		p.Write("before", p.pauses()+"exit 1")
		p.Send("job/cancel", M{"id": "a"})
		p.until("paused")
		p.Kill()
		p.Write("before", "")
		assert.Equal(t, "cancelled", p.Serve().Wait("a").End())
	})
	t.Run("when the sender is killed", func(t *testing.T) {
		for _, submit := range []string{`echo "1 queued $1" >>"$2/queue"; `, ""} {
			t.Run(fmt.Sprint("queued ", submit != ""), func(t *testing.T) {
				p := newCancellingScheduler(t)
				p.Write("submit", submit+p.pauses())
				p.Send("job/submit", once)
				p.until("paused")
				other := p.Serve()
				require.Equal(t, "submitting", other.Do("job/cancel", M{"id": "a"}).State)
				p.Kill()
				assert.Equal(t, "cancelled", other.Changed("a", func(job st.Job) bool { return !job.Ended.IsZero() }).End())
				assert.Equal(t, submit != "", strings.Contains(p.Read("queue"), "1 cancelled"))
			})
		}
	})
	t.Run("when the scheduler is down as the submission ends", func(t *testing.T) {
		p := newCancellingScheduler(t)
		p.submits(p.pauses() + `echo "job $id"`)
		p.Write("before", `if mkdir first; then echo down >&2; exit 1; fi`)
		p.Send("job/submit", once)
		p.until("paused")
		require.Equal(t, "submitting", p.Do("job/cancel", M{"id": "a"}).State)
		p.Write("go", "")
		assert.Equal(t, "cancelled", p.Wait("a").End())
	})
	t.Run("when another copy has the claim", func(t *testing.T) {
		p := newCancellingScheduler(t)
		job := p.Do("job/submit", once)
		// Copy 9 starts just before the cancel of copy 1.
		p.Write("before", fmt.Sprintf(`[ "$2" = 9 ] || { echo "9 running -" >>queue; echo 9 >%[1]s/started; echo @start n1 >%[1]s/journal; }`, job.Directory))
		p.Do("job/cancel", M{"id": "a"})
		job = p.Wait("a")
		assert.Equal(t, []string{"9", "cancelled"}, []string{job.NativeID, job.End()})
	})
}

func TestACancelThatFailsIsCalledOff(t *testing.T) {
	p := newCancellingScheduler(t)
	job := p.Do("job/submit", once)
	p.Write("before", `if mkdir first; then echo down >&2; exit 1; fi`)
	p.Fail("unreachable", "job/cancel", M{"id": "a"})
	p.Write("status", `echo >>"$1/asked"; cat "$1/queue"`)
	st.Until(t, "three queries", func() bool { return len(p.Read("asked")) >= 3 })
	p.start(job, "1")
	assert.Equal(t, "failed 3", p.Wait("a").End())
	assert.NotContains(t, p.Read("queue"), "cancelled")
}

func TestACancelThatFailsLeavesThatOfATask(t *testing.T) {
	p := newCancellingScheduler(t)
	p.Define("arrays", "extends = 'cancels'\nscript.task = '\"$TASK\"'\ncommands.cancel.env = {TASK = '{{.task}}', ALL = '{{.array.spans}}'}")
	p.Do("manager/add", M{"name": "p", "definition": "arrays", "pollInterval": "50ms", "replace": true})
	p.Do("job/submit", M{"id": "a", "launch": st.Shell("true", M{"manager": "p", "array": "1-2"})})
	p.Write("before", `mkdir first || { echo down >&2; exit 1; }; exit`)
	p.Do("job/cancel", M{"id": "a", "task": 1})
	p.Fail("unreachable", "job/cancel", M{"id": "a"})
	p.Write("queue", "")
	assert.Equal(t, []string{"cancelled", "lost"}, []string{p.Do("job/wait", M{"id": "a", "task": 1}).State, p.Do("job/wait", M{"id": "a", "task": 2}).State})
}
