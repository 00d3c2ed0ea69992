package dap

import (
	"cmp"
	"slices"
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/sessions"
)

func exceptionFilters(filters []sessions.Filter) []godap.ExceptionBreakpointsFilter {
	offered := []godap.ExceptionBreakpointsFilter{}
	for _, f := range filters {
		offered = append(offered, godap.ExceptionBreakpointsFilter{
			Filter:      f.Name,
			Label:       cmp.Or(f.Title, f.Name),
			Description: f.Description,
			Default:     f.Default,
		})
	}
	return offered
}

// offerFilters tells the client which filters a new session has, and which of them are on until it chooses.
func (s *server) offerFilters(c *session) {
	filters, err := c.Filters()
	if err != nil {
		s.Note("exception filters cannot be changed: " + err.Error())
	}
	c.filters = map[string]bool{}
	for _, f := range filters {
		c.filters[f.Name] = f.Default
	}
	s.out.event("capabilities", object{"capabilities": object{"exceptionBreakpointFilters": exceptionFilters(filters)}})
}

// setExceptionBreakpoints passes over the filters of other debuggers, which an editor names in every session.
func setExceptionBreakpoints(r *request, a *godap.SetExceptionBreakpointsArguments) work {
	c := r.currentSession()
	if c == nil {
		return done(nil, nil)
	}
	for name := range c.filters {
		c.filters[name] = slices.Contains(a.Filters, name)
	}
	if c.configured {
		c.SetFilters(c.filters)
	}
	return done(nil, nil)
}

// describeException completes the body of a stopped event, and writes the message where every editor shows it.
func (s *server) describeException(rank int, stop *gdb.Stop, body object) {
	description, what := "Crashed with ", " has crashed: "
	if stop.GoesOn {
		description, what = "Stopped by ", " has stopped: "
	}
	body["description"], body["text"] = description+stop.Cause, cmp.Or(stop.Text, stop.Cause)
	s.repeat("stopped", rankName(rank)+what+describeCrash(stop))
}

func describeCrash(stop *gdb.Stop) string {
	if strings.Contains(stop.Text, stop.Cause) {
		return stop.Text
	}
	return strings.TrimSuffix(stop.Cause+", "+stop.Text, ", ")
}

// passOver has editors show a frame further out than this one.
func passOver(frame *godap.StackFrame) {
	frame.PresentationHint = "subtle"
	if frame.Source != nil {
		frame.Source.PresentationHint = "deemphasize"
	}
}

func exceptionInfo(r *request, c *session, a *godap.ExceptionInfoArguments) work {
	rank := r.handles.thread(a.ThreadId).rank
	stop, err := c.stopOf(rank)
	if err != nil {
		return done(nil, err)
	}
	if stop.Reason != gdb.Crashed {
		return done(nil, fault.New(fault.NotFound, "%s has not crashed", rankName(rank)))
	}
	return done(object{
		"exceptionId": stop.Cause,
		"description": rankName(rank) + ": " + describeCrash(stop),
		"breakMode":   "always",
	}, nil)
}
