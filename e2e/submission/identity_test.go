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
