package records

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr/lifecycle"
)

func TestOnlyACleanCheckOfACompletedJobExitsWithZero(t *testing.T) {
	r := &Record{Traits: Traits{Checker: "asan"}, Messages: []Message{{Message: "unused variable"}}}
	r.State = lifecycle.Completed
	assert.Nil(t, r.Job().Check, "a job that only builds")

	r.Started = Now()
	assert.Equal(t, &Check{Tool: "asan", State: CheckPending}, r.Job().Check)
	assert.Equal(t, 125, *r.Job().ExitStatus)

	for state, status := range map[CheckState]int{CheckClean: 0, CheckErrors: 1, CheckIncomplete: 125} {
		r.Checked = &Checked{Check: Check{State: state}, Messages: []Message{{Ranks: "0"}}, JobState: r.State}
		assert.Equal(t, status, *r.Job().ExitStatus, state)
		assert.Len(t, r.Job().Messages, 2)
	}

	r.Checked.JobState = lifecycle.Lost
	assert.Equal(t, CheckPending, r.Job().Check.State, "what was read while the job was lost")
}
