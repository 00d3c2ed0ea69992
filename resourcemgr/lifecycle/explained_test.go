package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
	"slipway/resourcemgr/jobscript"
)

func TestTheSchedulersOutputExplainsAFinalReport(t *testing.T) {
	stopped := &jobscript.End{ExitCode: 3, Saw: []string{"TERM"}}
	crashed := &jobscript.End{Signal: "TERM"}
	silent, overMemory := &definitions.Record{}, &definitions.Record{State: "failed", Reason: "outOfMemory"}
	failed, cancelled := definitions.Record{State: "failed"}, definitions.Record{State: "cancelled"}
	for name, test := range map[string]struct {
		report    definitions.Record
		log       *definitions.Record
		end       *jobscript.End
		signalled bool
		state     State
		reason    string
	}{
		"a kill that looks like a cancel":  {report: cancelled, log: overMemory, state: Failed, reason: "outOfMemory"},
		"a cancel that looks like an exit": {report: failed, log: silent, end: stopped, state: Cancelled},
		"the user's own TERM":              {report: failed, log: silent, end: stopped, signalled: true, state: Failed},
		"a program that dies alone":        {report: failed, log: silent, end: crashed, state: Failed},
		"no output to read":                {report: failed, end: stopped, state: Failed},
		"a report that has the cause": {
			report: definitions.Record{State: "failed", Reason: Timeout},
			log:    silent,
			end:    stopped,
			state:  Failed,
			reason: Timeout,
		},
	} {
		unit := Unit{Status: Status{State: Running}, Attempts: 1, Pending: test.end, Signalled: test.signalled}
		now := time.Now()
		unit = Advance(unit, Evidence{Now: now, Asked: now, Report: &test.report, Log: test.log, StoppedIsCancelled: true})
		assert.Equal(t, test.state, unit.State, name)
		assert.Equal(t, test.reason, unit.Reason, name)
	}
}
