//go:build linux

package htcondor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHTCondorHoldsAnAllocation(t *testing.T) {
	t.Parallel()
	u := newUser(t, startPool(t))
	allocation := u.Submit(M{"manager": "pool", "allocation": M{}, "resources": M{"ranks": 2}})
	within := func(code string) M { return launch(code, M{"within": allocation.ID, "resources": M{"ranks": 1}}) }

	lasting := u.Submit(within(idle))
	u.Sees(lasting.ID, "ready")
	assert.Equal(t, "failed 3", u.Wait(u.Submit(within("exit 3")).ID).End())

	u.Do("job/cancel", M{"id": allocation.ID})
	cutOff := u.Wait(lasting.ID)
	assert.Equal(t, "failed allocationEnded", cutOff.State+" "+cutOff.Reason)
	assert.Equal(t, "cancelled", u.Wait(allocation.ID).State)
}
