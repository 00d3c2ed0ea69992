package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

const (
	// releasePatience bounds the wait for debuggers to let go. Relays also do so when their session has gone.
	releasePatience = 20 * time.Second
	// startPatience bounds the wait for the ranks of a job that runs.
	startPatience = 2 * time.Minute
)

var errRelayEnded = errors.New("its relay has ended")

// Attachment names something to debug that exists already: a job, a process or a core file.
type Attachment struct {
	Job   string      `json:"job,omitempty"`
	Task  *int        `json:"task,omitempty"`
	Ranks rankset.Set `json:"ranks,omitempty"`

	Manager string `json:"manager,omitempty"`
	Program string `json:"program,omitempty"`
	PID     int    `json:"pid,omitempty"`
	Core    string `json:"core,omitempty"`

	// These are as in a launch, and for a job take the place of its own.
	Cwd       string            `json:"cwd,omitempty"`
	Setup     document.Lines    `json:"setup,omitempty"`
	Modules   []string          `json:"modules,omitempty"`
	SourceMap map[string]string `json:"sourceMap,omitempty"`
	Debug     map[string]any    `json:"debug,omitempty"`
	Directory string            `json:"directory,omitempty"`
}

func (a *Attachment) check() error {
	var problems fault.Problems
	switch {
	case !isOne(a.Job != "", a.PID != 0, a.Core != ""):
		problems.Add("job", "is required, or else pid or core, but only one of them")
	case a.PID < 0:
		problems.Add("pid", "must be above 0")
	case a.Core != "" && a.Program == "":
		problems.Add("program", "is required with core")
	case a.Job == "" && a.Ranks != nil:
		problems.Add("ranks", "goes only with job")
	}
	return append(problems, (&Description{Program: "-", Cwd: a.Cwd, Setup: a.Setup, Modules: a.Modules}).Check()...).Err()
}

// over returns a job's launch as the attachment changes it.
func (a *Attachment) over(d Description, origin string) *Description {
	d.Cwd, d.Setup, d.Profile, d.Debug = cmp.Or(a.Cwd, d.Cwd), cmp.Or(a.Setup, d.Setup), nil, maps.Clone(d.Debug)
	if a.Modules != nil {
		d.Modules = a.Modules
	}
	if a.Debug != nil || d.Debug == nil {
		d.Debug = map[string]any{}
		maps.Copy(d.Debug, a.Debug)
	}
	maps.DeleteFunc(d.Debug, func(key string, _ any) bool { return strings.EqualFold(key, "mode") })
	sourceMap := map[string]string{}
	maps.Copy(sourceMap, d.SourceMap)
	for from, to := range a.SourceMap {
		sourceMap[from] = localPath(origin, to)
	}
	d.SourceMap = sourceMap
	return &d
}

// Attach returns once the processes have a debugger, and are stopped. A job that waits in the queue is waited for.
func (s *Service) Attach(ctx context.Context, a *Attachment, watcher Watcher) (_ *Debugging, err error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	g, job, processes := s.newDebugging(watcher), knownJob{}, []resourcemgr.Process{{Host: cmp.Or(a.Manager, "this machine"), PID: a.PID}}
	defer func() {
		if err != nil {
			_ = g.End(context.WithoutCancel(ctx), false)
		}
	}()
	if a.Job != "" {
		if job, err = s.singleJob(ctx, a.Job, a.Task); err != nil {
			return nil, err
		}
		g.job, g.task = job.ID, job.task
		watcher.Job(job.ID)
		if held, err := s.waitingRanks(ctx, &job, a.Ranks); err != nil {
			return nil, err
		} else if held != nil {
			return g, g.join(ctx, &job, held)
		}
		found, err := s.awaitProcesses(ctx, &job, a, watcher)
		if err != nil {
			return nil, err
		}
		for _, warning := range found.Warnings {
			watcher.Note("warning: " + warning)
		}
		processes, g.Missing = found.Processes, found.Missing
	}
	e, err := s.enter(ctx, a, &job, processes, progressOf(watcher))
	if err != nil {
		return nil, err
	}
	g.tool, g.leave, g.Session = e.tool, e.leave, debug.NewSession(e.opening, e.paths, watcher)
	e.hub.Arrived = g.Arrived
	if g.hub, err = debug.OpenHub(ctx, e.hub); err != nil {
		return nil, err
	}
	watcher.Progress("attaching")
	for host, w := range e.ways {
		go func() {
			g.Fail(&debug.RankError{Rank: debug.Rank{Number: w.ranks[0], Host: host}, Err: cmp.Or(g.hub.Enter(w.NodeCommand), errRelayEnded)})
		}()
	}
	written := g.followNews(ctx)
	if err := g.gather(ctx); err != nil {
		return nil, err
	}
	go g.attendAttached(written)
	return g, nil
}

// waitingRanks returns the ranks that wait for a session under relays of their own, or nil if those chosen do not.
func (s *Service) waitingRanks(ctx context.Context, job *knownJob, chosen rankset.Set) (rankset.Set, error) {
	if job.State.Final() {
		return nil, fault.New(fault.Conflict, "job %s is %s, so there is nothing to attach to", job.ID, describeState(job.Status))
	}
	held, err := s.held(ctx, job)
	switch wanted := rankset.Of(slices.DeleteFunc(held.Numbers(), func(rank int) bool { return !chosen.Covers(rank) })...); {
	case err != nil || len(wanted) == 0:
		return nil, err
	case job.Debug != string(relay.Session):
		return nil, fault.New(fault.Conflict, "job %s has %s under a debugger already, in the mode %s; debug/stacks shows where they are", job.ID, wanted.Ranks(), job.Debug)
	case chosen != nil && !slices.Equal(chosen, held):
		return nil, fault.At("ranks", "job %s waits for a session for %s; name just those, or only others", job.ID, held.Ranks())
	}
	return held, nil
}

func (s *Service) awaitProcesses(ctx context.Context, job *knownJob, a *Attachment, watcher Watcher) (Processes, error) {
	now, err := s.RM.Jobs.Observe(ctx, job.ID, job.task, lifecycle.Running, func(job resourcemgr.Job) {
		watcher.Progress(fmt.Sprintf("job %s is %s", job.ID, describeState(job.Status)))
	})
	if err == nil && now.State != lifecycle.Running {
		err = fault.New(fault.Conflict, "job %s is %s, and can be attached to only while it runs", job.ID, describeState(now.Status))
	}
	if err != nil {
		return Processes{}, err
	}
	watcher.Progress("looking for the job's processes")
	began := time.Now()
	// A job that has just begun may spend a while on its setup. Each look takes a few seconds if ranks are missing.
	for (job.Ranks > 0 || job.State.Waiting()) && now.State == lifecycle.Running && time.Since(began) < startPatience {
		if all, err := s.RM.Ranks.Processes(ctx, job.ID, job.task); err != nil || len(all) >= max(job.Ranks, 1) {
			break
		}
		if now, err = s.RM.Jobs.Get(ctx, job.ID, job.task); err != nil {
			return Processes{}, err
		}
	}
	return s.processes(ctx, job, a.Ranks, a.Program)
}

// followNews passes on what the job writes from now on.
func (g *Debugging) followNews(ctx context.Context) (written func()) {
	var waits []func()
	for _, stream := range []resourcemgr.Stream{resourcemgr.Stdout, resourcemgr.Stderr} {
		if page, err := g.service.RM.Output.Read(ctx, g.job, g.task, resourcemgr.Extent{Stream: stream, Offset: -1}); err == nil {
			waits = append(waits, g.follow(page.Size, stream))
		}
	}
	return func() {
		for _, wait := range waits {
			wait()
		}
	}
}

// attendAttached ends the session when its last process has, or when the hub is lost.
func (g *Debugging) attendAttached(written func()) {
	exit, err := g.Emptied(g.ctx)
	if err != nil {
		return
	}
	if exit == nil {
		g.end(&Ending{Text: "the debuggers are gone, as when the link is lost or the job is ended; processes that are left run on", JobGoesOn: true})
		return
	}
	ending := &Ending{ExitCode: &exit.Code, Text: "all processes under the debugger have ended", JobGoesOn: true}
	if exit.Signal != 0 {
		ending.ExitCode = new(128 + exit.Signal)
	}
	// Their last words are still on the way through the launcher.
	time.AfterFunc(3*time.Second, func() { g.end(ending) })
	written()
	g.end(ending)
}
