//go:build unix

package submission

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// The definition is one that a user wrote, whose status says nothing but the id and the state.
func TestASchedulerWithoutTagsUsesAnIDAgain(t *testing.T) {
	p := newCancellingScheduler(t)
	p.Write("submit", `id=$(($(wc -l <"$2/queue") + 1)); echo "$id queued -" >>"$2/queue"; echo "job $id"`)
	launch := st.Shell("true", M{"manager": "p"})
	earlier, neverRan := p.Submit(launch), p.Submit(launch)
	p.Close()
	p.Write("queue", "")
	p.Define("puppet", strings.Replace(p.Read("../config/slipway/definitions/puppet.toml"), "100ms", "1h", 1))
	p.Client = p.Serve()
	later := p.Submit(launch)
	require.Equal(t, earlier.NativeID, later.NativeID)

	p.Do("job/cancel", M{"id": earlier.ID})
	assert.Equal(t, "cancelled", p.Wait(earlier.ID).End())
	assert.Equal(t, "1 queued -\n", p.Read("queue"))

	p.Close()
	p.Write("queue", "1 queued -\n2 completed -\n")
	p.Define("puppet", strings.Replace(p.Read("../config/slipway/definitions/puppet.toml"), `"1h"`, `"100ms"`, 1))
	p.Client = p.Serve()
	assert.Equal(t, "lost", p.Wait(neverRan.ID).State)
	assert.Equal(t, "queued", p.Do("job/get", M{"id": later.ID}).State)
}

func TestNoCommandIsSentWhileItsJobCannotBeIdentified(t *testing.T) {
	p := newCancellingScheduler(t)
	p.Do("job/submit", once)
	p.Write("status", "echo down >&2; exit 1")
	assert.Contains(t, p.Fail("unreachable", "job/cancel", M{"id": "a"}).Message, "the cancel is on record")
	p.Close()
	assert.NotContains(t, p.Read("queue"), "cancelled")

	p.Write("status", `cat "$1/queue"`)
	p.Client = p.Serve()
	assert.Equal(t, "cancelled", p.Wait("a").End())
	assert.Contains(t, p.Read("queue"), "1 cancelled")
}

// A scheduler that answers from a cache may not list the job yet.
func TestAJobThatIsNotListedIsCancelled(t *testing.T) {
	p := newCancellingScheduler(t)
	p.Do("job/submit", once)
	p.Close()
	p.Define("cancels", p.Read("../config/slipway/definitions/cancels.toml")+"\ngrace = '1h'")
	p.Write("status", "")
	p.Client = p.Serve()
	p.Do("job/cancel", M{"id": "a"})
	assert.Contains(t, p.Read("queue"), "1 cancelled")
}
