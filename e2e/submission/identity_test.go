//go:build unix

package submission

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// The definition is one that a user wrote, whose status says nothing but the id and the state.
func TestASchedulerWithoutTagsUsesAnIDAgain(t *testing.T) {
	f := newCancellingScheduler(t)
	f.Write("submit", `id=$(($(wc -l <"$2/queue") + 1)); echo "$id queued -" >>"$2/queue"; echo "job $id"`)
	launch := st.Shell("true", M{"manager": "p"})
	earlier, neverRan := f.Submit(launch), f.Submit(launch)
	f.Close()
	f.Write("queue", "")
	f.Define("fake", strings.Replace(f.Read("../config/slipway/definitions/fake.toml"), "100ms", "1h", 1))
	f.Client = f.Serve()
	later := f.Submit(launch)
	require.Equal(t, earlier.NativeID, later.NativeID)

	f.Do("job/cancel", M{"id": earlier.ID})
	assert.Equal(t, "cancelled", f.Wait(earlier.ID).End())
	assert.Equal(t, "1 queued -\n", f.Read("queue"))

	f.Close()
	f.Write("queue", "1 queued -\n2 completed -\n")
	f.Define("fake", strings.Replace(f.Read("../config/slipway/definitions/fake.toml"), `"1h"`, `"100ms"`, 1))
	f.Client = f.Serve()
	assert.Equal(t, "lost", f.Wait(neverRan.ID).State)
	assert.Equal(t, "queued", f.Do("job/get", M{"id": later.ID}).State)
}

func TestNoCommandIsSentWhileItsJobCannotBeIdentified(t *testing.T) {
	f := newCancellingScheduler(t)
	f.Do("job/submit", once)
	f.Write("status", "echo down >&2; exit 1")
	assert.Contains(t, f.Fail("unreachable", "job/cancel", M{"id": "a"}).Message, "the cancel is on record")
	f.Close()
	assert.NotContains(t, f.Read("queue"), "cancelled")

	f.Write("status", `cat "$1/queue"`)
	f.Client = f.Serve()
	assert.Equal(t, "cancelled", f.Wait("a").End())
	assert.Contains(t, f.Read("queue"), "1 cancelled")
}

// A scheduler that answers from a cache may not list the job yet.
func TestAJobThatIsNotListedIsCancelled(t *testing.T) {
	f := newCancellingScheduler(t)
	f.Do("job/submit", once)
	f.Close()
	f.Define("cancels", f.Read("../config/slipway/definitions/cancels.toml")+"\ngrace = '1h'")
	f.Write("status", "")
	f.Client = f.Serve()
	f.Do("job/cancel", M{"id": "a"})
	assert.Contains(t, f.Read("queue"), "1 cancelled")
}

// Otherwise a user who runs one short command after another would keep the job from ever being lost.
func TestAnExitDuringTheHistoryQueryKeepsTheGracePeriodRunning(t *testing.T) {
	f := newFakeScheduler(t)
	f.Write("history", "")
	f.Define("remembers", fmt.Sprintf(`extends = 'fake'
grace = '1h'
commands.history = { argv = ['sh', '%s'], parser = 'queue' }`, f.Path("history")))
	f.Do("manager/add", M{"name": "p", "definition": "remembers", "pollInterval": "50ms", "replace": true})
	f.Do("job/submit", once)
	f.Write("queue", "")
	isMissing := func() bool {
		files, err := filepath.Glob(f.Path("../state/slipway/live/*.a"))
		require.NoError(t, err)
		require.Len(t, files, 1)
		states, err := os.ReadFile(files[0])
		require.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(string(states)), "\n")
		return strings.Contains(lines[len(lines)-1], `"missing"`)
	}
	st.Until(t, "the job to be missed", isMissing)

	f.Write("history", f.pauses())
	f.until("paused")
	f.Close()
	assert.True(t, isMissing())
}
