package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/google/go-dap"

	"slipway/launch/rankset"
)

// breakpoint is a breakpoint or a watchpoint. The protocol can only replace a whole group of them, and gives a new id
// to one that changes, so the console keeps them, and numbers them itself.
type breakpoint struct {
	// number is 0 for one that the console has set for its own ends.
	number int

	// It is at a line of a source, a function or an address, or else it watches an expression.
	source                  *dap.Source
	line                    int
	function, address       string
	watched, dataID, access string

	ranks               rankset.Set
	condition, printf   string
	ignore              int
	temporary, disabled bool
	actions             []string
	// isGoal is for that of until or advance, which a rank gives up at any stop.
	isGoal bool

	placed placement
	hits   int
}

// placement is what the session says of a breakpoint.
type placement struct {
	ID, Line int
	Verified bool
	// Reason is pending or failed, for one that is not verified.
	Reason, Message string
	Source          *dap.Source
}

type breakpoints struct {
	all        []*breakpoint
	lastNumber int
	// byID also has ids that are no longer in use, since a stop may name one.
	byID map[int]*breakpoint
}

func (bs *breakpoints) hitBy(s *stop) (hit []*breakpoint) {
	for _, id := range s.HitBreakpointIDs {
		if b := bs.byID[id]; b != nil {
			hit = append(hit, b)
		}
	}
	return hit
}

// title is such as "breakpoint 2".
func (b *breakpoint) title() string {
	switch {
	case b.number == 0:
		return "arrived"
	case b.watched != "":
		return fmt.Sprint("watchpoint ", b.number)
	case b.printf != "":
		return fmt.Sprint("dprintf ", b.number)
	case b.temporary:
		return fmt.Sprint("temporary breakpoint ", b.number)
	}
	return fmt.Sprint("breakpoint ", b.number)
}

// place says where it is, as far as that is known.
func (b *breakpoint) place() string {
	source, line := cmp.Or(b.placed.Source, b.source), cmp.Or(b.placed.Line, b.line)
	name := b.function + b.address + b.watched
	switch {
	case source == nil || b.watched != "":
		return name
	case name == "":
		return fmt.Sprintf("%s:%d", shortPath(*source), line)
	}
	return fmt.Sprintf("%s at %s:%d", name, shortPath(*source), line)
}

// String is such as "breakpoint 2: pi.c:25 if i > 5, in ranks 0-1".
func (b *breakpoint) String() string {
	text := b.title() + ": " + b.place()
	add := func(applies bool, format string, args ...any) {
		if applies {
			text += fmt.Sprintf(format, args...)
		}
	}
	add(b.condition != "", " if %s", b.condition)
	add(b.printf != "", ", prints %s", b.printf)
	add(b.access == "read", ", for reads")
	add(b.access == "readWrite", ", for reads and writes")
	add(b.ranks != nil, ", in %s", b.ranks.Ranks())
	add(b.ignore > 0, ", after %d in each rank", b.ignore)
	add(b.disabled, ", disabled")
	add(b.hits == 1, ", hit once")
	add(b.hits > 1, ", hit %d times", b.hits)
	if message := b.placed.Message; message != "" && !b.disabled {
		add(b.placed.Verified, " (%s)", message)
		add(!b.placed.Verified, " (not set: %s)", message)
	}
	for _, line := range b.actions {
		text += "\n  " + line
	}
	return text
}

// group is the breakpoints that one request sets.
type group struct{ command, path string }

func (b *breakpoint) group() group {
	switch {
	case b.source != nil:
		return group{"setBreakpoints", b.source.Path}
	case b.function != "":
		return group{command: "setFunctionBreakpoints"}
	case b.address != "":
		return group{command: "setInstructionBreakpoints"}
	}
	return group{command: "setDataBreakpoints"}
}

// requested returns the breakpoint as its group's request takes it.
func (b *breakpoint) requested() object {
	fields := object{"line": b.line}
	for key, text := range map[string]string{
		"name":                 b.function,
		"instructionReference": b.address,
		"dataId":               b.dataID,
		"accessType":           b.access,
		"condition":            b.condition,
		"printf":               b.printf,
		"ranks":                b.ranks.String(),
	} {
		if text != "" {
			fields[key] = text
		}
	}
	if b.ignore > 0 {
		fields["hitCondition"] = ">" + strconv.Itoa(b.ignore)
	}
	return fields
}

// sendGroups sends the groups that some breakpoints belong to, or have belonged to.
func (c *Console) sendGroups(changed ...*breakpoint) error {
	var sent []group
	for _, b := range changed {
		if c.ended || slices.Contains(sent, b.group()) {
			continue
		}
		sent = append(sent, b.group())
		if err := c.sendGroup(b.group()); err != nil {
			return err
		}
	}
	return nil
}

func (c *Console) sendGroup(g group) error {
	bs := &c.breakpoints
	members := slices.DeleteFunc(slices.Clone(bs.all), func(b *breakpoint) bool { return b.disabled || b.group() != g })
	requested := []object{}
	for _, b := range members {
		requested = append(requested, b.requested())
	}
	arguments := object{"breakpoints": requested}
	if g.path != "" {
		arguments["source"] = object{"path": g.path}
	}
	body, err := call[struct{ Breakpoints []placement }](c, g.command, arguments)
	if bs.byID == nil {
		bs.byID = map[int]*breakpoint{}
	}
	for i, placed := range body.Breakpoints[:min(len(body.Breakpoints), len(members))] {
		members[i].placed, bs.byID[placed.ID] = placed, members[i]
	}
	return err
}

// addBreakpoint keeps one that may yet be placed, as in a library that is loaded later, but not one that has failed.
func (c *Console) addBreakpoint(b *breakpoint) error {
	c.breakpoints.all = append(c.breakpoints.all, b)
	err := c.sendGroups(b)
	if err == nil && b.placed.Reason == "failed" {
		err = fmt.Errorf("%s: %s", b.place(), b.placed.Message)
	}
	if err != nil {
		_ = c.removeBreakpoints(b)
	}
	return err
}

func (c *Console) removeBreakpoints(gone ...*breakpoint) error {
	c.breakpoints.drop(gone...)
	return c.sendGroups(gone...)
}

func (bs *breakpoints) drop(gone ...*breakpoint) {
	bs.all = slices.DeleteFunc(slices.Clone(bs.all), func(b *breakpoint) bool { return slices.Contains(gone, b) })
}

// restoreBreakpoints gives a new session the breakpoints of the old one. What a watchpoint watched has gone.
func (c *Console) restoreBreakpoints() error {
	bs := &c.breakpoints
	clear(bs.byID)
	for _, b := range bs.all {
		if b.watched != "" {
			c.screen.note("%s is deleted, since its program has ended", b.title())
		}
		if b.watched != "" || b.number == 0 {
			bs.drop(b)
		}
	}
	err := c.sendGroups(bs.all...)
	for _, b := range bs.all {
		if b.placed.Reason == "failed" && !b.disabled {
			c.screen.note("%s", b)
		}
	}
	return err
}

// notePlacement takes the session's news of a breakpoint.
func (c *Console) notePlacement(placed placement) {
	b := c.breakpoints.byID[placed.ID]
	if b == nil || b.placed.ID != placed.ID {
		return
	}
	b.placed = placed
	if b.watched != "" && placed.Reason == "failed" {
		c.screen.note("%s is deleted: %s", b.title(), placed.Message)
		c.breakpoints.drop(b)
	}
}

// countHits counts the stops at each breakpoint, makes its commands due, and takes a temporary one out of the ranks
// that have hit it.
func (c *Console) countHits(stops map[int]*stop) error {
	hitters := map[*breakpoint][]int{}
	for rank, s := range stops {
		for _, b := range c.breakpoints.hitBy(s) {
			hitters[b] = append(hitters[b], rank)
		}
	}
	spent := map[*breakpoint][]int{}
	for _, b := range c.breakpoints.all {
		ranks := hitters[b]
		b.hits += len(ranks)
		if len(ranks) > 0 && len(b.actions) > 0 {
			c.actions.due = append(c.actions.due, hit{b, ranks})
		}
		if len(ranks) > 0 && b.temporary {
			spent[b] = ranks
		}
		if b.isGoal {
			spent[b] = slices.Collect(maps.Keys(stops))
		}
	}
	return c.retire(spent)
}

// retire takes breakpoints out of some ranks each, and deletes those that have no rank left.
func (c *Console) retire(spent map[*breakpoint][]int) (err error) {
	for b, ranks := range spent {
		if !slices.Contains(c.breakpoints.all, b) {
			continue
		}
		b.ranks = rankset.Of(c.present(b.ranks)...).Without(rankset.Of(ranks...))
		if len(b.ranks) == 0 {
			c.breakpoints.drop(b)
		}
		err = errors.Join(err, c.sendGroups(b))
	}
	return err
}
