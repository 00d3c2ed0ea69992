package resourcemgr

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"sync"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/lifecycle"
)

// send takes a job from its record to the scheduler. If the link dies on the way,
// it goes on over the next one, as it would for a sender that had died.
// final is whether the job has been refused, and is sure never to run.
func (s *Service) send(ctx context.Context, r *record, again bool, submission *Submission) (final bool, err error) {
	const mostLinks = 5
	c, err := s.hostOf(ctx, r, onRequest)
	if err != nil && !again {
		// It can then be cancelled without the host, whose name may be a slip.
		_, _ = s.jobs.update(r, func(r *record) { r.Unsent = true })
	}
	for links := 1; err == nil; links++ {
		// A terminal is gone with its link.
		if err = c.send(ctx, r, again, submission); err == nil || !c.lost() || r.Interactive || links == mostLinks {
			break
		}
		c, err = s.regain(r)
		again = true
	}
	if err == nil || !isRefusal(err) {
		return false, err
	}
	if !again || c == nil {
		// Only the job's host can rule out an earlier copy.
		return !again, err
	}
	if current, gone := s.jobs.latest(r); gone != nil || current.State.Final() {
		// A job that was forgotten goes on.
		return false, err
	}
	found, unsure := c.ruleOut(ctx, r)
	return found == nil && unsure == nil, err
}

func (c *session) send(ctx context.Context, r *record, again bool, submission *Submission) error {
	s := c.service
	var flushing sync.WaitGroup
	flushing.Go(s.store.Flush)
	defer flushing.Wait()
	if again {
		if found, err := c.recover(ctx, r); err != nil || len(found) > 0 {
			c.finishCancels(ctx, r)
			c.askFresh()
			return err
		}
		if err := c.unbar(ctx, r); err != nil {
			return err
		}
	}
	if over, err := c.prepare(r, submission.Prepare); err != nil || over {
		return err
	}
	r, err := s.jobs.latest(r)
	if err != nil {
		return err
	}
	site := c.site(r)
	if doomed, err := c.awaitDependencies(ctx, r, &site); err != nil || doomed {
		if doomed {
			err = c.endUnsent(r, lifecycle.Failed, lifecycle.Dependency)
		}
		return err
	}
	select {
	case c.sending <- struct{}{}:
		defer func() { <-c.sending }()
	case <-ctx.Done():
		return ctx.Err()
	}
	rendered, err := submission.Render(ctx, site)
	if err != nil {
		return err
	}
	command, err := c.stage(ctx, r, rendered, again)
	if err != nil {
		return err
	}
	flushing.Wait()
	switch current, err := s.jobs.latest(r); {
	case err != nil || current.State.Final():
		return err
	case current.Cancelling && again:
		return c.cancelInterrupted(ctx, r)
	case current.Cancelling:
		return c.endUnsent(r, lifecycle.Cancelled, "")
	}
	return c.deliver(ctx, r, rendered, command, again)
}

func (c *session) endUnsent(r *record, state lifecycle.State, reason string) error {
	_, err := c.update(r, func(r *record) { r.endUnsent(state, reason) })
	return err
}

func (r *record) endUnsent(state lifecycle.State, reason string) {
	r.Owner = ""
	r.each(NoTask, func(u *lifecycle.Unit) {
		if u.State == lifecycle.Submitting {
			u.Enter(state, reason, time.Now().UTC())
		}
	})
}

// stage brings the record and the job's folder to where the submit command can run.
func (c *session) stage(ctx context.Context, r *record, rendered *Rendered, again bool) (host.Command, error) {
	requeues := requeuesItself(c.definition(), rendered.Files)
	if cluster := rendered.Command.Cluster; cluster != "" {
		_, err := c.update(r, func(r *record) { r.Cluster = cluster })
		if err != nil {
			return host.Command{}, err
		}
	}
	// Whoever takes over from this sender must look in this folder, wherever the manager's directory is by then.
	if r.Directory == "" || !reflect.DeepEqual(r.traits, rendered.traits()) || len(r.Tasks) != len(rendered.Tasks) || r.RequeuesItself != requeues {
		if _, err := c.update(r, func(r *record) {
			r.traits, r.RequeuesItself = rendered.traits(), requeues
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
		file := host.File{Path: path.Join(directory, name), Data: []byte(text)}
		// An earlier copy may yet start, and a rank that found its script empty would exit with 0.
		if !again || !c.holds(ctx, file) {
			files = append(files, file)
		}
	}
	if err := c.install(ctx, files...); err != nil {
		return command, fmt.Errorf("the job's folder cannot be made on %s: %w", c.host.Name(), err)
	}
	return command, nil
}

// holds reports whether the host is sure to have a file just so.
func (c *session) holds(ctx context.Context, file host.File) bool {
	found, err := c.host.Read(ctx, file.Path)
	return err == nil && !found[0].Modified.IsZero() && bytes.Equal(found[0].Data, file.Data)
}

// deliver runs the submit command, and records what came of it.
func (c *session) deliver(ctx context.Context, r *record, rendered *Rendered, command host.Command, again bool) (err error) {
	var nativeID, cluster string
	switch {
	case rendered.Interactive:
		nativeID, err = c.openTerminal(ctx, r, command)
	case rendered.Command.Detach:
		var pid int
		pid, err = c.host.Detach(ctx, command)
		nativeID = fmt.Sprint(pid)
	default:
		nativeID, cluster, err = c.submit(ctx, r, command, again)
	}
	if err != nil {
		return err
	}
	r, err = c.update(r, func(r *record) {
		if !r.Interactive {
			r.Owner = ""
		}
		if submit := c.definition().Commands.Get(definitions.Submit); submit.Detach {
			r.Machine = c.host.Node()
		}
		if len(r.Tasks) == 0 && !r.Redirected && !r.State.Final() {
			// Where a variable is set only in the job, the job will tell.
			r.Stdout, r.Stderr = c.predict(rendered.Cwd, rendered.Stdout), c.predict(rendered.Cwd, rendered.Stderr)
		}
		r.Cluster = cmp.Or(cluster, r.Cluster)
		r.accept(nativeID, map[bool]lifecycle.State{false: lifecycle.Queued, true: lifecycle.Held}[rendered.Hold])
	})
	if err != nil {
		return err
	}
	c.supersede(r)
	c.finishCancels(ctx, r)
	c.askFresh()
	return nil
}

// submit returns the job's id, and its cluster if the scheduler names one. A command can time out and still
// have queued the job, so it is tried again only if the scheduler says that it has no such job.
func (c *session) submit(ctx context.Context, r *record, command host.Command, again bool) (nativeID, cluster string, _ error) {
	for attempt := 1; ; attempt++ {
		verdict, err := c.run(ctx, definitions.Submit, command, func(reply definitions.Record) {
			nativeID, cluster = reply.NativeID, reply.Cluster
		})
		switch {
		case nativeID != "":
			c.setHealth(nil)
			return nativeID, cluster, nil
		case err != nil:
			c.setHealth(err)
			return "", "", err
		case verdict.Meaning == definitions.Fine || verdict.Meaning == definitions.Gone:
			verdict.Meaning = definitions.Refused
		}
		failure := verdict.Err(c.subject(definitions.Submit, command))
		if (again || attempt > 1) && isRefusal(failure) {
			found, err := c.ruleOut(ctx, r)
			if found != nil {
				return found.NativeID, "", nil
			}
			if err == nil {
				err = c.endUnsent(r, lifecycle.Failed, fault.Of(failure).Message)
			}
			return "", "", cmp.Or(err, failure)
		}
		if isRefusal(failure) {
			// Words that the definition does not know may hide a job that was queued after all.
			_ = c.bar(ctx, r)
			_ = c.reread(ctx, r)
		}
		if verdict.Meaning != definitions.Uncertain {
			return "", "", failure
		}
		found, err := c.recover(ctx, r)
		if len(found) > 0 {
			return found[0].NativeID, "", nil
		}
		if err != nil || attempt == 2 || !c.definition().Commands.Has(definitions.Find) {
			return "", "", failure
		}
	}
}

// ruleOut deals with the refusal of a job that was sent before. An earlier copy may have arrived
// late, and even be the cause, as under a limit on jobs. That is then returned, and left to run.
func (c *session) ruleOut(ctx context.Context, r *record) (*record, error) {
	if found, _ := c.recover(ctx, r); len(found) > 0 {
		return found[0], nil
	}
	return c.withdraw(ctx, r)
}
