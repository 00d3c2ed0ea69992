package gdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// In these lists of commands, what follows the colon may be left off.
const (
	// multilineCommands go on to read lines, from the pipe that carries MI.
	multilineCommands = "define doc:ument comm:ands if while while-stepping stepping ws actions " +
		"python-interactive pi guile-repl gr compi:le expr:ession explore"
	// interpreterCommands do so if they are given no code.
	interpreterCommands = "py:thon gu:ile"
	// terminalCommands hand that pipe to another program, or take over the terminal.
	terminalCommands = "she:ll ! pip:e | mak:e ed:it tui la:yout foc:us fs ref:resh wi:nheight upd:ate " +
		"new-ui interp:reter-exec - + < >"
	// processCommands would leave the driver with another process, or none.
	processCommands = "q:uit exi:t r:un start starti at:tach det:ach disc:onnect tar:get " +
		"fil:e exec-file cor:e-file add-inferior clone-inferior checkpoint restart"
	// prefixCommands run another command.
	prefixCommands = "t:hread f:rame taas faas tfaas w:ith ev:al ali:as"
	// goalCommands run the process to some place.
	goalCommands = "n next s step ni nexti si stepi fin:ish u unt:il adv:ance"
	// printCommands evaluate an expression.
	printCommands = "p:rint inspect cal:l ou:tput printf x"
)

func listed(list, word string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(entry string) bool {
		least, rest, _ := strings.Cut(entry, ":")
		return strings.HasPrefix(word, least) && strings.HasPrefix(least+rest, word)
	})
}

// firstWord splits a command as gdb does, for which p/x and !ls are two words.
func firstWord(command string) (word, rest string) {
	command = strings.TrimSpace(command)
	rest = strings.TrimLeftFunc(command, func(c rune) bool { return c != '$' && isNameCharacter(c) || c == '-' })
	if rest == command && command != "" {
		rest = command[1:]
	}
	return command[:len(command)-len(rest)], strings.TrimSpace(rest)
}

// checkCommand guards against mistakes. It is no barrier: Python and scripts can do anything.
func checkCommand(command string) error {
	if strings.ContainsAny(strings.TrimSpace(command), "\n\r") {
		return errors.New("give one command on one line; put more in a file, and use source")
	}
	word, rest := firstWord(command)
	word = strings.ToLower(word)
	switch {
	case listed(multilineCommands, word) || listed(interpreterCommands, word) && rest == "":
		return fmt.Errorf("%s would wait for more lines; put them in a file, and use source", word)
	case listed(terminalCommands, word):
		return fmt.Errorf("%s needs a terminal, and this gdb has none", word)
	case listed(processCommands, word):
		return fmt.Errorf("%s is not available here; stop, restart or detach the debug session instead", word)
	case listed(prefixCommands, word):
		for inner := range strings.FieldsSeq(strings.ReplaceAll(rest, `"`, " ")) {
			if listed(printCommands, inner) {
				break
			}
			if len(inner) > 2 && (listed(terminalCommands, inner) || listed(processCommands, inner)) {
				return checkCommand(inner)
			}
		}
	}
	return nil
}

// sendTyped sends a command of the user's. If it is slow it may be waiting for the rest of a
// block, and gets an end. Otherwise gdb answers that with an error that has no token.
func (d *Debugger) sendTyped(command string) (reply, error) {
	ends := 0
	return d.conn.exchange(command, func() {
		d.interruptCallIfNeeded()
		ends++
		if ends <= 8 {
			_, _ = io.WriteString(d.conn.stdin, "end\n")
		}
	})
}

// typedMotion recognizes a plain motion, which then outlasts unseen stops as those of Resume do.
func typedMotion(word string) Motion {
	for motion, list := range map[Motion]string{
		Continue: "c cont:inue fg", Next: "n next", Step: "s step", Finish: "fin:ish",
		NextInstruction: "ni nexti", StepInstruction: "si stepi", until: "u unt:il",
	} {
		if listed(list, word) {
			return motion
		}
	}
	return ""
}

// Console runs one command that the user has typed, and returns its output.
func (d *Debugger) Console(ctx context.Context, at Place, command string) (string, error) {
	if err := checkCommand(command); err != nil {
		return "", err
	}
	command = strings.TrimSpace(command)
	return inTurn(ctx, d, func() (string, error) {
		switch {
		case d.running:
			return "", ErrRunning
		case !d.alive:
			r, err := d.sendTyped(cli(command))
			return readable(r.output), err
		}
		return d.console(at, command)
	})
}

func (d *Debugger) console(at Place, command string) (string, error) {
	at, _, err := d.resolvePlace(at)
	if err != nil {
		return "", err
	}
	word, rest := firstWord(command)
	if motion := typedMotion(word); motion != "" && rest == "" {
		err = d.resume(motion, at)
		if err == nil {
			d.events.push(Event{Running: true})
		}
		return "", err
	}
	if listed("dp:rintf", word) {
		return d.dprintf(at, rest)
	}
	if err := d.checkPrintable(at, word, rest); err != nil {
		return "", err
	}
	if output, ok := d.namelessTypesAsC(at, word, rest); ok {
		return output, nil
	}
	// The command may show a stack.
	for _, t := range slices.Clone(d.threads) {
		if t.ID == at.Thread || listed(prefixCommands, word) {
			_, _ = d.unwind(t.ID, 0, page)
		}
	}
	d.setInternalBreakpoints()
	send := func() (reply, error) {
		return d.sendTyped(strings.Replace(cli(command), " ", " "+at.options()+" ", 1))
	}
	var r reply
	assigns := word == "set" && (strings.HasPrefix(rest, "var") || strings.HasPrefix(rest, "$"))
	evaluates := assigns || listed(printCommands, word)
	if evaluates {
		r, err = d.guardCall(send)
		if isUnknown(err) && d.load(anyLibrary) {
			r, err = d.guardCall(send)
		}
	} else {
		r, err = send()
	}
	if !evaluates && r.Class == "running" {
		d.resumedBy = r.Token
		d.noteConsoleResume()
		if listed(goalCommands, word) {
			d.activeMotion.typed = command
		}
	}
	d.handleAsync()
	if stop := d.stop.Load(); stop != nil && listed("ret:urn set", word) {
		// The frames may have changed.
		now := *stop
		now.Top = nil
		d.stop.Store(&now)
	}
	if err != nil {
		return readable(r.output), err
	}
	return readable(r.output + r.log), nil
}
