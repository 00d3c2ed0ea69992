//go:build linux

package debug

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugUsesAnAllocationThatItFits(t *testing.T) {
	c := st.Serve(t)
	c.Write("slipway.toml", "[launch.quick]\nprogram = 'true'\n")
	held := c.Submit(M{"allocation": M{}, "resources": M{"ranks": 2, "walltime": "1h"}}).ID
	c.Do("job/wait", M{"id": held, "until": "running"})
	type placement struct{ ID, Reason string }
	run := func(arguments M) (s *debugtest.Session, within string) {
		arguments["launch"], arguments["directory"], arguments["noDebug"] = "quick", c.Dir, true
		s = debugtest.Begin(c.Open(), "launch", "", arguments)
		s.Do("configurationDone", nil)
		assert.Zero(t, s.Ends())
		return s, st.Call[struct{ Within string }](c, "job/get", M{"id": s.Job}).Within
	}

	s, within := run(M{"useAllocation": true})
	assert.Equal(t, held, within)
	assert.Equal(t, placement{ID: held}, st.Event[placement](s.Adapter, "slipway/allocation", nil))

	s, within = run(M{"useAllocation": true, "resources": M{"walltime": "2h"}})
	assert.Empty(t, within)
	assert.Regexp(t, held+": it has only .* left", st.Event[placement](s.Adapter, "slipway/allocation", nil).Reason)

	_, within = run(M{})
	assert.Empty(t, within)
	c.Do("job/cancel", M{"id": held})
	c.Wait(held)
}
