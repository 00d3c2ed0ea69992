package check

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// waitReportInterval is longer than a scheduler with free nodes takes to start a job.
const waitReportInterval = 10 * time.Second

// whyQueued says that a job is waiting for the scheduler, and why. It is empty for any other job,
// including one that a check has held or put behind another.
func whyQueued(job resourcemgr.Job) string {
	if job.State != lifecycle.Queued || job.Reason == lifecycle.Dependency {
		return ""
	}
	return fmt.Sprintf("job %s is still queued (%s)", job.NativeID, cmp.Or(job.Reason, "the scheduler gives no reason"))
}

// reportWait tells the user that a job is queued, and again whenever the reason changes, until the trial ends.
func (t *trial) reportWait(id string) {
	var reported string
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-time.After(waitReportInterval):
		}
		job, err := t.parts.Jobs.Get(t.ctx, id, whole)
		if err != nil || job.State.Final() {
			return
		}
		news := whyQueued(job)
		if news != "" && news != reported {
			t.progress(news)
			reported = news
		}
	}
}

// stillQueued is whyQueued for the first job that the scheduler has not started when the trial's time is up.
func (t *trial) stillQueued() string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), 30*time.Second)
	defer cancel()
	for _, id := range t.ids {
		// If the scheduler cannot be asked now, its last answer will do.
		_ = t.parts.Jobs.Confirm(ctx, id)
		job, err := t.parts.Jobs.Get(ctx, id, whole)
		if err != nil {
			continue
		}
		if waiting := whyQueued(job); waiting != "" {
			return waiting
		}
	}
	return ""
}
