package identity

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

type report = definitions.Record

const noon = 1_800_000_000

func at(seconds int) *int { return new(noon + seconds) }

func TestCompare(t *testing.T) {
	const ownTag, otherTag = "/jobs/a.aaaaaaaaaa/scheduler", "/jobs/b.bbbbbbbbbb/scheduler"
	registered := time.Unix(noon, 0)
	marks := Marks{NativeID: "7", Stamp: "ada", Submitted: noon}
	own := Job{Token: "aaaaaaaaaa", Registered: registered, Accepted: registered.Add(time.Hour)}
	unaccepted := Job{Token: own.Token, Registered: registered}
	interactive := Job{Token: own.Token, Interactive: true}
	superseded := Job{Token: own.Token, Superseded: true}
	otherCopy := Job{Token: own.Token, Marks: Marks{NativeID: "8", Stamp: "ada"}}
	adopted := Job{Registered: registered, Marks: marks}
	unmarked := Job{Registered: registered, Name: "wave"}

	for name, c := range map[string]struct {
		job    Job
		report report
		ended  bool
		want   Match
	}{
		"its tag":                            {own, report{Tag: ownTag}, false, Proven},
		"another job's tag":                  {own, report{Tag: otherTag}, false, Other},
		"a tag that names no folder":         {own, report{Tag: "-"}, false, Presumed},
		"not sent by submit":                 {own, report{Foreign: true}, false, Other},
		"interactive, so not sent by submit": {interactive, report{Foreign: true}, false, Presumed},
		"an id that was given out again":     {superseded, report{}, false, Other},
		"the same, but with its tag":         {superseded, report{Tag: ownTag}, false, Proven},
		"the marks of another copy":          {otherCopy, report{Stamp: "bob"}, false, Presumed},
		"an old row":                         {own, report{Submitted: at(-3600)}, true, Other},
		"a live job, by a wrong clock":       {own, report{Submitted: at(-3600)}, false, Presumed},
		"a row from during its build":        {own, report{Submitted: at(3000)}, true, Presumed},
		"a later row":                        {own, report{Submitted: at(7200)}, true, Other},
		"a later row, after a requeue":       {own, report{Submitted: at(7200), Requeued: true}, true, Presumed},
		"a later row, with no time to go by": {unaccepted, report{Submitted: at(7200)}, true, Presumed},
		"adopted": {
			adopted, report{Stamp: "ada", Submitted: at(0), Foreign: true}, false, Proven,
		},
		"adopted from another Slipway": {adopted, report{Tag: otherTag, Submitted: at(0)}, false, Proven},
		"adopted, and another's stamp": {adopted, report{Stamp: "bob", Submitted: at(0)}, false, Other},
		"adopted, and a later job":     {adopted, report{Stamp: "ada", Submitted: at(1)}, false, Other},
		"adopted and requeued": {
			adopted, report{Stamp: "ada", Submitted: at(9000), Requeued: true}, false, Proven,
		},
		"adopted, and an old requeued job": {
			adopted, report{Stamp: "ada", Submitted: at(-1), Requeued: true}, true, Other,
		},
		"adopted without marks": {
			unmarked, report{Name: "renamed", Submitted: at(-9000)}, false, Presumed,
		},
		"the same, by a clock that is behind": {unmarked, report{Name: "wave", Submitted: at(60)}, false, Presumed},
		"the same, and a later name":          {unmarked, report{Name: "heat", Submitted: at(60)}, false, Other},
		"the same, and a much later job":      {unmarked, report{Name: "wave", Submitted: at(9000)}, false, Other},
	} {
		assert.Equal(t, c.want, c.job.Compare("7", &c.report, c.ended), name)
	}
}

func TestLearn(t *testing.T) {
	old, first := &report{Stamp: "bob", Submitted: at(-50)}, &report{Stamp: "ada", Submitted: at(0)}
	requeuedTask := &report{Stamp: "ada", Submitted: at(30), Requeued: true}
	want := Marks{NativeID: "7", Stamp: "ada", Submitted: noon}
	assert.Equal(t, want, Learn("7", []*report{old, first}))
	assert.Equal(t, want, Learn("7", []*report{old, first, requeuedTask}))
	assert.Zero(t, Learn("7", []*report{{Name: "wave"}}))
}
