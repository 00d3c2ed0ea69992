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

// newCancellingScheduler is a fake whose cancel command runs the file "before", and then marks its job as cancelled.
func newCancellingScheduler(t *testing.T) fakeScheduler {
	f := newFakeScheduler(t)
	f.Write("before", "")
	f.Write("cancel", `cd "$1"; . ./before; echo "$2 cancelled -" >>queue`)
	f.Define("cancels", fmt.Sprintf(`extends = 'fake'
commands.cancel.argv = ['sh', '%[1]s/cancel', '%[1]s', '{{.nativeId}}']`, f.Dir))
	f.Do("manager/add", M{"name": "p", "definition": "cancels", "pollInterval": "50ms", "replace": true})
	return f
}

// pauses is shell code that makes the file "paused", and waits for the file "go".
func (f fakeScheduler) pauses() string {
	f.T.Cleanup(func() { f.Write("go", "") })
	return fmt.Sprintf("cd %s; : >paused; until [ -e go ]; do sleep 0.05; done; ", f.Dir)
}

func (f fakeScheduler) until(file string) {
	st.Until(f.T, file, func() bool { return os.Remove(f.Path(file)) == nil })
}

func TestACancelIsNeverDropped(t *testing.T) {
	t.Run("when its process is killed", func(t *testing.T) {
		f := newCancellingScheduler(t)
		f.Do("job/submit", once)
		f.Write("before", f.pauses()+"exit 1")
		f.Send("job/cancel", M{"id": "a"})
		f.until("paused")
		f.Kill()
		f.Write("before", "")
		assert.Equal(t, "cancelled", f.Serve().Wait("a").End())
	})
	t.Run("when the sender is killed", func(t *testing.T) {
		for _, submit := range []string{`echo "1 queued $1" >>"$2/queue"; `, ""} {
			t.Run(fmt.Sprint("queued ", submit != ""), func(t *testing.T) {
				f := newCancellingScheduler(t)
				f.Write("submit", submit+f.pauses())
				f.Send("job/submit", once)
				f.until("paused")
				other := f.Serve()
				require.Equal(t, "submitting", other.Do("job/cancel", M{"id": "a"}).State)
				f.Kill()
				ended := other.Changed("a", func(job st.Job) bool {
					return !job.Ended.IsZero()
				})
				assert.Equal(t, "cancelled", ended.End())
				assert.Equal(t, submit != "", strings.Contains(f.Read("queue"), "1 cancelled"))
			})
		}
	})
	t.Run("when the scheduler is down as the submission ends", func(t *testing.T) {
		f := newCancellingScheduler(t)
		f.submits(f.pauses() + `echo "job $id"`)
		f.Write("before", `if mkdir first; then echo down >&2; exit 1; fi`)
		f.Send("job/submit", once)
		f.until("paused")
		require.Equal(t, "submitting", f.Do("job/cancel", M{"id": "a"}).State)
		f.Write("go", "")
		assert.Equal(t, "cancelled", f.Wait("a").End())
	})
	t.Run("when another copy has the claim", func(t *testing.T) {
		f := newCancellingScheduler(t)
		job := f.Do("job/submit", once)
		// Copy 9 starts just before the cancel of copy 1.
		f.Write("before", fmt.Sprintf(`[ "$2" = 9 ] || { echo "9 running -" >>queue; echo 9 >%[1]s/started; echo @start n1 >%[1]s/journal; }`, job.Directory))
		f.Do("job/cancel", M{"id": "a"})
		job = f.Wait("a")
		assert.Equal(t, "9", job.NativeID)
		assert.Equal(t, "cancelled", job.End())
	})
}
