package console

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"slipway/definitions/document"
	"slipway/launch/rankset"
)

// invocation is what a line says beside its command.
type invocation struct {
	// name is the command's main name, and text what follows it.
	name, text string
	// named holds the ranks in brackets before the command, if any. ranks is those, or else the focus.
	named, ranks rankset.Set
	// background is whether the line ends in &.
	background bool
}

// cutWord splits off the first word as gdb does, for which p/x and p*q are two words.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	rest = strings.TrimLeftFunc(strings.TrimPrefix(text, "-"), unicode.IsLetter)
	// Such as set-up or p2, but not p-1 or b-2.
	if len(rest) > 1 && rest[0] == '-' && unicode.IsLetter(rune(rest[1])) || strings.HasPrefix(rest, "_") {
		rest = strings.TrimLeftFunc(rest, func(c rune) bool { return !unicode.IsSpace(c) })
	}
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// cutRanks takes a leading "[0,2-3]" off a line.
func cutRanks(line string) (ranks, rest string) {
	line = strings.TrimLeft(line, " \t")
	if end := strings.Index(line, "]"); strings.HasPrefix(line, "[") && end > 0 {
		return line[:end+1], strings.TrimLeft(line[end+1:], " \t")
	}
	return "", line
}

// execute runs one line.
func (c *Console) execute(line string) error {
	if c.actions.recording != nil {
		c.actions.record(line)
		return nil
	}
	prefix, rest := cutRanks(line)
	rest = strings.TrimSpace(rest)
	if prefix == "" && (rest == "" || rest[0] == '#') {
		return nil
	}
	if !c.actions.underWay {
		// The command must not undo a stop that the user has not seen.
		c.complain(c.report())
		c.runActions()
		defer func() { c.interrupted = false }()
	}
	c.repeat = ""
	in := invocation{ranks: c.focus}
	if prefix != "" {
		named, err := readRanks(prefix)
		if err != nil {
			return err
		}
		in.named, in.ranks = named, named
	}
	word, text := cutWord(rest)
	cmd := lookUp(commands(), word)
	switch {
	case rest == "":
		return fmt.Errorf("give a command after %s, or use focus", prefix)
	case cmd == nil && strings.HasPrefix(word, "-"):
		// One of the words of an editor's debug console.
		return c.printAnswer(in.ranks, rest)
	case cmd == nil:
		return c.execInGdb(in.ranks, rest)
	case cmd.traits&ofAllRanks != 0 && in.named != nil:
		return fmt.Errorf("%s cannot be for some ranks only", cmd.name())
	}
	if cmd.traits&repeats != 0 {
		c.repeat = line
	}
	if cmd.traits&moves != 0 {
		text, in.background = strings.CutSuffix(text, "&")
		in.background = in.background || c.actions.underWay
	}
	in.name, in.text = cmd.name(), strings.TrimSpace(text)
	return cmd.run(c, in)
}

func (c *Console) info(in invocation) error {
	if in.text == "" {
		c.printTable("info ", subjects())
		return nil
	}
	word, rest := cutWord(in.text)
	subject := lookUp(subjects(), word)
	if subject == nil {
		return c.execInGdb(in.ranks, "info "+in.text)
	}
	in.text = rest
	return subject.run(c, in)
}

// source runs the commands of a file as if they came from a pipe, up to the first that fails. A Python
// script, such as one with pretty printers, is for gdb.
func (c *Console) source(in invocation) error {
	const mostNested = 10
	if c.sourcing == mostNested {
		return errors.New("the files of commands call each other without end")
	}
	if in.text == "" {
		return errors.New("give a file of commands")
	}
	if strings.HasSuffix(in.text, ".py") {
		return c.execInGdb(in.ranks, "source "+in.text)
	}
	text, err := os.ReadFile(in.text)
	if err != nil {
		return err
	}
	c.sourcing++
	defer func() { c.sourcing, c.repeat = c.sourcing-1, "" }()
	for i, line := range strings.Split(document.Text(text), "\n") {
		if c.over {
			break
		}
		if err := c.execute(line); err != nil {
			return fmt.Errorf("%s:%d: %w", in.text, i+1, err)
		}
	}
	return c.actions.abandon()
}

const generalHelp = `
Put ranks before a command to have it act on those, as in [0,2-3] print x. End a command that resumes with & to get
the prompt back at once. An empty line repeats a step. Any other line goes to the gdb of each rank.`

func (c *Console) help(in invocation) error {
	if in.text == "" {
		c.printTable("", commands())
		c.printTable("info ", subjects())
		c.screen.print("%s", generalHelp)
		return nil
	}
	word, _ := cutWord(in.text)
	cmd := lookUp(commands(), word)
	switch {
	case cmd == nil:
		return c.execInGdb(in.ranks, "help "+in.text)
	case cmd.name() == "info":
		return c.info(invocation{})
	}
	c.screen.print("%s\n  %s", strings.TrimSpace(cmd.name()+" "+cmd.arguments), cmd.summary)
	return nil
}

func (c *Console) printTable(prefix string, table []command) {
	for _, cmd := range table {
		if cmd.name() != "info" {
			c.screen.print("%-21s %s", prefix+cmd.name()+cmd.abbreviation(), cmd.summary)
		}
	}
}

// abbreviation is such as ", bt", or empty for a command that has no spelling of two letters.
func (cmd *command) abbreviation() string {
	for spelling := range strings.FieldsSeq(cmd.spellings) {
		if least, _, _ := strings.Cut(spelling, ":"); len(least) <= 2 && least != cmd.name() {
			return ", " + least
		}
	}
	return ""
}
