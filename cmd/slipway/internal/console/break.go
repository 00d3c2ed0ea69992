package console

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/rankset"
)

var (
	conditionClause = regexp.MustCompile(`(?:^|\s)if(?:\s+(.*)|(\(.*)|)$`)
	ranksClause     = regexp.MustCompile(`(?:^|\s)ranks?\s+(\S+)\s*$`)
	fileAndLine     = regexp.MustCompile(`^(?:(.+):|([+-]))?(\d{1,9})$`)
	fileAndFunction = regexp.MustCompile(`^[^:(]+\.\w+:[^:]`)
)

// readClauses takes the ranks and the condition off "PLACE ranks 0-1 if i > 5", and returns the place.
func readClauses(b *breakpoint, in invocation) (place string, err error) {
	place, b.ranks = in.text, in.named
	if clause := conditionClause.FindStringSubmatch(place); clause != nil {
		place, b.condition = strings.TrimSuffix(place, clause[0]), clause[1]+clause[2]
		if b.condition == "" {
			return "", errors.New("give a condition after if")
		}
	}
	if clause := ranksClause.FindStringSubmatch(place); clause != nil {
		place = strings.TrimSuffix(place, clause[0])
		b.ranks, err = readRanks(clause[1])
	}
	return strings.TrimSpace(place), err
}

// locate fills in where a breakpoint is. An empty place is the selected line.
func (c *Console) locate(b *breakpoint, place string) error {
	parts := fileAndLine.FindStringSubmatch(place)
	switch {
	case place == "" || parts != nil && parts[2] != "":
		s, err := c.selectionIn(c.focus)
		if err != nil {
			return err
		}
		offset, _ := strconv.Atoi(place)
		b.source, b.line = s.frame.Source, s.frame.Line+offset
	case parts != nil:
		b.source = c.listing.source
		b.line, _ = strconv.Atoi(parts[3])
		if parts[1] != "" {
			source, _ := c.listing.find(strings.Trim(parts[1], `"'`))
			b.source = &source
		}
	case strings.HasPrefix(place, "*"):
		b.address = strings.TrimSpace(place[1:])
		return nil
	case fileAndFunction.MatchString(place):
		_, b.function, _ = strings.Cut(place, ":")
		c.screen.note("%s is looked for in all files", b.function)
		return nil
	default:
		b.function = strings.Trim(place, "'")
		return nil
	}
	if b.source == nil {
		return errors.New("there is no source here; give FUNCTION or FILE:LINE, and build with -g")
	}
	return nil
}

// breaker returns break or tbreak.
func breaker(temporary bool) func(*Console, invocation) error {
	return func(c *Console, in invocation) error {
		b := &breakpoint{temporary: temporary}
		place, err := readClauses(b, in)
		if err != nil {
			return err
		}
		if err := c.locate(b, place); err != nil {
			return err
		}
		return c.addNumbered(b)
	}
}

// placeAndFormat finds the comma before the format, since a C++ function's name may have others.
var placeAndFormat = regexp.MustCompile(`^(.*?),\s*(".*)$`)

func (c *Console) dprintf(in invocation) error {
	parts := placeAndFormat.FindStringSubmatch(in.text)
	if parts == nil {
		return errors.New(`write dprintf PLACE, "FORMAT", ARGUMENTS`)
	}
	b := &breakpoint{ranks: in.named, printf: parts[2]}
	if err := c.locate(b, strings.TrimSpace(parts[1])); err != nil {
		return err
	}
	return c.addNumbered(b)
}

// watcher returns the command that watches for a kind of access.
func watcher(access string) func(*Console, invocation) error {
	return func(c *Console, in invocation) (err error) {
		b := &breakpoint{access: access}
		if b.watched, err = readClauses(b, in); err != nil {
			return err
		}
		if b.watched == "" {
			return errors.New("give an expression")
		}
		if err := c.checkStopped(b.ranks); err != nil {
			return err
		}
		arguments := object{"name": b.watched, "frameId": c.frameFor(b.ranks)}
		found, err := call[struct{ DataID, Description string }](c, "dataBreakpointInfo", arguments)
		if err != nil {
			return err
		}
		if found.DataID == "" {
			return errors.New(found.Description)
		}
		b.dataID = found.DataID
		return c.addNumbered(b)
	}
}

func (c *Console) addNumbered(b *breakpoint) error {
	if err := c.addBreakpoint(b); err != nil {
		return err
	}
	c.breakpoints.lastNumber++
	b.number = c.breakpoints.lastNumber
	c.screen.print("%s", b)
	return nil
}

// numbered returns the breakpoints of a list such as "1 3-4", or all for an empty one.
func (c *Console) numbered(list string) ([]*breakpoint, error) {
	set, err := rankset.Parse(strings.Join(strings.Fields(strings.ReplaceAll(list, ",", " ")), ","))
	if err != nil {
		return nil, fmt.Errorf("%q is not a list of breakpoints, such as 1 3-4", list)
	}
	found := slices.DeleteFunc(slices.Clone(c.breakpoints.all), func(b *breakpoint) bool {
		return b.number == 0 || !set.Covers(b.number)
	})
	for _, span := range set {
		if !slices.ContainsFunc(found, func(b *breakpoint) bool { return rankset.Set{span}.Covers(b.number) }) {
			return nil, fmt.Errorf("there is no breakpoint %s; see info breakpoints", rankset.Set{span})
		}
	}
	return found, nil
}

func (c *Console) delete(in invocation) error {
	if word, rest := cutWord(in.text); word == "display" {
		return c.undisplay(invocation{text: rest})
	}
	found, err := c.numbered(strings.TrimPrefix(in.text, "breakpoints"))
	if err != nil {
		return err
	}
	if in.named != nil {
		spent := map[*breakpoint][]int{}
		for _, b := range found {
			spent[b] = c.present(in.named)
		}
		return c.retire(spent)
	}
	return c.removeBreakpoints(found...)
}

// clear deletes the breakpoints at a place.
func (c *Console) clear(in invocation) error {
	at := &breakpoint{}
	if err := c.locate(at, in.text); err != nil {
		return err
	}
	var numbers []string
	for _, b := range c.breakpoints.all {
		asSet := b.group() == at.group() && b.line == at.line && b.function == at.function && b.address == at.address
		if b.number > 0 && (asSet || strings.HasSuffix(" "+b.place(), " "+at.place())) {
			numbers = append(numbers, strconv.Itoa(b.number))
		}
	}
	if len(numbers) == 0 {
		return fmt.Errorf("there is no breakpoint at %s", at.place())
	}
	return c.delete(invocation{named: in.named, text: strings.Join(numbers, " ")})
}

// switcher returns disable or enable.
func switcher(disabled bool) func(*Console, invocation) error {
	return func(c *Console, in invocation) error {
		found, err := c.numbered(in.text)
		if err != nil {
			return err
		}
		for _, b := range found {
			b.disabled = disabled
		}
		return c.sendGroups(found...)
	}
}

// change edits the breakpoint whose number starts a text. An edit that the session refuses is undone.
func (c *Console) change(text string, edit func(b *breakpoint, rest string) error) error {
	number, rest, _ := strings.Cut(text, " ")
	if _, err := strconv.Atoi(number); err != nil {
		return errors.New("give the number of a breakpoint first")
	}
	found, err := c.numbered(number)
	if err != nil {
		return err
	}
	b, before := found[0], *found[0]
	if err := edit(b, strings.TrimSpace(rest)); err != nil {
		return err
	}
	if err := c.sendGroups(b); err != nil {
		return err
	}
	if refused := b.placed; refused.Reason == "failed" {
		*b = before
		return errors.Join(errors.New(refused.Message), c.sendGroups(b))
	}
	c.screen.print("%s", b)
	return nil
}

func (c *Console) condition(in invocation) error {
	return c.change(in.text, func(b *breakpoint, condition string) error {
		b.condition = condition
		return nil
	})
}

func (c *Console) ignore(in invocation) error {
	return c.change(in.text, func(b *breakpoint, text string) error {
		count, err := strconv.ParseUint(text, 10, 30)
		if err != nil {
			return errors.New("write ignore NUMBER COUNT")
		}
		b.ignore = int(count)
		return nil
	})
}

func (c *Console) infoBreakpoints(in invocation) error {
	found, err := c.numbered(in.text)
	for _, b := range found {
		c.screen.print("%s", b)
	}
	if len(found) == 0 && err == nil {
		c.screen.print("there are no breakpoints")
	}
	return err
}
