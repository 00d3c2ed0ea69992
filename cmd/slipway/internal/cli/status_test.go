package cli

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func TestStatusIsReportedOnlyForAJobThatWaits(t *testing.T) {
	job := func(id string, state lifecycle.State) resourcemgr.Job {
		return resourcemgr.Job{ID: id, Status: lifecycle.Status{State: state}}
	}
	for wait, want := range map[time.Duration]string{
		quietStart / 2: "",
		quietStart * 2: "slipway: job a is queued\nslipway: job a is running\n",
	} {
		_, said := capture(t, func() {
			synctest.Test(t, func(*testing.T) {
				status := &statusReporter{latest: map[string]resourcemgr.Job{}}
				status.start(job("a", lifecycle.Queued))
				<-time.After(wait)
				status.update(job("b", lifecycle.Held))
				status.update(job("a", lifecycle.Running))
				<-time.After(time.Minute)
				status.update(job("a", lifecycle.Running))
				status.update(job("a", lifecycle.Completed))
				status.stop()
				status.update(job("a", lifecycle.Queued))
			})
		})
		assert.Equal(t, want, said)
	}
}
