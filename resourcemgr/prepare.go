package resourcemgr

import (
	"context"
	"encoding/json"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// Message is something that a compiler said about a file.
type Message struct {
	File     string `json:"file" jsonschema:"Empty if the tool named no file, as linkers often do."`
	Line     int    `json:"line,omitempty" jsonschema:"Counted from 1."`
	Column   int    `json:"column,omitempty" jsonschema:"Counted from 1."`
	Severity string `json:"severity,omitempty" jsonschema:"error, warning or note."`
	Message  string `json:"message" jsonschema:"The tool's own words."`
}

// Preparation is what came of a sync and a build.
type Preparation struct {
	Warnings []string
	Messages []Message
	// Findings is kept with the job, for Site and JobDetails.
	Findings json.RawMessage
	// ExitCode is the build's. Only is whether the job ends with the build.
	ExitCode int
	Only     bool
	// Leave ends the job's turn in its folder, and may be nil. It is called once the outcome
	// is on record, so that the next job to be prepared there knows that this one is waiting.
	Leave func()
}

// prepare runs a job's sync and build, unless they are done. over is whether the job ended with them.
func (c *session) prepare(job *record, work func(context.Context, *JobHost) (Preparation, error)) (over bool, err error) {
	if work == nil {
		return false, nil
	}
	s := c.service
	r, err := s.jobs.latest(job)
	if err != nil || r.Prepared {
		return false, err
	}
	ctx, stop := s.untilCancelled(job)
	defer stop()
	result, err := work(ctx, c.jobHost(r))
	if result.Leave != nil {
		defer result.Leave()
	}
	if current, _ := s.jobs.latest(job); current != nil && current.Cancelling {
		return true, c.endUnsent(job, lifecycle.Cancelled, "")
	}
	if err != nil {
		if ctx.Err() == nil && !c.lost() && !fault.Is(err, fault.Unreachable) {
			c.failPreparation(job, err)
		}
		return false, err
	}
	over = result.Only || result.ExitCode != 0
	_, err = c.update(job, func(r *record) {
		r.Prepared, r.Notices, r.Messages, r.Findings = true, result.Warnings, result.Messages, result.Findings
		r.each(NoTask, func(u *lifecycle.Unit) {
			switch {
			case u.State != lifecycle.Submitting:
			case result.ExitCode != 0:
				u.Enter(lifecycle.Failed, lifecycle.Build, time.Now().UTC())
				u.ExitCode = &result.ExitCode
			case result.Only:
				u.Enter(lifecycle.Completed, "", time.Now().UTC())
				u.ExitCode = &result.ExitCode
			default:
				u.Reason = ""
			}
		})
		if over {
			r.Owner = ""
		}
	})
	return over, err
}

// failPreparation ends a job with the step that it was at as the reason, if one had begun.
func (c *session) failPreparation(job *record, cause error) {
	// If this fails, the job is left as interrupted.
	_, _ = c.update(job, func(r *record) {
		var step string
		r.each(NoTask, func(u *lifecycle.Unit) { step = u.Reason })
		if step == lifecycle.Sync || step == lifecycle.Build {
			r.Messages = []Message{{Severity: "error", Message: cause.Error()}}
			r.endUnsent(lifecycle.Failed, step)
		}
	})
}

// untilCancelled returns a context that ends when any process cancels or forgets a job, or Slipway closes.
func (s *Service) untilCancelled(job *record) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(s.closing)
	changed, unwatch := s.jobs.watch(job.ID)
	go func() {
		defer unwatch()
		defer cancel()
		for r, err := s.jobs.latest(job); err == nil && !r.Cancelling; r, err = s.jobs.latest(job) {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
		}
	}()
	return ctx, cancel
}
