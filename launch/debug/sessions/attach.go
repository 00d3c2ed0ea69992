package sessions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/processes"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

const (
	// startTimeout bounds the wait for the ranks of a job that runs.
	startTimeout = 2 * time.Minute
	// lastOutputTimeout bounds the wait for what ended ranks have written, which is on its way through the launcher.
	lastOutputTimeout = 3 * time.Second
)

// Attach returns once the processes have a debugger, and are stopped. It waits for a job that is still queued.
func (st *Starter) Attach(ctx context.Context, a *debug.Attachment, watcher Watcher) (*Debugging, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	s := newDebugging(st.parts, watcher)
	var err error
	if a.Job != "" {
		err = s.attachToJob(ctx, a)
	} else {
		process := resourcemgr.Process{Host: cmp.Or(a.Manager, "this machine"), PID: a.PID}
		err = s.attach(ctx, a, nil, []resourcemgr.Process{process})
	}
	if err != nil {
		_ = s.End(context.WithoutCancel(ctx), false)
		return nil, err
	}
	return s, nil
}

func (s *Debugging) attachToJob(ctx context.Context, a *debug.Attachment) error {
	job, err := jobinfo.ReadSingle(ctx, s.parts.Jobs, a.Job, a.Task)
	if err != nil {
		return err
	}
	s.job, s.task = job.ID, job.TaskIndex
	s.watcher.Job(job.ID)
	waiting, err := s.waitingRanks(ctx, job, a.Ranks)
	if err != nil {
		return err
	}
	if waiting != nil {
		return s.join(ctx, job, waiting)
	}
	if err := s.awaitRanks(ctx, job); err != nil {
		return err
	}
	choice := processes.Choice{Ranks: a.Ranks, Program: a.Program}
	found, err := processes.Choose(ctx, s.parts.Ranks, job.ID, job.TaskIndex, choice)
	if err != nil {
		return err
	}
	for _, warning := range found.Warnings {
		s.watcher.Note("warning: " + warning)
	}
	s.Missing = found.Missing
	return s.attach(ctx, a, job, found.Processes)
}

// attach starts a relay beside each of some processes. job is nil if they belong to none.
func (s *Debugging) attach(ctx context.Context, a *debug.Attachment, job *jobinfo.Job, running []resourcemgr.Process) error {
	access, err := s.parts.Relays.Reach(ctx, a, job, running, progressOf(s.watcher))
	if err != nil {
		return err
	}
	s.debugger = access.Debugger
	s.leave = access.Leave
	s.Session = debug.NewSession(access.Targets, access.Paths, s.watcher)
	s.hub, err = access.OpenHub(ctx, s.Arrived)
	if err != nil {
		return err
	}
	s.watcher.Progress("attaching")
	for _, node := range access.Nodes {
		go func() {
			err := s.hub.Enter(node.Command)
			rank := debug.Rank{Number: node.Ranks[0], Host: node.Name}
			s.Fail(&debug.RankError{Rank: rank, Err: cmp.Or(err, jobrelays.ErrRelayEnded)})
		}()
	}
	awaitOutput := s.followFromNow(ctx)
	if err := s.gather(ctx); err != nil {
		return err
	}
	go s.endWithProcesses(awaitOutput)
	return nil
}

// waitingRanks returns the ranks that wait for a session under relays of their own, or nil if the chosen ones do not.
func (s *Debugging) waitingRanks(ctx context.Context, job *jobinfo.Job, chosen rankset.Set) (rankset.Set, error) {
	if job.State.Final() {
		return nil, fault.New(fault.Conflict, "%s, so there is nothing to attach to", describe(job.Job))
	}
	held, err := s.parts.Relays.Held(ctx, job)
	if err != nil {
		return nil, err
	}
	wanted := rankset.Of(slices.DeleteFunc(held.Numbers(), func(rank int) bool { return !chosen.Covers(rank) })...)
	switch {
	case len(wanted) == 0:
		return nil, nil
	case job.Debug != string(relay.Session):
		return nil, fault.New(fault.Conflict,
			"job %s has %s under a debugger already, in the mode %s; debug/stacks shows where they are",
			job.ID, wanted.Ranks(), job.Debug)
	case chosen != nil && !slices.Equal(chosen, held):
		return nil, fault.At("ranks",
			"job %s waits for a session for %s; name just those, or only others", job.ID, held.Ranks())
	}
	return held, nil
}

// awaitRanks waits until a job runs, and then for a while until it has started all its ranks.
func (s *Debugging) awaitRanks(ctx context.Context, job *jobinfo.Job) error {
	report := func(job resourcemgr.Job) { s.watcher.Progress(describe(job)) }
	now, err := s.parts.Jobs.Observe(ctx, job.ID, job.TaskIndex, lifecycle.Running, report)
	if err != nil {
		return err
	}
	if now.State != lifecycle.Running {
		return fault.New(fault.Conflict, "%s, and can be attached to only while it runs", describe(now))
	}
	s.watcher.Progress("looking for the job's processes")
	if job.Ranks == 0 && !job.State.Waiting() {
		return nil
	}
	// A job that has just begun may spend a while on its setup. Each look takes a few seconds if ranks are missing.
	began := time.Now()
	for now.State == lifecycle.Running && time.Since(began) < startTimeout {
		if !s.lacksRanks(ctx, job) {
			break
		}
		now, err = s.parts.Jobs.Get(ctx, job.ID, job.TaskIndex)
		if err != nil {
			return err
		}
	}
	return nil
}

// lacksRanks reports whether a search finds fewer ranks than the job has. One that fails is not worth repeating.
func (s *Debugging) lacksRanks(ctx context.Context, job *jobinfo.Job) bool {
	running, err := s.parts.Ranks.Processes(ctx, job.ID, job.TaskIndex)
	return err == nil && len(running) < max(job.Ranks, 1)
}

// followFromNow passes on what the job writes from now on, and returns the function that waits for its end.
func (s *Debugging) followFromNow(ctx context.Context) (wait func()) {
	var extents []resourcemgr.Extent
	for _, stream := range []resourcemgr.Stream{resourcemgr.Stdout, resourcemgr.Stderr} {
		page, err := s.parts.Output.Read(ctx, s.job, s.task, resourcemgr.Extent{Stream: stream, Offset: -1})
		if err == nil {
			extents = append(extents, resourcemgr.Extent{Stream: stream, Offset: page.Size})
		}
	}
	return s.follow(extents...)
}

// endWithProcesses ends the session when its last process has ended, or when the hub is lost.
func (s *Debugging) endWithProcesses(awaitOutput func()) {
	exit, err := s.Emptied(s.ctx)
	if err != nil {
		return
	}
	if exit == nil {
		s.end(&Ending{
			Text: "the debuggers are gone, as when the link is lost or the job is ended; " +
				"processes that are left run on",
			JobGoesOn: true,
		})
		return
	}
	ending := &Ending{ExitCode: &exit.Code, Text: "all processes under the debugger have ended", JobGoesOn: true}
	if exit.Signal != 0 {
		ending.ExitCode = new(128 + exit.Signal)
	}
	timeout := time.AfterFunc(lastOutputTimeout, func() { s.end(ending) })
	defer timeout.Stop()
	awaitOutput()
	s.end(ending)
}
