package console

import (
	"errors"
	"slices"
	"strings"
	"time"

	"slipway/launch/rankset"
)

// A rank that is stopped may keep others waiting in MPI for ever, so a wait for those must end somehow.
const (
	// settleTime is how long after a stop a person waits for further ones, to be told of them together.
	settleTime = 750 * time.Millisecond
	// A script waits on for as long as the other ranks get anywhere. Their stacks are compared at this interval,
	// and they count as held up once those have stayed the same so many times. A rank outside MPI may just be in a
	// long call of a library.
	lookInterval                                   = 2 * time.Second
	stillLooks, stillLooksInMPI, stillLooksAtCrash = 30, 4, 1
)

// waitKind says whether a wait may end while some of its ranks still run.
type waitKind bool

const untilAllStop, untilOthersAreHeldUp waitKind = true, false

// awaiting is one wait for ranks to stop or end.
type awaiting struct {
	*Console
	awaited rankset.Set
	kind    waitKind
	// paused is whether Ctrl-C has been pressed once.
	paused bool
	timer  <-chan time.Time
	// stacks is where the running ranks were at the last look, and still counts the looks that found no change.
	stacks string
	still  int
}

// await waits for ranks to stop or end, and reports on them. Ctrl-C pauses them, and a second one ends the wait.
func (c *Console) await(ranks []int, kind waitKind) error {
	if len(ranks) > 0 {
		a := &awaiting{Console: c, awaited: rankset.Of(ranks...), kind: kind}
		if err := a.run(); err != nil {
			return errors.Join(err, c.report())
		}
	}
	// The job's last output and its exit code come after the end of its last rank.
	for len(c.ranks) == 0 && !c.ended && !c.interrupted {
		if _, err := c.wait(nil, false); err != nil {
			return err
		}
	}
	c.interrupted = false
	return c.report()
}

func (a *awaiting) run() error {
	for stops := -1; len(a.running(a.awaited)) > 0; {
		if now := len(a.unreported()); now != stops {
			stops, a.still = now, 0
			a.setTimer()
		}
		if err := a.heedUser(); err != nil {
			return err
		}
		if len(a.running(a.awaited)) == 0 {
			break
		}
		timedOut, err := a.wait(a.timer, a.wantsInput)
		if err != nil {
			return err
		}
		if timedOut && (a.settles() || a.areHeldUp()) {
			return nil
		}
		if timedOut {
			a.setTimer()
		}
	}
	return nil
}

// settles reports whether a person has a stop to look at.
func (a *awaiting) settles() bool { return a.attended() && len(a.unreported()) > 0 }

func (a *awaiting) setTimer() {
	switch {
	case a.kind == untilAllStop || a.paused:
		a.timer = nil
	case a.settles():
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
	case a.interrupted && a.paused:
		a.interrupted = false
		return errInterrupted
	case a.interrupted:
		a.interrupted, a.wantsInput, a.paused, a.timer = false, false, true, nil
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
	stacks, err := a.ask(rankset.Of(running...), "-stacks", nil)
	if err != nil || stacks != a.stacks {
		a.stacks, a.still = stacks, 0
		return false
	}
	a.still++
	needed := stillLooks
	switch {
	case slices.ContainsFunc(stopped, func(rank int) bool { return a.ranks[rank].Reason == "exception" }):
		needed = stillLooksAtCrash
	case areAllInMPI(stacks):
		needed = stillLooksInMPI
	}
	if a.still < needed || a.interrupted {
		return false
	}
	a.complain(a.report())
	a.screen.note("still running, and perhaps waiting for %s:\n%s", named(stopped), stacks)
	return true
}

// areAllInMPI reports whether each of some merged stacks has a function of MPI.
func areAllInMPI(stacks string) bool {
	for stack := range strings.SplitSeq(strings.ToLower(stacks), "\nrank") {
		if !strings.Contains(stack, "\n  mpi_") && !strings.Contains(stack, "\n  pmpi_") {
			return false
		}
	}
	return true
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
