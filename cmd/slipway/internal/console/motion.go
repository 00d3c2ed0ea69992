package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"slipway/launch/rankset"
)

// departureTime is how long ranks get to start moving after a command that gdb itself has run.
const departureTime = 3 * time.Second

// checkPresent returns an error unless some rank of a set is under the debugger.
func (c *Console) checkPresent(set rankset.Set) error {
	switch {
	case len(c.ranks) == 0:
		return errEnded
	case len(c.present(set)) == 0:
		return fmt.Errorf("no rank of %s is under the debugger, which has %s", set, named(c.present(nil)))
	}
	return nil
}

// checkStopped returns an error unless some rank of a set is stopped.
func (c *Console) checkStopped(set rankset.Set) error {
	if err := c.checkPresent(set); err != nil {
		return err
	}
	if len(c.stopped(set)) == 0 {
		return fmt.Errorf("%s: running; Ctrl-C or interrupt pauses, and wait waits for a stop", named(c.present(set)))
	}
	return nil
}

// move sends a request that resumes the stopped ranks of a set, and returns those once the events have told of it.
func (c *Console) move(set rankset.Set, command, granularity string) ([]int, error) {
	if err := c.checkStopped(set); err != nil {
		return nil, err
	}
	moving := c.stopped(set)
	arguments := object{
		"ranks":       rankset.Of(moving...).String(),
		"threadId":    c.ranks[moving[0]].ThreadID,
		"granularity": granularity,
	}
	if c.hasSelection(set) {
		arguments["threadId"] = c.selected.thread
	}
	return moving, c.depart(moving, nil, func() error { return c.do(command, arguments) })
}

// depart calls send, and waits until the ranks have left their stops, or until the timer fires.
func (c *Console) depart(ranks []int, timer <-chan time.Time, send func() error) error {
	var stops []*stop
	for _, rank := range ranks {
		stops = append(stops, c.ranks[rank])
	}
	if err := send(); err != nil {
		return err
	}
	for slices.ContainsFunc(stops, func(s *stop) bool { return c.ranks[s.Rank] == s }) && !c.interrupted {
		if timedOut, err := c.wait(timer, false); timedOut || err != nil {
			return err
		}
	}
	return nil
}

// resume is continue.
func (c *Console) resume(in invocation) error {
	if in.text != "" {
		return errors.New("continue takes no argument; ignore passes over a breakpoint's hits")
	}
	if err := c.checkPresent(in.ranks); err != nil {
		return err
	}
	if len(c.stopped(in.ranks)) > 0 {
		if _, err := c.move(in.ranks, "continue", ""); err != nil {
			return err
		}
	}
	if in.background {
		return nil
	}
	return c.awaitResumed(c.present(in.ranks))
}

// stepper returns the command for a kind of step, which takes a count.
func stepper(command, granularity string) func(*Console, invocation) error {
	return func(c *Console, in invocation) error {
		count, err := readCount(in.text)
		if err != nil {
			return err
		}
		if in.background && count > 1 {
			return errors.New("only a single step can go on in the background")
		}
		for ; ; count-- {
			moving, err := c.move(in.ranks, command, granularity)
			if err != nil || in.background {
				return err
			}
			if err := c.awaitResumed(moving); err != nil {
				return err
			}
			wentAstray := func(rank int) bool { return c.ranks[rank] == nil || c.ranks[rank].Reason != "step" }
			if count == 1 || slices.ContainsFunc(moving, wentAstray) || c.interrupted {
				return nil
			}
		}
	}
}

// readCount reads a number above 0, which is 1 if it is left out.
func readCount(text string) (int, error) {
	count, err := strconv.Atoi(cmp.Or(text, "1"))
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%q is not a number above 0", text)
	}
	return count, nil
}

func (c *Console) finish(in invocation) error {
	if in.text != "" {
		return errors.New("finish takes no argument")
	}
	s, err := c.selectionIn(in.ranks)
	if err != nil {
		return err
	}
	// The session would let a rank without a caller run to its end.
	stacks := c.stacksOf(c.stopped(in.ranks), s.index+2)
	returning := slices.DeleteFunc(c.stopped(in.ranks), func(rank int) bool { return len(stacks[rank]) < s.index+2 })
	if len(returning) == 0 {
		return fmt.Errorf("%s is the outermost frame, so there is no caller to return to", s.frame.Name)
	}
	in.ranks = rankset.Of(returning...)
	if s.index > 0 {
		// The protocol leaves only the innermost frame.
		return c.moveByGdb(in)
	}
	return stepper("stepOut", "")(c, in)
}

// moveByGdb runs one of gdb's own commands that resume.
func (c *Console) moveByGdb(in invocation) error {
	if err := c.checkStopped(in.ranks); err != nil {
		return err
	}
	moving := c.stopped(in.ranks)
	err := c.depart(moving, time.After(departureTime), func() error {
		return c.execInGdb(rankset.Of(moving...), in.name+" "+in.text)
	})
	if err != nil || in.background {
		return err
	}
	return c.awaitResumed(moving)
}

// returnNow is the command return, after which the ranks are elsewhere without having run.
func (c *Console) returnNow(in invocation) error {
	if _, err := c.merged(in.ranks, "return "+in.text, asCommand); err != nil {
		return err
	}
	c.selected = selection{}
	return c.frame(invocation{ranks: in.ranks})
}

// advance runs to a place, through a temporary breakpoint, or until the innermost function returns.
func (c *Console) advance(in invocation) error {
	if in.text == "" {
		return c.moveByGdb(in)
	}
	if err := c.checkStopped(in.ranks); err != nil {
		return err
	}
	b := &breakpoint{temporary: true, isGoal: true, ranks: rankset.Of(c.stopped(in.ranks)...)}
	if err := c.locate(b, in.text); err != nil {
		return err
	}
	if err := c.addBreakpoint(b); err != nil {
		return err
	}
	if !b.placed.Verified {
		return errors.Join(errors.New(b.placed.Message), c.removeBreakpoints(b))
	}
	if err := c.leaveFunctions(c.stopped(in.ranks)); err != nil {
		return errors.Join(err, c.retire(map[*breakpoint][]int{b: c.stopped(in.ranks)}))
	}
	if in.background {
		return nil
	}
	return c.awaitResumed(c.present(in.ranks))
}

// leaveFunctions has ranks run until their innermost function returns. Those continue that have no caller, or that are
// within a library, whose return is of no interest.
func (c *Console) leaveFunctions(ranks []int) error {
	stacks := c.stacksOf(ranks, 2)
	byCommand := map[string][]int{}
	for _, rank := range ranks {
		command := "continue"
		if frames := stacks[rank]; len(frames) > 1 && frames[0].isUsers() {
			command = "stepOut"
		}
		byCommand[command] = append(byCommand[command], rank)
	}
	for command, alike := range byCommand {
		if _, err := c.move(rankset.Of(alike...), command, ""); err != nil {
			return err
		}
	}
	return nil
}

func (c *Console) interrupt(in invocation) error {
	if err := c.checkPresent(in.ranks); err != nil {
		return err
	}
	running := c.running(in.ranks)
	if err := c.pause(running); err != nil {
		return err
	}
	return c.await(running, untilAllPause)
}

func (c *Console) pause(ranks []int) error {
	if len(ranks) == 0 {
		return nil
	}
	return c.do("pause", object{"ranks": rankset.Of(ranks...).String(), "threadId": ranks[0] + 1})
}

// pauseAtPrompt pauses the ranks in focus, or the others if those have stopped.
func (c *Console) pauseAtPrompt() error {
	switch {
	case len(c.running(c.focus)) > 0:
		return c.interrupt(invocation{ranks: c.focus})
	case len(c.running(nil)) > 0:
		return c.interrupt(invocation{})
	}
	return nil
}

// waitForRanks is the command wait.
func (c *Console) waitForRanks(in invocation) error {
	return c.await(c.present(in.ranks), untilAllStop)
}
