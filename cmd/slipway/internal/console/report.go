package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slipway/launch/rankset"
)

// report tells of the ranks that have stopped or ended since the last report, with equal stops merged.
func (c *Console) report() error {
	if len(c.left) > 0 && len(c.ranks) > 0 {
		c.screen.print("%s: ended", named(c.left))
	}
	c.left = nil
	ranks, stops := c.unreported(), map[int]*stop{}
	if len(ranks) == 0 {
		return nil
	}
	for _, rank := range ranks {
		stops[rank] = c.ranks[rank]
		stops[rank].reported = true
	}
	// A crash is what matters most.
	slices.SortStableFunc(ranks, func(a, b int) int { return urgency(stops[b]) - urgency(stops[a]) })
	stacks := c.stacksOf(ranks, topFrames)
	heading := func(rank int) string { return c.describeStop(stops[rank], stacks[rank]) }
	for _, group := range groupRanks(ranks, heading) {
		c.screen.print("%s: %s", named(group), heading(group[0]))
		c.printTexts(group, stops)
		if frames := stacks[group[0]]; len(frames) > 0 {
			c.printLineOf(frames[usersFrame(frames)])
		}
	}
	c.selectAfter(ranks, stops, stacks)
	return errors.Join(c.countHits(stops), c.showDisplays(ranks))
}

func urgency(s *stop) int {
	if s.Reason == "exception" {
		return 1
	}
	return 0
}

// describeStop is such as "breakpoint 1, main at pi.c:25".
func (c *Console) describeStop(s *stop, frames []frame) string {
	var parts []string
	for _, b := range c.breakpoints.hitBy(s) {
		parts = append(parts, b.title())
	}
	switch {
	case len(parts) > 0 || s.Reason == "step" || s.Reason == "entry":
	case s.Reason == "pause":
		parts = append(parts, "paused")
	default:
		why := cmp.Or(s.Description, s.Reason, "stopped")
		parts = append(parts, strings.ToLower(why[:1])+why[1:])
	}
	if len(frames) > 0 {
		index := usersFrame(frames)
		parts = append(parts, frames[index].String())
		if index > 0 {
			parts = append(parts, "in "+frames[index-1].Name)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "stopped")
}

// printTexts prints what the ranks of a group have to add, such as an error's message or a watchpoint's values.
func (c *Console) printTexts(group []int, stops map[int]*stop) {
	for _, same := range groupRanks(group, func(rank int) string { return stops[rank].Text }) {
		s := stops[same[0]]
		text := strings.TrimSpace(s.Text)
		if strings.Contains(s.Description, text) && len(s.HitBreakpointIDs) == 0 || text == "" {
			continue
		}
		if len(same) < len(group) {
			text = fmt.Sprintf("%s: %s", rankset.Of(same...), text)
		}
		c.screen.print("  %s", strings.ReplaceAll(text, "\n", "\n  "))
	}
}

// selectAfter selects a rank that has just stopped: one that has crashed, else the one that was selected, else the
// first. A stop that comes while the user looks at another rank leaves that selected.
func (c *Console) selectAfter(ranks []int, stops map[int]*stop, stacks map[int][]frame) {
	ranks = slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool {
		return !c.focus.Covers(rank) || len(stacks[rank]) == 0
	})
	if len(ranks) == 0 || c.hasSelection(nil) {
		return
	}
	rank := ranks[0]
	if slices.Contains(ranks, c.selected.rank) && urgency(stops[c.selected.rank]) == urgency(stops[rank]) {
		rank = c.selected.rank
	}
	c.choose(newSelection(stops[rank], stops[rank].ThreadID, stacks[rank]))
}
