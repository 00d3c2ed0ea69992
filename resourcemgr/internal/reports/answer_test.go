package reports

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
	"slipway/resourcemgr/internal/records"
)

func TestWhichReportSpeaksForAJob(t *testing.T) {
	type rows = []definitions.Record
	const folder, noon = "a.aaaaaaaaaa", 1_800_000_000
	tagged := func(state string) definitions.Record {
		return definitions.Record{NativeID: "7", Tag: folder, Submitted: new(noon), State: state}
	}
	bare := func(state string, later int, requeued bool) definitions.Record {
		return definitions.Record{NativeID: "7", Submitted: new(noon + later), Requeued: requeued, State: state}
	}
	for name, c := range map[string]struct {
		status, history rows
		want            string
		reassigned      bool
	}{
		"the present over history": {
			status:  rows{tagged("queued")},
			history: rows{bare("failed", 0, false)},
			want:    "queued",
		},
		"a later job with no tag":    {history: rows{tagged("cancelled"), bare("failed", 10, false)}, want: "cancelled"},
		"its own row with no tag":    {history: rows{tagged("failed"), bare("cancelled", 10, true)}, want: "cancelled"},
		"a job that it did not send": {status: rows{{NativeID: "7", Foreign: true, State: "running"}}, reassigned: true},
		"a task that has its id": {
			status:     rows{{NativeID: "5_1", ArrayID: "5", Task: "1", Alias: "7", Foreign: true}},
			reassigned: true,
		},
		"another cluster's job": {status: rows{{NativeID: "7", Cluster: "far", State: "running"}}},
	} {
		answer, history := NewAnswer(), NewAnswer()
		for _, row := range c.status {
			answer.Add(row)
		}
		for _, row := range c.history {
			history.Add(row)
		}
		answer.AddHistory(history)
		r := &records.Record{Folder: folder, Submitted: time.Unix(noon, 0)}
		r.NativeID = "7"
		about := answer.About(r)
		var state string
		if report, _ := about.Unit(records.NoTask, &r.Unit); report != nil {
			state = report.State
		}
		assert.Equal(t, c.want, state, name)
		assert.Equal(t, c.reassigned, len(about.Reassigned) > 0, name)
	}
}
