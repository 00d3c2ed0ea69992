package dap

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	godap "github.com/google/go-dap"

	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
)

// requestedBreakpoint is a breakpoint of any kind. Ranks and Printf are Slipway's own, for clients that can send them.
type requestedBreakpoint struct {
	Line                                int
	Name, InstructionReference          string
	Offset                              int
	Condition, HitCondition, LogMessage string
	DataID                              string
	AccessType                          gdb.Access
	Ranks, Printf                       string
}

type breakpointArguments struct {
	Source      godap.Source
	Breakpoints []requestedBreakpoint
}

func (w requestedBreakpoint) breakpoint() debug.Breakpoint {
	b := debug.Breakpoint{Function: w.Name, Condition: w.Condition, Log: w.LogMessage, Printf: w.Printf}
	if w.Ranks != "" {
		b.Condition = fmt.Sprintf("[%s] %s", w.Ranks, w.Condition)
	}
	if hits := strings.ReplaceAll(w.HitCondition, " ", ""); hits != "" {
		digits, exceeds := strings.CutPrefix(strings.TrimPrefix(hits, ">="), ">")
		count, err := strconv.ParseUint(digits, 10, 31)
		b.Skip = int(count)
		if !exceeds {
			b.Skip = max(b.Skip-1, 0)
		}
		if err != nil {
			b.Mistake = "the hit count must be like 5, >=5 or >5; each rank counts by itself, and stops from then on"
		}
	}
	return b
}

// shownBreakpoint has the protocol's reason, which go-dap lacks.
type shownBreakpoint struct {
	godap.Breakpoint
	Reason string `json:"reason,omitempty"`
}

func (s *server) breakpoint(placed debug.Placement) shownBreakpoint {
	b := shownBreakpoint{Breakpoint: godap.Breakpoint{Id: placed.ID, Verified: placed.Verified, Message: placed.Message}}
	switch {
	case placed.Failed:
		b.Reason = "failed"
	case !placed.Verified:
		b.Reason = "pending"
	case placed.File != "":
		b.Source = s.sourceNamed(placed.Rank, placed.File, placed.Local)
	}
	if placed.Line > 0 {
		b.Line = placed.Line - s.lineShift()
	}
	return b
}

// placer fills in where a breakpoint is, or its Mistake.
type placer func(requestedBreakpoint, *debug.Breakpoint)

// replace sets a group of breakpoints, in place of those that the group had.
func (r *request) replace(c *session, group string, a *breakpointArguments, place placer, source *godap.Source) work {
	list := make([]debug.Breakpoint, len(a.Breakpoints))
	for i, w := range a.Breakpoints {
		list[i] = w.breakpoint()
		place(w, &list[i])
	}
	wait := c.SetBreakpoints(group, list, func(states []debug.Placement) {
		breakpoints := make([]shownBreakpoint, len(states))
		for i, placed := range states {
			breakpoints[i] = r.breakpoint(placed)
			breakpoints[i].Source = cmp.Or(source, breakpoints[i].Source)
		}
		r.reply(object{"breakpoints": breakpoints}, nil)
	})
	return func() (any, error) {
		wait(r.ctx)
		return nil, nil
	}
}

func setBreakpoints(r *request, c *session, a *breakpointArguments) work {
	path, shift := a.Source.Path, r.lineShift()
	if file, remote := r.handles.file(a.Source.SourceReference); remote {
		path = file.path
	}
	return r.replace(c, "file "+path, a, func(w requestedBreakpoint, b *debug.Breakpoint) {
		b.Source, b.Line, b.Function = path, w.Line+shift, ""
		if path == "" || b.Line < 1 {
			b.Mistake = "it needs a file and a line"
		}
	}, &a.Source)
}

func setFunctionBreakpoints(r *request, c *session, a *breakpointArguments) work {
	return r.replace(c, "functions", a, func(_ requestedBreakpoint, b *debug.Breakpoint) {
		if strings.TrimSpace(b.Function) == "" {
			b.Mistake = "it needs the name of a function"
		}
	}, nil)
}

func setInstructionBreakpoints(r *request, c *session, a *breakpointArguments) work {
	return r.replace(c, "instructions", a, func(w requestedBreakpoint, b *debug.Breakpoint) {
		address, err := readAddress(w.InstructionReference)
		if err != nil {
			b.Mistake = err.Error()
		}
		b.Address = address + uint64(w.Offset)
	}, nil)
}
