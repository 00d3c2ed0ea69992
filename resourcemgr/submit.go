package resourcemgr

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// Submission is a job to submit.
type Submission struct {
	// ID is made up if it is empty.
	ID, Manager, Host string
	Launch            json.RawMessage
	// Origin is the folder that the launch's relative paths start at.
	Origin string
	After  []Dependency
	// Draft is the job as far as it can be rendered without the host, and Render
	// finishes it once the manager runs and the jobs that it waits for have ids.
	Draft  *Rendered
	Render func(context.Context, Site) (*Rendered, error)
	// Prepare is the sync and build that come first, or nil.
	Prepare func(context.Context, *JobHost) (Preparation, error)
}

// Ticket is a job that is on record, and may still have to be sent.
type Ticket struct {
	service    *Service
	submission Submission
	// outcome is nil if another request or process sends the job.
	outcome chan error
}

// CheckID reports whether a client may choose id.
func CheckID(id string) (problems fault.Problems) {
	if id != "" && !validID.MatchString(id) {
		problems.Add("id", nameRule)
	}
	return problems
}

// Repeat returns a ticket for a job that was already sent with this id and launch, or nil.
func (s *Service) Repeat(id string, launch json.RawMessage, origin string) (*Ticket, error) {
	r, err := s.jobs.read(id)
	if err != nil {
		return nil, nil //nolint:nilerr // Register reports a damaged record.
	}
	if err := sameLaunch(r, launch); err != nil || r.State == lifecycle.Submitting {
		return nil, err
	}
	return &Ticket{service: s, submission: Submission{ID: id, Origin: origin}}, nil
}

func sameLaunch(r *record, launch json.RawMessage) error {
	if !bytes.Equal(r.Launch, launch) {
		return fault.New(fault.Conflict, "job %s exists with another launch; choose another id, or forget that job first", r.ID)
	}
	return nil
}

// Register puts a job on record and starts to send it. Nothing that becomes of
// the request stops that.
func (s *Service) Register(submission Submission) (*Ticket, error) {
	s.follow()
	owner, err := s.store.Owner()
	if err != nil {
		return nil, err
	}
	submission.ID = cmp.Or(submission.ID, store.Token()[:8])
	r := &record{
		ID: submission.ID, Manager: submission.Manager, Host: submission.Host, Submitted: time.Now().UTC().Truncate(time.Microsecond),
		After: submission.After, Folder: submission.ID + "." + store.Token(), Owner: owner,
		Origin: submission.Origin, Launch: submission.Launch, traits: submission.Draft.traits(),
	}
	r.State = lifecycle.Submitting
	r.setTasks(submission.Draft.Tasks)
	existing, err := s.jobs.create(r)
	if err == nil && existing != nil {
		err = sameLaunch(existing, submission.Launch)
	}
	if err != nil {
		return nil, err
	}
	ticket := &Ticket{service: s, submission: submission}
	if existing == nil {
		ticket.start(r, false)
		return ticket, nil
	}
	return ticket, ticket.takeOver()
}

// takeOver sends a job whose sender has died or given up.
func (t *Ticket) takeOver() error {
	s, taken, again := t.service, false, false
	owner, err := s.store.Owner()
	if err != nil {
		return err
	}
	r, err := s.jobs.peek(t.submission.ID)
	if err != nil {
		return err
	}
	r, err = s.jobs.update(r, func(r *record) {
		if taken = s.interrupted(r); taken {
			r.Owner, again, r.Unsent = owner, !r.Unsent, false
		}
	})
	if err == nil && taken {
		t.start(r, again)
	}
	return err
}

func (t *Ticket) start(r *record, again bool) {
	s := t.service
	t.outcome = make(chan error, 1)
	s.sending.Go(func() {
		var final bool
		var err error
		defer func() {
			if failure := recover(); failure != nil {
				slog.Error("a submission panicked", "job", r.ID, "stack", string(debug.Stack()))
				err = fault.New(fault.Internal, "Slipway failed while it sent the job; its standard error has the details")
			}
			t.outcome <- s.settle(r, final, err)
			nudge(s.sent)
		}()
		final, err = s.send(s.ctx, r, again, &t.submission)
	})
}

// ID is the job's.
func (t *Ticket) ID() string { return t.submission.ID }

// Accepted waits until the scheduler has the job, or it is final.
func (t *Ticket) Accepted(ctx context.Context) (Job, error) {
	job, err := t.await(ctx)
	if err != nil || t.outcome != nil {
		return job, err
	}
	if r, _ := t.service.jobs.peek(job.ID); r != nil && r.Origin != t.submission.Origin {
		job.Warnings = append(slices.Clip(job.Warnings), fmt.Sprintf("job %s was already submitted, from %s, and is not run again here", r.ID, r.Origin))
	}
	return job, err
}

func (t *Ticket) await(ctx context.Context) (Job, error) {
	s, id := t.service, t.submission.ID
	for t.outcome == nil {
		job, err := s.Wait(ctx, id, NoTask, lifecycle.Queued)
		if err != nil || job.State != lifecycle.Submitting {
			return job, err
		}
		if err := t.takeOver(); err != nil {
			return job, err
		}
	}
	select {
	case <-ctx.Done():
		failure := fault.Of(ctx.Err())
		failure.Job = id
		return Job{}, failure
	case err := <-t.outcome:
		if err != nil {
			return Job{}, err
		}
	}
	r, err := s.jobs.peek(id)
	if err != nil {
		return Job{}, err
	}
	return s.view(r), nil
}

func isRefusal(err error) bool {
	return slices.Contains([]fault.Kind{fault.Rejected, fault.Invalid, fault.Unsupported, fault.NotFound}, fault.Of(err).Kind)
}

// settle records why sending failed. Unless that is final, the job is left to be sent again.
func (s *Service) settle(job *record, final bool, err error) error {
	if err == nil {
		return nil
	}
	id, failure := job.ID, fault.Of(err)
	r, unread := s.jobs.update(job, func(r *record) {
		r.Owner = ""
		r.each(NoTask, func(u *lifecycle.Unit) {
			if final && u.State == lifecycle.Submitting {
				u.Enter(lifecycle.Failed, failure.Message, time.Now().UTC())
			} else if u.State == lifecycle.Submitting {
				u.Reason = ""
			}
		})
	})
	if r != nil && r.NativeID != "" {
		// The job has reported for itself.
		return nil
	}
	if failure.Job = id; !final && !fault.Is(unread, fault.NotFound) && (r == nil || !r.State.Final()) {
		failure.Message += fmt.Sprintf("\njob %s is kept as interrupted: submit the same id again, or cancel it; it never runs twice", id)
	}
	return failure
}
