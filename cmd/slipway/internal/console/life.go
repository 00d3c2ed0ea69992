package console

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var errEnded = errors.New("the program has ended; run starts it again")

// begin sends launch, attach or restart, and then lets the ranks come to their first stop.
func (c *Console) begin(command string, arguments object) error {
	if err := c.do(command, arguments); err != nil {
		return err
	}
	c.program = program{job: c.job, ranks: c.ranks, unconfigured: c.unconfigured}
	c.selected, c.listing = selection{}, listing{}
	threads, err := c.threads()
	if err != nil {
		return err
	}
	for _, t := range threads {
		c.join(t.Rank)
	}
	if !c.unconfigured {
		return nil
	}
	c.unconfigured = false
	// An old session's job id is taken.
	delete(c.options.Arguments, "id")
	return errors.Join(c.restoreBreakpoints(), c.restoreCatches(), c.do("configurationDone", nil))
}

// atEntry reports whether no rank has moved since its start.
func (c *Console) atEntry() bool {
	hasMoved := func(rank int) bool { return c.ranks[rank] == nil || c.ranks[rank].Reason != "entry" }
	return len(c.ranks) > 0 && !slices.ContainsFunc(c.present(nil), hasMoved)
}

func (c *Console) restart(in invocation) error {
	if in.text != "" {
		return errors.New("the program keeps the arguments of its launch; quit, and give others to slipway debug")
	}
	if err := c.startAgain(); err != nil {
		return err
	}
	return c.awaitStart()
}

func (c *Console) startAgain() error {
	if !c.ended {
		return c.begin("restart", nil)
	}
	// The adapter keeps a session that has ended by itself, until it is told to drop it.
	if err := c.do("terminate", nil); err != nil {
		return err
	}
	return c.begin("launch", c.options.Arguments)
}

// start is restart, unless the ranks are at their start.
func (c *Console) start(in invocation) error {
	switch {
	case c.attached() && !c.atEntry():
		return errors.New("the program was started elsewhere; continue lets it go on")
	case c.atEntry() && in.text == "":
		return nil
	case in.text == "" && !c.confirm("The program has been started already. Start it from the beginning?"):
		return errNotConfirmed
	}
	return c.restart(in)
}

func (c *Console) run(in invocation) error {
	if err := c.start(in); err != nil {
		return err
	}
	return c.resume(invocation{background: in.background})
}

var errNotConfirmed = errors.New("not confirmed")

// confirm asks before something that would cost a live job its state. As in gdb, only a person is asked.
func (c *Console) confirm(question string) bool {
	if !c.attended() || c.noConfirm || c.ended {
		return true
	}
	for {
		answer, err := c.input.Ask(c.ctx, question+" (y or n) ", true)
		answer = strings.ToLower(strings.TrimSpace(answer))
		switch {
		case err != nil:
			return errors.Is(err, io.EOF)
		case answer == "y" || answer == "yes":
			return true
		case answer == "n" || answer == "no":
			return false
		}
	}
}

// subject names what is being debugged.
func (c *Console) subject() string {
	if c.job == "" {
		return "the process"
	}
	return "job " + c.job
}

func (c *Console) kill(in invocation) error {
	switch {
	case in.text != "":
		return errors.New("kill takes no argument, and ends all ranks")
	case c.ended:
		return errEnded
	case !c.confirm(fmt.Sprintf("End %s?", c.subject())):
		return errNotConfirmed
	}
	err := c.do("terminate", nil)
	for !c.ended && c.failure() == nil {
		_, _ = c.wait(nil, false)
	}
	c.killed, c.exitCode = true, nil
	if err == nil {
		c.screen.note("%s is cancelled", c.subject())
	}
	return err
}

func (c *Console) quit(in invocation) error {
	switch {
	case in.text != "":
		return errors.New("quit takes no argument")
	case !c.attached() && !c.confirm(fmt.Sprintf("This cancels %s, which detach would leave running. Quit?", c.subject())):
		return errNotConfirmed
	}
	return c.leave(!c.attached())
}

func (c *Console) detach(in invocation) error {
	if in.text != "" {
		return errors.New("detach takes no argument, and lets go of all ranks")
	}
	return c.leave(false)
}

// leave ends the session, and says what has become of a job that was live.
func (c *Console) leave(terminate bool) error {
	c.over = true
	wasLive := len(c.ranks) > 0
	if err := c.do("disconnect", object{"terminateDebuggee": terminate}); err != nil {
		return err
	}
	switch {
	case !wasLive:
	case terminate:
		c.screen.note("%s is cancelled", c.subject())
	case c.job != "":
		c.screen.note("job %s goes on; see slipway logs -f %[1]s", c.job)
	}
	return nil
}
