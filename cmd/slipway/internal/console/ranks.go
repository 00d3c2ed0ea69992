package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/rankset"
)

// readRanks reads "0,2-3", with or without brackets, or "all", which is nil.
func readRanks(text string) (rankset.Set, error) {
	set, err := rankset.Parse(strings.Trim(text, " []"))
	if err != nil {
		return nil, fmt.Errorf("a list of ranks %w", err)
	}
	return set, nil
}

// setFocus is the command focus.
func (c *Console) setFocus(in invocation) error {
	set := in.ranks
	if in.text != "" {
		var err error
		if set, err = readRanks(in.text); err != nil {
			return err
		}
	}
	if err := c.checkPresent(set); err != nil && set != nil {
		return err
	}
	c.focus = set
	if len(c.ranks) == 0 {
		return nil
	}
	c.screen.print("commands act on %s", named(c.present(set)))
	if c.hasSelection(set) || len(c.stopped(set)) == 0 {
		return nil
	}
	return c.frame(invocation{ranks: set})
}

// selectRank is the command rank.
func (c *Console) selectRank(in invocation) error {
	if in.text == "" {
		return c.frame(in)
	}
	rank, err := strconv.ParseUint(in.text, 10, 31)
	if err != nil {
		return fmt.Errorf("%q is not the number of a rank; focus takes several", in.text)
	}
	if !c.focus.Covers(int(rank)) {
		return fmt.Errorf("rank %d is not in focus; see focus", rank)
	}
	return c.frame(invocation{ranks: rankset.Of(int(rank))})
}

// infoRanks says where all ranks are, whatever the focus.
func (c *Console) infoRanks(in invocation) error {
	if err := c.checkPresent(in.named); err != nil {
		return err
	}
	ranks := c.present(in.named)
	stacks := c.stacksOf(ranks, topFrames)
	state := func(rank int) string {
		if c.ranks[rank] == nil {
			return "running"
		}
		return c.describeStop(c.ranks[rank], stacks[rank])
	}
	for _, group := range groupRanks(ranks, state) {
		c.screen.print("%s: %s", named(group), state(group[0]))
	}
	return nil
}

// threadsOf returns the selection within a set, and the threads of its rank.
func (c *Console) threadsOf(set rankset.Set) (selection, []thread, error) {
	s, err := c.selectionIn(set)
	if err != nil {
		return s, nil, err
	}
	threads, err := c.threads()
	return s, slices.DeleteFunc(threads, func(t thread) bool { return t.Rank != s.rank }), err
}

func (c *Console) infoThreads(in invocation) error {
	s, threads, err := c.threadsOf(in.ranks)
	if err != nil {
		return err
	}
	var waits []func() ([]frame, error)
	for _, t := range threads {
		waits = append(waits, c.requestFrames(t.Id, 0, topFrames))
	}
	for i, t := range threads {
		mark, place := " ", "no stack"
		if t.Id == s.thread {
			mark = ">"
		}
		if frames, err := waits[i](); err == nil {
			place = frames[usersFrame(frames)].String()
		}
		c.screen.print("%s %-2d %s: %s", mark, i+1, t.Name, place)
	}
	return nil
}

// selectThread is the command thread, which leaves thread apply and its like to gdb.
func (c *Console) selectThread(in invocation) error {
	number, err := strconv.Atoi(in.text)
	if in.text == "" {
		return c.infoThreads(in)
	}
	if err != nil {
		return c.execInGdb(in.ranks, "thread "+in.text)
	}
	s, threads, err := c.threadsOf(in.ranks)
	if err != nil {
		return err
	}
	if number < 1 || number > len(threads) {
		return fmt.Errorf("rank %d has no thread %d; see info threads", s.rank, number)
	}
	frames, err := c.requestFrames(threads[number-1].Id, 0, mostFrames)()
	if err != nil {
		return err
	}
	c.showSelection(newSelection(s.stop, threads[number-1].Id, frames))
	return nil
}
