package sessions

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/tool"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Launch submits a launch, and returns once all its ranks have a debugger and are yet to start.
// A launch without debug just runs. If ctx ends first, the job is cancelled. The job's id may be empty.
func (st *Starter) Launch(
	ctx context.Context, id string, request *description.Request, watcher Watcher,
) (*Debugging, error) {
	// Register reports what else is wrong with the tool.
	debugger, err := tool.Load(st.parts.Catalog, &request.Launch)
	if err == nil && debugger.Debugs() && debugger.Mode != relay.Session {
		return nil, fault.At("debug.mode",
			"is %s, which needs no session; submit it as a job, or leave the mode out", debugger.Mode)
	}
	ticket, err := st.parts.Submitter.Register(context.WithoutCancel(ctx), id, request, progressOf(watcher))
	if err != nil {
		return nil, err
	}
	s := newDebugging(st.parts, watcher)
	s.job = ticket.ID()
	watcher.Job(s.job)
	if err := s.start(ctx, ticket); err != nil {
		if errEnd := s.End(context.WithoutCancel(ctx), true); errEnd != nil {
			watcher.Note(errEnd.Error())
		}
		return nil, err
	}
	return s, nil
}

// start follows a new job through its build, and then takes its ranks.
func (s *Debugging) start(ctx context.Context, ticket *resourcemgr.Ticket) error {
	awaitBuildOutput := s.follow(resourcemgr.Extent{Stream: resourcemgr.BuildOutput})
	job, err := ticket.Accepted(ctx)
	if err != nil {
		return err
	}
	// The build has ended, but its output may be held up by a link or an editor that has frozen.
	unwatch := context.AfterFunc(ctx, func() { s.end(nil) })
	awaitBuildOutput()
	if !unwatch() {
		return ctx.Err()
	}
	for _, warning := range job.Warnings {
		s.watcher.Note("warning: " + warning)
	}
	if job.State.Final() && job.Started.IsZero() {
		return fault.New(fault.Conflict, "%s%s", describe(job), listErrors(job.Messages))
	}
	if job.Debug == "" {
		s.followJob()
		return nil
	}
	waiting, err := jobinfo.ReadSingle(ctx, s.parts.Jobs, job.ID, nil)
	if err != nil {
		return err
	}
	return s.join(ctx, waiting, nil)
}

// listErrors returns the first few errors of a build, each after a line break.
func listErrors(messages []resourcemgr.Message) string {
	const most = 5
	var lines []string
	for _, m := range messages {
		switch {
		case m.Severity != "error" || len(lines) == most:
		case m.File == "" && m.Line == 0:
			lines = append(lines, "\n"+m.Message)
		default:
			lines = append(lines, fmt.Sprintf("\n%s:%d: %s", m.File, m.Line, m.Message))
		}
	}
	return strings.Join(lines, "")
}

// join takes the ranks of a job in the mode session. If held is not nil, the other ranks are no longer there.
func (s *Debugging) join(ctx context.Context, job *jobinfo.Job, held rankset.Set) error {
	ranks, err := s.parts.Relays.Traced(job)
	if err != nil {
		return err
	}
	s.debugger, err = tool.Load(s.parts.Catalog, job.Description)
	if err != nil {
		return err
	}
	targets := map[int]relay.Target{}
	for _, rank := range ranks.Numbers() {
		targets[rank] = relay.Target{}
	}
	s.launched = job.Description
	s.Session = debug.NewSession(targets, job.Found.Paths, s.watcher)
	if held != nil {
		s.Excuse(ranks.Without(held))
	}
	s.followJob()

	s.hub, err = s.parts.Relays.OpenHub(ctx, job, s.Arrived, s.watcher.Note)
	if err != nil {
		return err
	}
	go func() {
		<-s.hub.Done()
		s.end(&Ending{Text: s.hub.Err().Error(), JobGoesOn: errors.Is(s.hub.Err(), debug.ErrTaken)})
	}()
	// If no rank that runs free keeps the launcher waiting, the job ends by itself once all others are lost.
	if err := s.gatherLaunched(ctx, held == nil && len(ranks.Numbers()) < job.Ranks); err != nil {
		return err
	}
	s.joined.Store(true)
	go func() {
		failure := s.Failure(s.ctx)
		s.Abort(s.debugger.Explain(failure.Error()))
	}()
	return nil
}

// followJob starts to pass on the job's output and its states.
func (s *Debugging) followJob() {
	awaitOutput := s.follow(resourcemgr.Extent{Stream: resourcemgr.Stdout}, resourcemgr.Extent{Stream: resourcemgr.Stderr})
	go s.endWithJob(awaitOutput)
}

// endWithJob passes on the job's states, and ends the session when the job has ended.
func (s *Debugging) endWithJob(awaitOutput func()) {
	var reported string
	var hasRun, isWithin bool
	job, err := s.parts.Jobs.Observe(s.ctx, s.job, s.task, lifecycle.Completed, func(job resourcemgr.Job) {
		text := describe(job)
		if job.State == lifecycle.Running && len(job.Nodes) > 0 {
			text += " on " + job.Nodes[0]
		}
		if text != reported {
			s.watcher.Progress(text)
			reported = text
		}
		if job.State.Waiting() && hasRun && s.joined.Load() {
			s.Abort(debug.ErrRequeued.Error())
		}
		if job.Within != "" && !isWithin {
			isWithin = true
			go s.warnOfExpiry(job.Within)
		}
		hasRun = hasRun || job.State == lifecycle.Running
	})
	if err != nil {
		s.Abort(err.Error())
		return
	}
	awaitOutput()
	ending := &Ending{ExitCode: job.ExitCode, Text: describe(job)}
	if number := definitions.SignalNumber(job.Signal); number > 0 {
		ending.ExitCode = new(128 + number)
	}
	s.end(ending)
}

// Restarts reports whether Restart can keep the job.
func (s *Debugging) Restarts() bool { return s.launched != nil && s.ctx.Err() == nil }

// Restart syncs and builds again, and then replaces all ranks by new ones in the same
// allocation, which are yet to start. If the build fails, the old ones stay as they are.
func (s *Debugging) Restart(ctx context.Context) error {
	host, err := s.parts.Hosts.Of(ctx, s.job)
	if err != nil {
		return err
	}
	prepared, err := s.parts.Preparer.Prepare(ctx, s.launched, host, progressOf(s.watcher))
	if prepared.Leave != nil {
		prepared.Leave()
	}
	if err != nil {
		return err
	}
	if prepared.ExitCode != 0 {
		return fault.New(fault.Conflict, "the build has failed with exit code %d, so the ranks are not restarted%s",
			prepared.ExitCode, listErrors(prepared.Messages))
	}
	s.watcher.Note("restarting all ranks")
	round := rand.Text()
	announce := func() error { return host.Write(ctx, map[string]string{jobscript.RoundFile: round + "\n"}) }
	if err := s.Renew(ctx, round, announce); err != nil {
		return err
	}
	if err := s.gatherLaunched(ctx, false); err != nil {
		s.Abort("the restart has failed")
		return err
	}
	s.Replace()
	return nil
}
