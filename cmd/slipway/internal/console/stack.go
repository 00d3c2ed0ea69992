package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"slipway/launch/rankset"
)

const (
	// topFrames is as many as come with a stop, and so cost no round trip.
	topFrames = 20
	// mostFrames bounds the backtrace of a recursion that has run away.
	mostFrames = 200
)

type frame dap.StackFrame

// String is such as "main at pi.c:25".
func (f frame) String() string {
	if f.Source == nil {
		return f.Name
	}
	return fmt.Sprintf("%s at %s:%d", f.Name, shortPath(*f.Source), f.Line)
}

func (f frame) isUsers() bool { return f.Source != nil && f.PresentationHint != "subtle" }

// usersFrame returns the index of the innermost frame that is in the user's own code, or else 0.
func usersFrame(frames []frame) int { return max(slices.IndexFunc(frames, frame.isUsers), 0) }

// selection is the frame that expressions and listings are about. The session has each other rank answer from its
// innermost frame of the same function.
type selection struct {
	// stop is that of the rank. The selection lasts as long as it does.
	stop                *stop
	rank, thread, index int
	frame               frame
	// moved is whether the user has chosen the frame.
	moved bool
}

func newSelection(s *stop, thread int, frames []frame) selection {
	index := usersFrame(frames)
	return selection{stop: s, rank: s.Rank, thread: thread, index: index, frame: frames[index]}
}

func (c *Console) choose(s selection) {
	c.selected = s
	c.listing.showAround(s.frame.Source, s.frame.Line)
}

// hasSelection reports whether the selected rank is one of a set, and is still stopped.
func (c *Console) hasSelection(set rankset.Set) bool {
	s := c.selected
	return s.stop != nil && c.ranks[s.rank] == s.stop && set.Covers(s.rank)
}

// selectionIn returns the selection if it is about a rank of the set, and otherwise one for its first stopped rank.
func (c *Console) selectionIn(set rankset.Set) (selection, error) {
	if c.hasSelection(set) {
		return c.selected, nil
	}
	if err := c.checkStopped(set); err != nil {
		return selection{}, err
	}
	s := c.ranks[c.stopped(set)[0]]
	frames, err := c.requestFrames(s.ThreadID, 0, mostFrames)()
	if err != nil {
		return selection{}, err
	}
	return newSelection(s, s.ThreadID, frames), nil
}

// requestFrames asks for part of a thread's stack. The function that it returns gives an error if there are no frames.
func (c *Console) requestFrames(thread, from, count int) func() ([]frame, error) {
	wait := request[struct{ StackFrames []frame }](c, "stackTrace", object{
		"threadId":   thread,
		"startFrame": from,
		"levels":     count,
	})
	return func() ([]frame, error) {
		body, err := wait()
		if err == nil && len(body.StackFrames) == 0 {
			err = errNoFrame
		}
		return body.StackFrames, err
	}
}

var errNoFrame = errors.New("there is no such frame")

// stacksOf returns the innermost frames of stopped ranks, and more where those do not reach the user's code.
// A rank whose stack cannot be had is left out.
func (c *Console) stacksOf(ranks []int, count int) map[int][]frame {
	waits := map[int]func() ([]frame, error){}
	for _, rank := range ranks {
		if c.hasSelection(rankset.Of(rank)) {
			waits[rank] = c.requestFrames(c.selected.thread, 0, count)
		} else if s := c.ranks[rank]; s != nil {
			waits[rank] = c.requestFrames(s.ThreadID, 0, count)
		}
	}
	stacks := map[int][]frame{}
	var deep []int
	for rank, wait := range waits {
		stacks[rank], _ = wait()
		if len(stacks[rank]) == count && count < mostFrames && !slices.ContainsFunc(stacks[rank], frame.isUsers) {
			deep = append(deep, rank)
		}
	}
	if len(deep) > 0 {
		for rank, frames := range c.stacksOf(deep, mostFrames) {
			stacks[rank] = frames
		}
	}
	return stacks
}

// backtrace prints the stacks of stopped ranks with the numbers that frame takes, and those of running ranks without.
func (c *Console) backtrace(in invocation) error {
	if err := c.checkPresent(in.ranks); err != nil {
		return err
	}
	if strings.TrimPrefix(in.text, "-") == "full" {
		return c.printAnswer(in.ranks, "-stacks variables")
	}
	count, err := readCount(cmp.Or(in.text, strconv.Itoa(mostFrames)))
	if err != nil {
		return err
	}
	stopped, running := c.stopped(in.ranks), c.running(in.ranks)
	stacks := c.stacksOf(stopped, max(count, mostFrames)+1)
	// Ranks that wait in the same call are at ever different places within it, which would keep them apart.
	start := func(rank int) int {
		if s := c.ranks[rank]; s == nil || s.Reason != "pause" || len(stopped) == 1 {
			return 0
		}
		return max(usersFrame(stacks[rank])-1, 0)
	}
	for _, group := range groupRanks(stopped, func(rank int) string { return fmt.Sprint(stacks[rank][start(rank):]) }) {
		shown, marked := group[0], -1
		if c.hasSelection(rankset.Of(group...)) {
			shown, marked = c.selected.rank, c.selected.index
		}
		c.screen.print("%s:", named(group))
		c.printFrames(stacks[shown], start(shown), count, marked)
	}
	if len(running) == 0 {
		return nil
	}
	if len(stopped) > 0 {
		c.screen.print("running:")
	}
	return c.printAnswer(rankset.Of(running...), "-stacks")
}

func (c *Console) printFrames(frames []frame, start, count, marked int) {
	if len(frames) == 0 {
		c.screen.print("  (no stack)")
	}
	for index := start; index < len(frames); index++ {
		switch index {
		case start + count:
			c.screen.print("  (more frames follow)")
			return
		case marked:
			c.screen.print("> #%-2d %s", index, frames[index])
		default:
			c.screen.print("  #%-2d %s", index, frames[index])
		}
	}
}

// climber returns up, for a direction of 1, or down, for -1.
func climber(direction int) func(*Console, invocation) error {
	return func(c *Console, in invocation) error {
		count, err := readCount(in.text)
		if err != nil {
			return err
		}
		s, err := c.selectionIn(in.ranks)
		if err != nil {
			return err
		}
		count = min(count, 1<<20)
		frames, err := c.requestFrames(s.thread, 0, s.index+count+1)()
		if err != nil {
			return err
		}
		index := max(min(s.index+direction*count, len(frames)-1), 0)
		switch {
		case index != s.index:
			return c.selectFrame(s, index, frames[index])
		case direction > 0:
			return errors.New("this is the outermost frame")
		}
		return errors.New("this is the innermost frame")
	}
}

// frame shows the selected frame, or selects one by its number or its function.
func (c *Console) frame(in invocation) error {
	s, err := c.selectionIn(in.ranks)
	if err != nil {
		return err
	}
	if in.text == "" {
		c.showSelection(s)
		return nil
	}
	if index, err := strconv.ParseUint(strings.TrimPrefix(in.text, "level "), 10, 31); err == nil {
		frames, err := c.requestFrames(s.thread, int(index), 1)()
		if err != nil {
			return fmt.Errorf("rank %d, frame %d: %w", s.rank, index, err)
		}
		return c.selectFrame(s, int(index), frames[0])
	}
	frames, err := c.requestFrames(s.thread, 0, mostFrames)()
	if err != nil {
		return err
	}
	function := strings.TrimPrefix(in.text, "function ")
	index := slices.IndexFunc(frames, func(f frame) bool { return f.Name == function })
	if index < 0 {
		return fmt.Errorf("rank %d has no frame of %s", s.rank, function)
	}
	return c.selectFrame(s, index, frames[index])
}

func (c *Console) selectFrame(s selection, index int, f frame) error {
	s.index, s.frame, s.moved = index, f, true
	c.showSelection(s)
	return nil
}

// showSelection makes a selection, and prints it.
func (c *Console) showSelection(s selection) {
	c.choose(s)
	c.screen.print("rank %d: #%d %s", s.rank, s.index, s.frame)
	c.printLineOf(s.frame)
}
