package resourcemgr

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/host"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// Submission is a job to submit.
type Submission struct {
	// ID is made up if it is empty.
	ID, Manager string
	Launch      json.RawMessage
	// Origin is the folder that the launch's relative paths start at.
	Origin string
	After  []Dependency
	// Draft is the job as far as it can be rendered without the host, and Render
	// finishes it once the manager runs and the jobs that it waits for have ids.
	Draft  *Rendered
	Render func(context.Context, Site) (*Rendered, error)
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
		ID: submission.ID, Manager: submission.Manager, Submitted: time.Now().UTC().Truncate(time.Microsecond),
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
	s, taken := t.service, false
	owner, err := s.store.Owner()
	if err != nil {
		return err
	}
	r, err := s.jobs.update(t.submission.ID, func(r *record) {
		if taken = s.interrupted(r); taken {
			r.Owner = owner
		}
	})
	if err == nil && taken {
		t.start(r, true)
	}
	return err
}

func (t *Ticket) start(r *record, again bool) {
	s := t.service
	t.outcome = make(chan error, 1)
	s.sending.Go(func() {
		var err error
		defer func() {
			if failure := recover(); failure != nil {
				slog.Error("a submission panicked", "job", r.ID, "stack", string(debug.Stack()))
				err = fault.New(fault.Internal, "Slipway failed while it sent the job; its standard error has the details")
			}
			t.outcome <- s.settle(r.ID, err)
			nudge(s.sent)
		}()
		err = s.send(s.ctx, r, again, t.submission.Render)
	})
}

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

// settle records why sending failed. A refusal is final; anything that may pass
// leaves the job to be sent again.
func (s *Service) settle(id string, err error) error {
	if err == nil {
		return nil
	}
	failure := fault.Of(err)
	final := slices.Contains([]fault.Kind{fault.Rejected, fault.Invalid, fault.Unsupported, fault.NotFound}, failure.Kind)
	r, _ := s.jobs.update(id, func(r *record) {
		r.Owner = ""
		r.each(NoTask, func(u *lifecycle.Unit) {
			if final && u.State == lifecycle.Submitting {
				u.Enter(lifecycle.Failed, failure.Message, time.Now().UTC())
			}
		})
	})
	if r != nil && r.NativeID != "" {
		// The job has reported for itself.
		return nil
	}
	if failure.Job = id; !final {
		failure.Message += fmt.Sprintf("\njob %s is kept as interrupted: submit the same id again, or cancel it; it never runs twice", id)
	}
	return failure
}

func (s *Service) send(ctx context.Context, r *record, again bool, render func(context.Context, Site) (*Rendered, error)) error {
	var flushing sync.WaitGroup
	flushing.Go(s.store.Flush)
	defer flushing.Wait()
	c, err := s.use(ctx, r.Manager)
	if err != nil {
		return err
	}
	if again {
		if found, err := c.recover(ctx, r); err != nil || len(found) > 0 {
			c.askFresh()
			return err
		}
	}
	site := c.site(r)
	if doomed, err := s.awaitDependencies(ctx, r, &site); err != nil || doomed {
		if doomed {
			err = c.endUnsent(r.ID, lifecycle.Failed, lifecycle.Dependency)
		}
		return err
	}
	select {
	case c.sending <- struct{}{}:
		defer func() { <-c.sending }()
	case <-ctx.Done():
		return ctx.Err()
	}
	rendered, err := render(ctx, site)
	if err != nil {
		return err
	}
	command, err := c.stage(ctx, r, rendered)
	if err != nil {
		return err
	}
	flushing.Wait()
	if current, err := s.jobs.peek(r.ID); err != nil || current.Cancelling {
		return cmp.Or(err, c.endUnsent(r.ID, lifecycle.Cancelled, ""))
	}
	return c.deliver(ctx, r, rendered, command)
}

func (c *session) endUnsent(id string, state lifecycle.State, reason string) error {
	_, err := c.update(id, func(r *record) {
		r.Owner = ""
		r.each(NoTask, func(u *lifecycle.Unit) {
			if u.State == lifecycle.Submitting {
				u.Enter(state, reason, time.Now().UTC())
			}
		})
	})
	return err
}

// stage brings the record and the job's folder to where the submit command can run.
func (c *session) stage(ctx context.Context, r *record, rendered *Rendered) (host.Command, error) {
	if !reflect.DeepEqual(r.traits, rendered.traits()) || len(r.Tasks) != len(rendered.Tasks) {
		if _, err := c.update(r.ID, func(r *record) {
			r.traits = rendered.traits()
			r.setTasks(rendered.Tasks)
		}); err != nil {
			return host.Command{}, err
		}
	}
	command, err := c.command(rendered.Command)
	if err != nil {
		return command, err
	}
	directory := c.jobDirectory(r)
	// Scripts count on the scheduler's note of where they were submitted, such as PBS_O_WORKDIR.
	cwd, _ := rendered.Cwd.Expand(c.host.Getenv)
	command.Dirs = []string{cwd, directory}
	// The job runs the manager's setup itself, and here no scheduler needs it first.
	command.BeforeSetup = c.definition().Commands.Get(definitions.Submit).Detach
	var files []host.File
	for name, text := range rendered.Files {
		files = append(files, host.File{Path: path.Join(directory, name), Data: []byte(text)})
	}
	if err := cmp.Or(c.install(ctx), c.host.Write(ctx, files...)); err != nil {
		return command, fmt.Errorf("the job's folder cannot be made on %s: %w", c.host.Name(), err)
	}
	return command, nil
}

// deliver runs the submit command, and records what came of it.
func (c *session) deliver(ctx context.Context, r *record, rendered *Rendered, command host.Command) (err error) {
	var nativeID string
	switch {
	case rendered.Interactive:
		nativeID, err = c.openTerminal(ctx, r, command)
	case rendered.Command.Detach:
		var pid int
		pid, err = c.host.Detach(ctx, command)
		nativeID = fmt.Sprint(pid)
	default:
		nativeID, err = c.submit(ctx, r, command)
	}
	if err != nil {
		return err
	}
	r, err = c.update(r.ID, func(r *record) {
		if !r.Interactive {
			r.Owner = ""
		}
		if submit := c.definition().Commands.Get(definitions.Submit); submit.Detach {
			r.Machine = c.host.Name()
		}
		if len(r.Tasks) == 0 && !r.Redirected && !r.State.Final() {
			// Where a variable is set only in the job, the job will tell.
			r.Stdout, r.Stderr = c.predict(rendered.Cwd, rendered.Stdout), c.predict(rendered.Cwd, rendered.Stderr)
		}
		r.accept(nativeID, map[bool]lifecycle.State{false: lifecycle.Queued, true: lifecycle.Held}[rendered.Hold])
	})
	if err != nil {
		return err
	}
	if r.Cancelling && !r.State.Final() {
		return c.cancel(ctx, r, NoTask)
	}
	c.askFresh()
	return nil
}

// submit returns the job's id. A command can time out and still have queued the
// job, so it is tried again only if the scheduler says that it has no such job.
func (c *session) submit(ctx context.Context, r *record, command host.Command) (string, error) {
	for attempt := 1; ; attempt++ {
		var nativeID string
		verdict, err := c.run(ctx, definitions.Submit, command, func(reply definitions.Record) { nativeID = cmp.Or(reply.NativeID, nativeID) })
		switch {
		case nativeID != "":
			c.setHealth(nil)
			return nativeID, nil
		case err != nil:
			c.setHealth(err)
			return "", err
		case verdict.Meaning == definitions.Fine || verdict.Meaning == definitions.Gone:
			verdict.Meaning = definitions.Refused
		}
		failure := verdict.Err(c.subject(definitions.Submit, command))
		if verdict.Meaning != definitions.Uncertain {
			return "", failure
		}
		found, err := c.recover(ctx, r)
		if len(found) > 0 {
			return found[0].NativeID, nil
		}
		if err != nil || attempt == 2 || !c.definition().Commands.Has(definitions.Find) {
			return "", failure
		}
	}
}
