package submit

import (
	"cmp"
	"context"
	"log/slog"
	"path"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/control"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// deliver runs the submit command, and records what came of it.
func (s *sender) deliver(ctx context.Context, r *records.Record, rendered *Rendered, command *scheduler.Submission) error {
	m := s.monitor
	var reply scheduler.Reply
	var err error
	switch {
	case rendered.Interactive:
		reply.NativeID, err = s.parts.Terminals.Open(ctx, m, r, command)
	case rendered.Command.Detach:
		reply.NativeID, err = command.Detach(ctx)
	default:
		reply, err = s.queue(ctx, r, command)
	}
	if err != nil {
		return err
	}
	state := lifecycle.Queued
	if rendered.Hold {
		state = lifecycle.Held
	}
	r, err = m.Update(r, func(r *records.Record) {
		if !r.Interactive {
			r.Owner = ""
		}
		if m.SchedulerOf(r).Detaches() {
			r.Machine = m.Host.Node()
		}
		if !r.IsArray() && !r.Redirected && !r.State.Final() {
			r.Stdout = predictPath(m.Host.Getenv, rendered.Cwd, rendered.Stdout)
			r.Stderr = predictPath(m.Host.Getenv, rendered.Cwd, rendered.Stderr)
		}
		r.Cluster = cmp.Or(reply.Cluster, r.Cluster)
		r.Warnings = slices.Concat(r.Warnings, s.warnings, reply.Warnings)
		r.Accept(reply.NativeID, state)
	})
	if err != nil {
		return err
	}
	m.Supersede(r)
	if (s.again || s.repeated) && rendered.Files[jobscript.BatchName] != "" && m.SchedulerOf(r).Has(definitions.Find) {
		if err := s.cancelSpareCopies(ctx, r); err != nil {
			slog.Warn("a second copy of a job may be left in the queue", "job", r.ID, "error", err)
		}
	}
	s.parts.Canceller.SendOwed(ctx, m, r)
	m.AskFresh()
	return nil
}

// queue runs a batch job's submit command. That can time out and still have queued the job,
// so it is tried once more only if the scheduler says that it has no such job.
func (s *sender) queue(ctx context.Context, r *records.Record, command *scheduler.Submission) (scheduler.Reply, error) {
	m := s.monitor
	for attempt := 1; ; attempt++ {
		reply, err := command.Run(ctx)
		if err != nil || reply.NativeID != "" {
			m.SetHealthBy(r, err)
			return reply, err
		}
		if isRefusal(reply.Failure) && (s.again || attempt > 1) {
			return s.settleLateRefusal(ctx, r, reply.Failure)
		}
		if isRefusal(reply.Failure) {
			// Words that the definition does not know may hide a job that was queued after all.
			_ = control.Bar(ctx, m, r)
			_ = m.Reread(ctx, r)
		}
		if !reply.Uncertain {
			return reply, reply.Failure
		}
		found, err := m.Recover(ctx, r)
		if len(found) > 0 {
			return scheduler.Reply{NativeID: found[0].NativeID}, nil
		}
		if err != nil || attempt == 2 || !m.SchedulerOf(r).Has(definitions.Find) {
			return reply, reply.Failure
		}
		s.repeated = true
	}
}

// settleLateRefusal is the result of queue when a copy of the job other than the first is refused.
func (s *sender) settleLateRefusal(ctx context.Context, r *records.Record, refusal error) (scheduler.Reply, error) {
	found, err := s.ruleOutEarlierCopy(ctx, r)
	if found != nil {
		return scheduler.Reply{NativeID: found.NativeID}, nil
	}
	if err != nil {
		return scheduler.Reply{}, err
	}
	if err := s.monitor.EndUnsent(r, lifecycle.Failed, fault.Of(refusal).Message); err != nil {
		return scheduler.Reply{}, err
	}
	return scheduler.Reply{}, refusal
}

// predictPath returns the file that a job is going to write. It is "" where a variable is set only in the job,
// which then tells the file itself.
func predictPath(getenv func(string) string, cwd, file shell.Word) string {
	folder, errFolder := cwd.Expand(getenv)
	name, errName := file.Expand(getenv)
	switch {
	case name == "" || errFolder != nil || errName != nil:
		return ""
	case path.IsAbs(name):
		return name
	}
	return path.Join(folder, name)
}
