package console

import (
	"slices"
	"strings"
	"unicode/utf16"

	"slipway/launch/rankset"
)

// completion is a Tab that waits for the console's goroutine.
type completion struct {
	text   string
	answer chan candidates
}

// candidates is the words that could take the place of what follows start.
type candidates struct {
	start int
	words []string
}

// awaitCompletion is called by the goroutine that edits the line.
func (c *Console) awaitCompletion(text string) (start int, words []string) {
	wanted := completion{text, make(chan candidates, 1)}
	c.completions <- wanted
	found := <-wanted.answer
	return found.start, found.words
}

// complete completes the console's own words by itself, and has the session complete the program's.
func (c *Console) complete(text string) candidates {
	prefix, line := cutRanks(text)
	ranks := c.focus
	if prefix != "" {
		ranks, _ = readRanks(prefix)
	}
	word, _ := cutWord(line)
	if word == line {
		return ending(text, word, names(commands()))
	}
	argument := strings.TrimLeft(line[len(word):], " ")
	if strings.HasPrefix(argument, "/") {
		_, argument, _ = strings.Cut(argument, " ")
	}
	cmd := lookUp(commands(), word)
	if cmd == nil {
		return c.askCompletions(ranks, text, "-exec ", line)
	}
	switch cmd.name() {
	case "help":
		return ending(text, argument, names(commands()))
	case "catch":
		return ending(text, argument, c.catches.names())
	case "gdb":
		return c.askCompletions(ranks, text, "-exec ", argument)
	case "info":
		if own := ending(text, argument, names(subjects())); len(own.words) > 0 {
			return own
		}
		return c.askCompletions(ranks, text, "-exec info ", argument)
	}
	_, condition, hasCondition := strings.Cut(argument, " if ")
	switch {
	case hasCondition:
		return c.askCompletions(ranks, text, "", condition)
	case cmd.traits&takesPlace != 0:
		return c.askCompletions(ranks, text, "-exec break ", argument)
	case cmd.traits&takesExpression != 0:
		return c.askCompletions(ranks, text, "", strings.TrimPrefix(argument, "var "))
	}
	return candidates{}
}

func names(table []command) (names []string) {
	for _, cmd := range table {
		names = append(names, cmd.name()+" ")
	}
	return names
}

// ending returns those of some words that could take the place of a text's last part.
func ending(text, part string, words []string) candidates {
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, part) })
	return candidates{len(text) - len(part), words}
}

// askCompletions has the session complete a text's last part, as if that followed context in its own console.
func (c *Console) askCompletions(ranks rankset.Set, text, context, part string) candidates {
	// The protocol counts in UTF-16, from 1.
	asked := utf16.Encode([]rune(context + part))
	type target struct {
		Label  string
		Length int
	}
	arguments := object{"text": context + part, "column": len(asked) + 1, "frameId": c.frameFor(ranks)}
	body, err := call[struct{ Targets []target }](c, "completions", arguments)
	if err != nil || len(body.Targets) == 0 {
		return candidates{}
	}
	length := min(max(body.Targets[0].Length, 0), len(asked))
	replaced := string(utf16.Decode(asked[len(asked)-length:]))
	if !strings.HasSuffix(part, replaced) {
		return candidates{}
	}
	found := candidates{start: len(text) - len(replaced)}
	for _, t := range body.Targets {
		if t.Length == length {
			found.words = append(found.words, c.options.Printable(t.Label))
		}
	}
	return found
}
