package console

import (
	"errors"
	"slices"
	"time"

	"slipway/launch/debug"
	"slipway/launch/rankset"
)

// A rank that is stopped may keep others waiting in MPI for ever, so a wait for those must end somehow.
const (
	// settleTime is how long after a stop a person waits for further ones, to be told of them together.
	settleTime = 750 * time.Millisecond
	// joinTime is how long the start waits for ranks that a launcher has announced. With debug.ranks, some never come.
	joinTime = 30 * time.Second
	// A script waits on for as long as the other ranks get anywhere. Their stacks are compared at this interval,
	// and they count as held up once those have stayed the same so many times. A rank outside MPI may just be in a
	// long call of a library.
	lookInterval                                   = 2 * time.Second
	stillLooks, stillLooksInMPI, stillLooksAtCrash = 30, 4, 1
)

// waitKind says when a wait ends.
type waitKind int

const (
	untilAllStop waitKind = iota
	// untilAllPause is untilAllStop for ranks that have been told to.
	untilAllPause
	// untilOthersAreHeldUp may end while some of the ranks still run.
	untilOthersAreHeldUp
)

// awaiting is one wait for ranks to stop or end.
type awaiting struct {
	*Console
	awaited rankset.Set
	kind    waitKind
	timer   <-chan time.Time
	// stacks is where the running ranks were at the last look, and still counts the looks that found no change.
	stacks string
	still  int
}

// awaitResumed is await for ranks that a command has resumed.
func (c *Console) awaitResumed(ranks []int) error {
	ranks, err := c.withoutWorkers(ranks)
	if err != nil {
		return err
	}
	return c.await(ranks, untilOthersAreHeldUp)
}

// awaitStart waits for the first stop of all ranks, also of those that a launcher such as torchrun is yet to start.
func (c *Console) awaitStart() error {
	var timer <-chan time.Time
	for !c.ended && !c.interrupted {
		if _, err := c.threads(); err != nil {
			return err
		}
		own := slices.DeleteFunc(c.present(nil), c.isWorker)
		switch {
		case len(own) == 0 || len(c.running(rankset.Of(own...))) > 0:
			timer = nil
		case len(own)+len(c.left) >= c.size:
			return c.report()
		case timer == nil:
			timer = time.After(joinTime)
		}
		timedOut, err := c.awaitChange(timer)
		if err != nil {
			return err
		}
		if timedOut {
			c.screen.note("only %d of %d ranks have joined so far", len(own), c.size)
			return c.report()
		}
	}
	return c.await(c.present(nil), untilAllStop)
}

// awaitChange waits until a rank has come, gone or stopped, the session has ended, or Ctrl-C is pressed.
func (c *Console) awaitChange(timer <-chan time.Time) (timedOut bool, err error) {
	for seen := c.changes; c.changes == seen && !c.interrupted && !timedOut && err == nil; {
		timedOut, err = c.wait(timer, false)
	}
	return timedOut, err
}

// await waits for ranks to stop or end, and reports on them. Ctrl-C pauses them, and a second one ends the wait.
func (c *Console) await(ranks []int, kind waitKind) error {
	a := &awaiting{Console: c, awaited: rankset.Of(ranks...), kind: kind}
	if len(ranks) > 0 {
		if err := a.run(); err != nil {
			return errors.Join(err, c.report())
		}
	}
	isAtEntry := func(rank int) bool { return c.ranks[rank].Reason == "entry" }
	if a.kind == untilOthersAreHeldUp && slices.ContainsFunc(c.unreported(), isAtEntry) {
		// The program was a launcher, whose workers are coming.
		return c.awaitStart()
	}
	// The job's last output and its exit code come after the end of its last rank.
	for len(c.ranks) == 0 && !c.ended && !c.interrupted && !c.over {
		if _, err := c.wait(nil, false); err != nil {
			return err
		}
	}
	c.interrupted = false
	err := c.report()
	if a.kind == untilAllPause {
		// Commands that resume would undo the Ctrl-C.
		c.actions.due = nil
	}
	return err
}

func (a *awaiting) run() error {
	for stops := -1; ; {
		if now := len(a.unreported()); now != stops {
			stops, a.still = now, 0
			a.setTimer()
		}
		if err := a.heedUser(); err != nil {
			return err
		}
		if len(a.running(a.awaited)) > 0 {
			timedOut, err := a.wait(a.timer, a.wantsInput)
			if err != nil {
				return err
			}
			if !timedOut {
				continue
			}
		}
		if a.isOver() {
			return nil
		}
		stops = len(a.unreported())
		a.setTimer()
	}
}

// isOver is asked when no awaited rank runs, or the timer has fired. It first runs the breakpoints' commands, which
// may resume ranks.
func (a *awaiting) isOver() bool {
	news := a.unreported()
	if a.awaitsActions() && a.kind != untilAllPause {
		a.complain(a.report())
		a.runActions()
		news = slices.DeleteFunc(news, func(rank int) bool { return a.ranks[rank] == nil || !a.ranks[rank].reported })
	}
	switch {
	case a.over:
		return true
	case a.awaitsActions() && a.kind != untilAllPause:
		return false
	case len(a.running(a.awaited)) == 0:
		return true
	case a.kind == untilAllStop:
		return false
	}
	// A person has a stop to look at.
	return a.attended() && len(news) > 0 || a.areHeldUp()
}

func (a *awaiting) setTimer() {
	switch {
	case a.kind == untilAllPause:
		a.timer = nil
	case a.awaitsActions() || a.attended() && len(a.unreported()) > 0:
		a.timer = time.After(settleTime)
	default:
		a.timer = time.After(lookInterval)
	}
}

// heedUser acts on Ctrl-C, and passes on a line that the program waits for.
func (a *awaiting) heedUser() error {
	if a.wantsInput {
		if line := a.takeLine(); line != nil {
			return a.sendInput(line.Text, line.Err != nil)
		}
	}
	switch {
	case a.interrupted && a.kind == untilAllPause:
		a.interrupted = false
		return errInterrupted
	case a.interrupted:
		a.interrupted, a.wantsInput, a.kind, a.timer = false, false, untilAllPause, nil
		return a.pause(a.running(a.awaited))
	case a.wantsInput:
		a.prompt("input> ")
	}
	return nil
}

// areHeldUp looks whether the running ranks get nowhere while others are stopped, and then says where they are.
func (a *awaiting) areHeldUp() bool {
	stopped, running := a.stopped(nil), a.running(a.awaited)
	if len(stopped) == 0 || a.wantsInput {
		return false
	}
	hasCrashed := func(rank int) bool { return a.ranks[rank] != nil && a.ranks[rank].Reason == "exception" }
	merged, err := call[debug.Stacks](a.Console, "slipway/stacks", object{"ranks": rankset.Of(running...).String()})
	stacks := merged.WithWarnings()
	if err != nil || stacks != a.stacks {
		a.stacks, a.still = stacks, 0
		return false
	}
	a.still++
	if _, err := a.threads(); err != nil {
		return false
	}
	needed := stillLooks
	switch {
	case slices.ContainsFunc(stopped, hasCrashed), slices.ContainsFunc(stopped, a.isWorker):
		needed = stillLooksAtCrash
	case areAllInMPI(merged):
		needed = stillLooksInMPI
	}
	if a.still < needed || a.interrupted {
		return false
	}
	a.complain(a.report())
	a.screen.note("still running, and perhaps waiting for %s:\n%s", named(stopped), stacks)
	return true
}

func areAllInMPI(stacks debug.Stacks) bool {
	return stacks.Missing == "" && !slices.ContainsFunc(stacks.Groups, func(group debug.Group) bool { return !group.InMPI })
}

// sendInput gives the program a line of its standard input, or the end of that.
func (c *Console) sendInput(line string, end bool) error {
	c.wantsInput = false
	if end {
		return c.do("slipway/input", object{"end": true})
	}
	return c.do("slipway/input", object{"text": line + "\n"})
}

// typeInput is the command input.
func (c *Console) typeInput(in invocation) error { return c.sendInput(in.text, false) }

// endInput is the command eof.
func (c *Console) endInput(invocation) error { return c.sendInput("", true) }
