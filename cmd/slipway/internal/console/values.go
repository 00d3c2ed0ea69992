package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug"
	"slipway/launch/rankset"
)

// frameFor returns the id of the frame that the ranks of a set answer from, or 0 if they all run.
func (c *Console) frameFor(set rankset.Set) int {
	if c.hasSelection(nil) && c.selected.moved {
		return c.selected.frame.Id
	}
	s, _ := c.selectionIn(set)
	return s.frame.Id
}

// merged asks the ranks of a set for an expression's value. It fails if none has one.
func (c *Console) merged(set rankset.Set, expression string, more object) (debug.MergedValues, error) {
	if err := c.checkPresent(set); err != nil {
		return debug.MergedValues{}, err
	}
	arguments := object{"expression": expression, "ranks": cmp.Or(set.String(), "all"), "frameId": c.frameFor(set)}
	maps.Copy(arguments, more)
	merged, err := call[debug.MergedValues](c, "slipway/values", arguments)
	if err == nil && !slices.ContainsFunc(merged.Values, func(v debug.Value) bool { return v.Error == "" }) {
		return debug.MergedValues{}, &RequestError{Message: merged.Text}
	}
	return merged, err
}

// asCommand makes the expression of merged a command for gdb.
var asCommand = object{"command": true}

// printMerged prints the ranks' answers, unless they have nothing to say.
func (c *Console) printMerged(set rankset.Set, expression string, more object) error {
	merged, err := c.merged(set, expression, more)
	if slices.ContainsFunc(merged.Values, func(v debug.Value) bool { return v.Value != "" || v.Error != "" }) {
		c.screen.print("%s", merged.Text)
	}
	return err
}

func (c *Console) execInGdb(set rankset.Set, command string) error {
	return c.printMerged(set, command, asCommand)
}

// printAnswer sends a line to the session's own console for the ranks of a set, and prints what it says.
func (c *Console) printAnswer(set rankset.Set, line string) error {
	if err := c.checkPresent(set); err != nil {
		return err
	}
	body, err := call[struct{ Result string }](c, "evaluate", object{
		"context":    "repl",
		"expression": fmt.Sprintf("[%s] %s", cmp.Or(set.String(), "all"), line),
		"frameId":    c.frameFor(set),
	})
	if body.Result != "" {
		c.screen.print("%s", body.Result)
	}
	return err
}

// passToGdb is the command gdb.
func (c *Console) passToGdb(in invocation) error { return c.execInGdb(in.ranks, in.text) }

// asker returns a command that passes its argument to a word of the session's own console.
func asker(word string) func(*Console, invocation) error {
	return func(c *Console, in invocation) error {
		return c.printAnswer(in.ranks, strings.TrimSpace(word+" "+in.text))
	}
}

// valueOf returns the merged values of an expression, which may start with a format such as /x.
func (c *Console) valueOf(set rankset.Set, text string) (string, error) {
	format, expression := "", text
	if strings.HasPrefix(text, "/") {
		format, expression, _ = strings.Cut(text, " ")
	}
	var more object
	switch {
	case strings.TrimSpace(expression) == "":
		return "", errors.New("give an expression")
	case format == "/x":
		more = object{"hex": true}
	case format != "":
		// Unlike print, output adds no $1, which would keep equal values apart.
		expression, more = "output"+text, asCommand
	}
	merged, err := c.merged(set, expression, more)
	return merged.Text, err
}

func (c *Console) print(in invocation) error {
	value, err := c.valueOf(in.ranks, in.text)
	if err == nil {
		c.screen.print("%s", value)
	}
	return err
}

// set assigns to a variable, or changes a setting. All but confirm are gdb's.
func (c *Console) set(in invocation) error {
	word, rest := cutWord(in.text)
	switch {
	case (word == "var" || word == "variable") && !strings.Contains(rest, "="):
		return errors.New("write set var NAME = VALUE")
	case word == "var" || word == "variable":
		// An assignment has a value in gdb, and none in Python.
		return c.printMerged(in.ranks, rest, nil)
	case word == "confirm":
		c.noConfirm = rest == "off"
		return nil
	}
	return c.execInGdb(in.ranks, "set "+in.text)
}

// displays is the expressions that are printed at each stop, by their numbers.
type displays struct {
	texts map[int]string
	last  int
}

func (c *Console) display(in invocation) error {
	if in.text == "" {
		return c.showDisplays(c.stopped(in.ranks))
	}
	value, err := c.valueOf(in.ranks, in.text)
	if err != nil {
		return err
	}
	if c.displays.texts == nil {
		c.displays.texts = map[int]string{}
	}
	c.displays.last++
	c.displays.texts[c.displays.last] = in.text
	c.printDisplay(c.displays.last, value)
	return nil
}

func (c *Console) printDisplay(number int, value string) {
	c.screen.print("display %d, %s:\n  %s", number, c.displays.texts[number], strings.ReplaceAll(value, "\n", "\n  "))
}

// showDisplays passes over an expression that means nothing where the ranks are.
func (c *Console) showDisplays(ranks []int) error {
	for _, number := range slices.Sorted(maps.Keys(c.displays.texts)) {
		if len(ranks) == 0 {
			break
		}
		if value, err := c.valueOf(rankset.Of(ranks...), c.displays.texts[number]); err == nil {
			c.printDisplay(number, value)
		}
	}
	return c.failure()
}

func (c *Console) undisplay(in invocation) error {
	if in.text == "" {
		clear(c.displays.texts)
	}
	for word := range strings.FieldsSeq(in.text) {
		number, _ := strconv.Atoi(word)
		if c.displays.texts[number] == "" {
			return fmt.Errorf("there is no display %s", word)
		}
		delete(c.displays.texts, number)
	}
	return nil
}
