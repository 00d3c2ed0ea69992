package dap

import (
	"context"
	"encoding/json"
	"reflect"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/sessions"
	"slipway/launch/description"
)

// session is what launch or attach has begun.
type session struct {
	*sessions.Debugging
	start debug.Start
	// launched is nil after attach.
	launched *launchArguments
	// arguments are those that it began with.
	arguments json.RawMessage
	// configured is whether configurationDone has come. Only the goroutine that takes requests in order uses it.
	configured bool
	// filters says which exception filters are on. It is that goroutine's too.
	filters map[string]bool
}

func (r *request) launch() work { return r.begin(r.Arguments, true) }
func (r *request) attach() work { return r.begin(r.Arguments, false) }

// begin answers once the ranks are ready for breakpoints, so that it can tell whether those are verified.
func (r *request) begin(arguments json.RawMessage, launches bool) work {
	if r.currentSession() != nil {
		return done(nil, fault.New(fault.Conflict, "this connection has a session already; open another for a second one"))
	}
	c := &session{arguments: arguments}
	err := r.inProgress(func() (err error) {
		if launches {
			return r.startLaunch(c)
		}
		return r.startAttach(c)
	})
	if err != nil {
		r.reply(nil, err)
		return nil
	}
	r.mu.Lock()
	r.current = c
	r.mu.Unlock()
	r.offerFilters(c)
	r.out.event("initialized", nil)
	var body any
	if c.Missing != "" {
		body = object{"missing": c.Missing}
	}
	r.reply(body, nil)
	go r.awaitEnd(c)
	return nil
}

func (r *request) startLaunch(c *session) error {
	a, err := r.readLaunch(c.arguments)
	if err != nil {
		return err
	}
	c.launched, c.start.Stay = &a, a.StopOnEntry
	launch := &description.Request{Launch: a.Description, Directory: a.Directory}
	if err := r.launches.Submitter.PlaceScript(r.ctx, launch); err != nil {
		return withoutLaunchKey(err)
	}
	if a.UseAllocation {
		r.moveIntoAllocation(launch)
	}
	if r.Command == "restart" {
		// The id is that of the job that has just ended.
		a.ID = ""
	}
	c.Debugging, err = r.launches.Sessions.Launch(r.ctx, a.ID, launch, r.server)
	return withoutLaunchKey(err)
}

// withoutLaunchKey takes launch. off the keys of an error's problems, since the arguments have those keys at the top.
func withoutLaunchKey(err error) error {
	problems := fault.ProblemsOf(err)
	if len(problems) == 0 {
		return err
	}
	return problems.From("launch").Err()
}

func (r *request) startAttach(c *session) error {
	a, set, err := r.readAttach(c.arguments)
	if err != nil {
		return err
	}
	switch subset := a.Ranks != nil && len(set) > 0; {
	case subset && a.SetAll:
		c.start.Keep, a.Ranks = a.Ranks, nil
	case subset:
		r.Note("set reaches only " + a.Ranks.Ranks() + "; with setAll it releases the others too")
	}
	if c.Debugging, err = r.launches.Sessions.Attach(r.ctx, &a.Attachment, r.server); err != nil {
		return err
	}
	if c.Missing != "" && len(set) > 0 {
		r.Note("warning: set does not reach the ranks that cannot be found (" + c.Missing + "), " +
			"so the others may wait for them")
	}
	// Ranks that were waiting for a session start as a launch's do.
	c.start.Stay = a.Core != "" || (len(set) == 0 && !c.Fresh())
	if a.StopOnEntry != nil && a.Core == "" {
		c.start.Stay, c.start.Pause = *a.StopOnEntry, *a.StopOnEntry
	}
	c.start.Set = set
	return nil
}

func configurationDone(r *request, c *session, _ *struct{}) work {
	r.reply(nil, nil)
	if !c.configured {
		c.configured = true
		r.release(c)
	}
	return nil
}

// release starts the ranks, and ends a session whose ranks cannot be started.
func (s *server) release(c *session) {
	s.expect(anyRank)
	c.SetFilters(c.filters)
	started := c.Start(c.start)
	go func() {
		if err := started(s.ctx); err != nil && s.ctx.Err() == nil {
			c.Abort("the program cannot be started:\n" + err.Error())
		}
	}()
}

// awaitEnd tells the client of a session that has ended by itself.
func (s *server) awaitEnd(c *session) {
	<-c.Done()
	ending := c.Ending()
	if ending == nil {
		return
	}
	s.Note(ending.Text)
	ctx, stop := context.WithTimeout(context.Background(), endTimeout)
	defer stop()
	if err := c.End(ctx, c.launched != nil); err != nil {
		s.Note(err.Error())
	}
	// A restart may have begun another session meanwhile.
	if s.currentSession() != c {
		return
	}
	if ending.ExitCode != nil {
		s.out.event("exited", object{"exitCode": *ending.ExitCode})
	}
	s.out.event("terminated", nil)
}

type restartArguments struct {
	Arguments json.RawMessage
}

// restart keeps the allocation unless the launch has changed. After attach, it attaches again.
func restart(r *request, a *restartArguments) work {
	c := r.currentSession()
	if c == nil {
		return done(nil, fault.New(fault.Conflict, "there is no session to restart"))
	}
	arguments, keepsAllocation := c.arguments, c.Restarts()
	if len(a.Arguments) > 0 && string(a.Arguments) != "null" {
		arguments = a.Arguments
	}
	if c.launched != nil {
		now, err := r.readLaunch(arguments)
		if err != nil {
			return done(nil, err)
		}
		keepsAllocation = keepsAllocation && reflect.DeepEqual(now.Description, c.launched.Description)
		c.start.Stay = now.StopOnEntry
	}
	if keepsAllocation {
		err := r.inProgress(func() error { return c.Restart(r.ctx) })
		r.reply(nil, withoutLaunchKey(err))
		if err == nil && c.configured {
			r.release(c)
		}
		return nil
	}
	if err := r.end(nil); err != nil {
		r.Note(err.Error())
	}
	// The client sets its breakpoints again at the next initialized.
	r.begin(arguments, c.launched != nil)
	if r.currentSession() == nil {
		r.out.event("terminated", nil)
	}
	return nil
}

// end ends the session, if there is one. By default a launched job ends with it, and any other goes on.
func (s *server) end(terminate *bool) error {
	s.mu.Lock()
	c := s.current
	s.current = nil
	s.mu.Unlock()
	if c == nil {
		return nil
	}
	if terminate == nil {
		terminate = new(c.launched != nil)
	}
	ctx, stop := context.WithTimeout(context.Background(), endTimeout)
	defer stop()
	return c.End(ctx, *terminate)
}

func (r *request) terminate() work {
	r.reply(nil, r.end(new(true)))
	r.out.event("terminated", nil)
	return nil
}

func (r *request) disconnect() error {
	var a struct{ TerminateDebuggee *bool }
	// The session ends even if the arguments cannot be read.
	_ = json.Unmarshal(r.Arguments, &a)
	return r.end(a.TerminateDebuggee)
}
