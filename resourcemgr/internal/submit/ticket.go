package submit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// Ticket is a job that is on record, and may still have to be sent.
type Ticket struct {
	submitter  *Submitter
	submission Submission
	// outcome is nil if another request or process sends the job.
	outcome chan error
}

// CheckID reports whether a client may choose id.
func CheckID(id string) (problems fault.Problems) {
	if id != "" && !records.IsName(id) {
		problems.Add("id", records.NameRule)
	}
	return problems
}

// Repeat returns a ticket for a job that was already sent with this id and launch, or nil.
func (s *Submitter) Repeat(id string, launch json.RawMessage, origin string) (*Ticket, error) {
	r, err := s.parts.Records.Read(id)
	if err != nil {
		return nil, nil //nolint:nilerr // Register reports a damaged record.
	}
	if err := checkSameLaunch(r, launch); err != nil || r.State == lifecycle.Submitting {
		return nil, err
	}
	return &Ticket{submitter: s, submission: Submission{ID: id, Origin: origin}}, nil
}

func checkSameLaunch(r *records.Record, launch json.RawMessage) error {
	if !bytes.Equal(r.Launch, launch) {
		return fault.New(fault.Conflict,
			"job %s exists with another launch; choose another id, or forget that job first", r.ID)
	}
	return nil
}

// LockReruns keeps all other requests and processes from making a rerun, until unlock is called.
func (s *Submitter) LockReruns(ctx context.Context, waiting func(holder string)) (unlock func(), err error) {
	return s.parts.Records.Turn(ctx, "reruns", "another rerun", waiting)
}

// Register puts a job on record and starts to send it. Nothing that becomes of the request stops that.
func (s *Submitter) Register(submission Submission) (*Ticket, error) {
	s.parts.Records.Follow()
	owner, err := s.parts.Records.Owner()
	if err != nil {
		return nil, err
	}
	if submission.ID == "" {
		submission.ID = store.Token()[:8]
	}
	r := &records.Record{
		ID:         submission.ID,
		Manager:    submission.Manager,
		Host:       submission.Host,
		Submitted:  records.Now(),
		Traits:     submission.Draft.traits(),
		After:      submission.After,
		Allocation: submission.Allocation,
		Within:     submission.Within,
		Rerun:      submission.Rerun,
		Folder:     submission.ID + "." + store.Token(),
		Owner:      owner,
		Origin:     submission.Origin,
		Launch:     submission.Launch,
	}
	r.State = lifecycle.Submitting
	r.SetTasks(submission.Draft.Tasks)
	existing, err := s.parts.Records.Create(r)
	if err != nil {
		return nil, err
	}
	ticket := &Ticket{submitter: s, submission: submission}
	if existing == nil {
		ticket.start(r, false)
		return ticket, nil
	}
	if err := checkSameLaunch(existing, submission.Launch); err != nil {
		return nil, err
	}
	return ticket, ticket.takeOver()
}

// takeOver sends the job if its sender has died or given up.
func (t *Ticket) takeOver() error {
	stored := t.submitter.parts.Records
	owner, err := stored.Owner()
	if err != nil {
		return err
	}
	r, err := stored.Peek(t.submission.ID)
	if err != nil {
		return err
	}
	var taken, mayHaveBeenSent bool
	r, err = stored.Update(r, func(r *records.Record) {
		taken = stored.Interrupted(r)
		if taken {
			mayHaveBeenSent = !r.Unsent
			r.Owner, r.Unsent = owner, false
		}
	})
	if err == nil && taken {
		t.start(r, mayHaveBeenSent)
	}
	return err
}

func (t *Ticket) start(r *records.Record, mayHaveBeenSent bool) {
	s := t.submitter
	t.outcome = make(chan error, 1)
	s.senders.Go(func() {
		defer s.sent.Send()
		t.outcome <- (&sender{Submitter: s, submission: &t.submission, job: r, again: mayHaveBeenSent}).run(s.lifetime)
	})
}

// ID is the job's.
func (t *Ticket) ID() string { return t.submission.ID }

// Accepted waits until the scheduler has the job, or it is final.
func (t *Ticket) Accepted(ctx context.Context) (records.Job, error) {
	job, err := t.await(ctx)
	if err != nil || t.outcome != nil {
		return job, err
	}
	if r, _ := t.submitter.parts.Records.Peek(job.ID); r != nil && r.Origin != t.submission.Origin {
		warning := fmt.Sprintf("job %s was already submitted, from %s, and is not run again here", r.ID, r.Origin)
		job.Warnings = append(slices.Clip(job.Warnings), warning)
	}
	return job, nil
}

func (t *Ticket) await(ctx context.Context) (records.Job, error) {
	parts, id := t.submitter.parts, t.submission.ID
	for t.outcome == nil {
		job, err := parts.Queries.Wait(ctx, id, records.NoTask, lifecycle.Queued)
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
		return records.Job{}, failure
	case err := <-t.outcome:
		if err != nil {
			return records.Job{}, err
		}
	}
	r, err := parts.Records.Peek(id)
	if err != nil {
		return records.Job{}, err
	}
	return parts.Queries.View(r), nil
}
