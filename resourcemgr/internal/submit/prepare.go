package submit

import (
	"context"
	"encoding/json"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Preparation is what came of a sync and a build.
type Preparation struct {
	Warnings []string
	Messages []records.Message
	// Findings is kept with the job, for Site and JobDetails.
	Findings json.RawMessage
	// ExitCode is the build's. Only is whether the job ends with the build.
	ExitCode int
	Only     bool
	// Leave ends the job's turn in its folder, and may be nil. It is called once the outcome
	// is on record, so that the next job to be prepared there knows that this one is waiting.
	Leave func()
}

// prepare runs the job's sync and build, unless they are done. over is whether the job has ended with them.
func (s *sender) prepare() (over bool, err error) {
	if s.submission.Prepare == nil {
		return false, nil
	}
	r, err := s.parts.Records.Latest(s.job)
	if err != nil || r.Prepared {
		return false, err
	}
	ctx, stop := s.untilCancelled()
	defer stop()
	result, err := s.submission.Prepare(ctx, s.parts.JobHosts.On(s.monitor, r))
	if result.Leave != nil {
		defer result.Leave()
	}
	if current, _ := s.parts.Records.Latest(r); current != nil && current.Cancelling {
		return true, s.monitor.EndUnsent(r, lifecycle.Cancelled, "")
	}
	if err != nil {
		if ctx.Err() == nil && !s.monitor.Lost() && !fault.Is(err, fault.Unreachable) {
			// If this fails, the job is left as interrupted.
			_, _ = s.monitor.Update(r, func(r *records.Record) { failAtStep(r, err) })
		}
		return false, err
	}
	_, err = s.monitor.Update(r, result.record)
	return result.endsJob(), err
}

func (p *Preparation) endsJob() bool { return p.Only || p.ExitCode != 0 }

// record saves the preparation in its job's record.
func (p *Preparation) record(r *records.Record) {
	r.Prepared = true
	r.Notices, r.Messages, r.Findings = p.Warnings, p.Messages, p.Findings
	r.EachUnsent(func(u *lifecycle.Unit) {
		switch {
		case p.ExitCode != 0:
			u.Enter(lifecycle.Failed, lifecycle.Build, time.Now().UTC())
			u.ExitCode = new(p.ExitCode)
		case p.Only:
			u.Enter(lifecycle.Completed, "", time.Now().UTC())
			u.ExitCode = new(0)
		default:
			u.Reason = ""
		}
	})
	if p.endsJob() {
		r.Owner = ""
	}
}

// failAtStep ends a job with the step that it was at as the reason, if one had begun.
func failAtStep(r *records.Record, cause error) {
	var step string
	r.Each(records.NoTask, func(u *lifecycle.Unit) { step = u.Reason })
	if step == lifecycle.Sync || step == lifecycle.Build {
		r.Messages = []records.Message{{Severity: "error", Message: cause.Error()}}
		r.EndUnsent(lifecycle.Failed, step)
	}
}

// untilCancelled returns a context that ends when any process cancels or forgets the job, or Slipway closes.
func (s *sender) untilCancelled() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(s.draining)
	changed, unwatch := s.parts.Records.Watch(s.job.ID)
	go func() {
		defer unwatch()
		defer cancel()
		for {
			if r, err := s.parts.Records.Latest(s.job); err != nil || r.Cancelling {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
		}
	}()
	return ctx, cancel
}
