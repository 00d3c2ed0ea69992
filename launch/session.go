package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Watcher is told all that happens in a debug session. Only Output may wait.
type Watcher interface {
	debug.Observer
	// Progress says what the session is waiting for.
	Progress(text string)
	// Job is called once the session has one.
	Job(id string)
	Output(stream resourcemgr.Stream, text string)
}

// Debugging is a debug session with what it stands on: a job, a hub, and the job's output.
type Debugging struct {
	*debug.Session
	// Missing names the ranks of a job that an attach could not find, such as "2-3".
	Missing string

	service *Service
	watcher Watcher
	tool    *tool
	// job is empty for a pid or a core file. launched is nil unless its ranks start under relays.
	job      string
	task     int
	launched *Description
	hub      *debug.Hub
	leave    func()
	ending   sync.Once
	// joined is whether all ranks of a launch have come.
	joined atomic.Bool

	// ctx ends with the session, and its cause is an *Ending.
	ctx context.Context
	end context.CancelCauseFunc
}

// Ending is how a session has ended by itself.
type Ending struct {
	ExitCode *int
	Text     string
	// JobGoesOn is whether the job is no longer this session's to end.
	JobGoesOn bool
}

func (e *Ending) Error() string { return e.Text }

func (s *Service) newDebugging(watcher Watcher) *Debugging {
	g := &Debugging{service: s, watcher: watcher, task: resourcemgr.NoTask, leave: func() {}, Session: debug.NewSession(nil, nil, watcher)}
	g.ctx, g.end = context.WithCancelCause(context.Background())
	return g
}

// Done is closed when the session is over, and all output has been passed on.
func (g *Debugging) Done() <-chan struct{} { return g.ctx.Done() }

// Ending is nil if it was End that ended the session.
func (g *Debugging) Ending() *Ending {
	ending, _ := errors.AsType[*Ending](context.Cause(g.ctx))
	return ending
}

// Abort ends the session for a reason.
func (g *Debugging) Abort(why string) { g.end(&Ending{Text: why}) }

// Debug submits a launch, and returns once all its ranks have a debugger and are yet to start.
// A launch without debug just runs. If ctx ends first, the job is cancelled.
func (s *Service) Debug(ctx context.Context, request *Request, watcher Watcher) (_ *Debugging, err error) {
	g := s.newDebugging(watcher)
	if t, err := s.tool(&request.Launch); err == nil && t.debugs() && t.Mode != relay.Session {
		return nil, fault.At("debug.mode", "is %s, which needs no session; submit it as a job, or leave the mode out", t.Mode)
	}
	ticket, err := s.Register(context.WithoutCancel(ctx), "", request, progressOf(watcher))
	if err != nil {
		return nil, err
	}
	g.job = ticket.ID()
	watcher.Job(g.job)
	defer func() {
		if err == nil {
			return
		}
		if err := g.End(context.WithoutCancel(ctx), true); err != nil {
			watcher.Note(err.Error())
		}
	}()
	built := g.follow(0, resourcemgr.BuildOutput)
	job, err := ticket.Accepted(ctx)
	if err != nil {
		return nil, err
	}
	// The build has ended, but its output may be held up by a link or an editor that has frozen.
	stop := context.AfterFunc(ctx, func() { g.end(nil) })
	if built(); !stop() {
		return nil, ctx.Err()
	}
	for _, warning := range job.Warnings {
		watcher.Note("warning: " + warning)
	}
	if job.State.Final() && job.Started.IsZero() {
		return nil, fault.New(fault.Conflict, "job %s is %s%s", job.ID, describeState(job.Status), listErrors(job.Messages))
	}
	if job.Debug == "" {
		go g.attend(g.follow(0, resourcemgr.Stdout, resourcemgr.Stderr))
		return g, nil
	}
	waiting, err := s.singleJob(ctx, job.ID, nil)
	if err != nil {
		return nil, err
	}
	return g, g.join(ctx, &waiting, nil)
}

func listErrors(messages []resourcemgr.Message) string {
	var lines []string
	for _, m := range messages {
		if m.Severity == "error" && len(lines) < 5 {
			lines = append(lines, "\n"+strings.TrimPrefix(fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message), ":0: "))
		}
	}
	return strings.Join(lines, "")
}

// join takes the ranks of a job in the mode session. If held is not nil, the others are no longer there.
func (g *Debugging) join(ctx context.Context, job *knownJob, held rankset.Set) (err error) {
	s, opening := g.service, map[int]relay.Target{}
	ranks, err := s.traced(job)
	if err != nil {
		return err
	}
	for _, rank := range ranks.Numbers() {
		opening[rank] = relay.Target{}
	}
	g.launched, g.Session = &job.launch, debug.NewSession(opening, job.found.Paths, g.watcher)
	if g.tool, _ = s.tool(g.launched); held != nil {
		g.Excuse(ranks.Without(held))
	}
	go g.attend(g.follow(0, resourcemgr.Stdout, resourcemgr.Stderr))
	if g.hub, err = s.openHub(ctx, job, g.Arrived, g.watcher.Note); err != nil {
		return err
	}
	go func() {
		<-g.hub.Done()
		g.end(&Ending{Text: g.hub.Err().Error(), JobGoesOn: errors.Is(g.hub.Err(), debug.ErrTaken)})
	}()
	if err := g.gather(ctx); err != nil {
		return err
	}
	g.joined.Store(true)
	go func() { g.Abort(g.tool.advice(g.Failure(g.ctx).Error())) }()
	return nil
}

func (g *Debugging) gather(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(g.ctx, func() {
		stop(fault.New(fault.Conflict, "not all ranks came under the debugger: %v", context.Cause(g.ctx)))
	})()
	err := g.Gather(ctx, func(missing rankset.Set) { g.watcher.Progress("waiting for " + missing.Ranks()) })
	if _, failed := errors.AsType[*debug.RankError](err); failed {
		return fault.New(fault.Conflict, "%s", g.tool.advice(err.Error()))
	}
	return err
}

// follow passes on outputs of the job from an offset, and returns the function that waits for their ends.
func (g *Debugging) follow(offset int64, streams ...resourcemgr.Stream) (wait func()) {
	var all sync.WaitGroup
	for _, stream := range streams {
		all.Go(func() {
			// A job that was submitted elsewhere may have no output to be read.
			_ = g.service.RM.Output.Follow(g.ctx, g.job, g.task, resourcemgr.Extent{Stream: stream, Offset: offset}, nil, func(page resourcemgr.Output) error {
				g.watcher.Output(stream, page.Text)
				return nil
			})
		})
	}
	return all.Wait
}

// attend reports the job's states, and ends the session with the job.
func (g *Debugging) attend(written func()) {
	var last string
	var ran bool
	job, err := g.service.RM.Jobs.Observe(g.ctx, g.job, g.task, lifecycle.Completed, func(job resourcemgr.Job) {
		text := fmt.Sprintf("job %s is %s", job.ID, describeState(job.Status))
		if job.State == lifecycle.Running && len(job.Nodes) > 0 {
			text += " on " + job.Nodes[0]
		}
		if text != last {
			g.watcher.Progress(text)
		}
		if last = text; job.State.Waiting() && ran && g.joined.Load() {
			g.Abort(debug.ErrRequeued.Error())
		}
		ran = ran || job.State == lifecycle.Running
	})
	if err != nil {
		g.end(&Ending{Text: err.Error()})
		return
	}
	written()
	ending := &Ending{ExitCode: job.ExitCode, Text: fmt.Sprintf("job %s is %s", job.ID, describeState(job.Status))}
	if number := definitions.SignalNumber(job.Signal); number > 0 {
		ending.ExitCode = new(128 + number)
	}
	g.end(ending)
}

// Restarts reports whether Restart can keep the job.
func (g *Debugging) Restarts() bool { return g.launched != nil && g.ctx.Err() == nil }

// Restart syncs and builds again, and then replaces all ranks by new ones in the same
// allocation, which are yet to start. If the build fails, the old ones stay as they are.
func (g *Debugging) Restart(ctx context.Context) error {
	w, err := g.service.RM.Hosts.Of(ctx, g.job)
	if err != nil {
		return err
	}
	prepared, err := g.service.prepare(ctx, g.launched, w, progressOf(g.watcher))
	if err != nil {
		return err
	}
	if prepared.ExitCode != 0 {
		return fault.New(fault.Conflict, "the build has failed with exit code %d, so the ranks are not restarted%s", prepared.ExitCode, listErrors(prepared.Messages))
	}
	g.watcher.Note("restarting all ranks; the launcher may report the end of the old ones")
	round := rand.Text()
	err = g.Renew(ctx, round, func() error { return w.Write(ctx, map[string]string{jobscript.RoundFile: round + "\n"}) })
	if err != nil {
		return err
	}
	if err = g.gather(ctx); err != nil {
		g.Abort("the restart has failed")
		return err
	}
	g.Replace()
	return nil
}

// End ends the session, and with terminate also the job, or the process that it has attached to.
// Only the first call counts.
func (g *Debugging) End(ctx context.Context, terminate bool) (err error) {
	g.ending.Do(func() { err = g.finish(ctx, terminate) })
	return err
}

func (g *Debugging) finish(ctx context.Context, terminate bool) (err error) {
	g.end(nil)
	ending := g.Ending()
	goesOn := ending != nil && ending.JobGoesOn
	cancels := terminate && g.job != "" && !goesOn
	// Ranks that wait for a session go on waiting, unless this one has taken them and now lets go.
	if g.launched == nil || (!cancels && !goesOn && g.joined.Load()) {
		// A rank that an attached debugger holds could not act on the scheduler's signal.
		releasing, stop := context.WithTimeout(ctx, releasePatience)
		err = g.Release(releasing, terminate && g.job == "")
		stop()
	}
	if cancels {
		if _, errCancel := g.service.RM.Control.Cancel(ctx, g.job, g.task); errCancel != nil {
			err = fmt.Errorf("job %s could not be cancelled: %w", g.job, errCancel)
		}
		// This is for ranks that are stopped while the scheduler's signal is on its way.
		killing, stop := context.WithCancel(ctx)
		stop()
		_ = g.Release(killing, true)
	}
	if g.hub != nil {
		g.hub.Close()
	}
	g.leave()
	return err
}
