//go:build linux

package debug

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// Hydra lets the other ranks wait for ever for one that dies before MPI_Init.
func TestDebugFailsIfARankDiesBeforeItsRelayConnects(t *testing.T) {
	c := st.Serve(t)
	// Once the file "broken" exists, the node of rank 1 lacks the program.
	const breakRank = `[ "$PMI_RANK" = 1 ] && [ -e broken ] && PATH=/nowhere; exec "$@"`
	launch := debugtest.Launch(t, "mpich", "ranks.c", 2, M{
		"program":    "true",
		"attributes": M{"launcherOptions": []string{"sh", "-c", breakRank, "sh"}},
	})
	s := debugtest.Begin(c.Adapter(), "launch", "", launch)
	c.Write("broken", "")
	const lost = "rank 1 has ended with exit code 127"
	assert.Contains(t, s.Fail("restart", nil), lost)
	s.Close()

	// The other rank runs free, so no relay connects at all.
	a := c.Adapter()
	launch = st.With(launch, M{"program": "sleep", "args": []string{"600"}, "debug": M{"ranks": "1"}})
	assert.Contains(t, a.Fail("launch", launch), lost)
	a.Close()
	debugtest.UntilNoProcessIsLeft(c)
}
