package console

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/rankset"
)

// actions is the commands that breakpoints run when ranks stop at them.
type actions struct {
	// recording is the list that is being typed, or nil.
	recording *recording
	// due holds the hits whose commands are yet to run, in order.
	due []hit
	// underWay is whether they are being run. A command that resumes then returns at once, and leaves the waiting to
	// the command that the breakpoint has come in the way of.
	underWay bool
}

type recording struct {
	// breakpoints is empty if the list is only read so that its lines are not run at once.
	breakpoints []*breakpoint
	lines       []string
}

// hit is some ranks that have stopped at a breakpoint.
type hit struct {
	breakpoint *breakpoint
	ranks      []int
}

// beginActions is the command commands, whose list goes on up to a line "end".
func (c *Console) beginActions(in invocation) error {
	if in.text == "" {
		in.text = strconv.Itoa(c.breakpoints.lastNumber)
	}
	found, err := c.numbered(in.text)
	if err == nil || !c.attended() {
		c.actions.recording = &recording{breakpoints: found}
	}
	if err == nil && c.attended() {
		c.screen.note("type a command on each line, and then end")
	}
	return err
}

// record takes a line of the list that is being typed.
func (a *actions) record(line string) {
	line = strings.TrimSpace(line)
	switch line {
	case "end":
		for _, b := range a.recording.breakpoints {
			b.actions = a.recording.lines
		}
		a.recording = nil
	case "", "silent":
		// gdb's silent would hide which ranks the commands are about.
	default:
		a.recording.lines = append(a.recording.lines, line)
	}
}

// abandon drops a list that has no end, and returns the error for that, or nil if there is no such list.
func (a *actions) abandon() error {
	if a.recording == nil {
		return nil
	}
	a.recording = nil
	return errors.New("the list of commands has no end, so it is dropped")
}

// awaitsActions reports whether a rank that is yet to be reported has stopped at a breakpoint with commands.
func (c *Console) awaitsActions() bool {
	hasActions := func(b *breakpoint) bool { return len(b.actions) > 0 }
	return !c.actions.underWay && slices.ContainsFunc(c.unreported(), func(rank int) bool {
		return slices.ContainsFunc(c.breakpoints.hitBy(c.ranks[rank]), hasActions)
	})
}

// runActions runs the commands that are due.
func (c *Console) runActions() {
	c.actions.underWay = true
	defer func() { c.actions.underWay = false }()
	for len(c.actions.due) > 0 && !c.over {
		h := c.actions.due[0]
		c.actions.due = c.actions.due[1:]
		if err := c.runActionsOf(h); err != nil {
			c.complain(fmt.Errorf("the commands of %s: %w", h.breakpoint.title(), err))
		}
	}
}

// runActionsOf runs a breakpoint's commands with the focus on the ranks that are at it. As in gdb, one that resumes
// is the last.
func (c *Console) runActionsOf(h hit) error {
	ranks := slices.DeleteFunc(h.ranks, func(rank int) bool {
		return c.ranks[rank] == nil || !slices.Contains(c.breakpoints.hitBy(c.ranks[rank]), h.breakpoint)
	})
	if len(ranks) == 0 {
		return nil
	}
	focus, repeat := c.focus, c.repeat
	defer func() { c.focus, c.repeat = focus, repeat }()
	c.focus = rankset.Of(ranks...)
	stop := c.ranks[ranks[0]]
	for _, line := range h.breakpoint.actions {
		if err := c.execute(line); err != nil {
			return err
		}
		if c.ranks[ranks[0]] != stop {
			break
		}
	}
	return c.actions.abandon()
}
