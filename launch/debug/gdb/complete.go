package gdb

import (
	"context"
	"slices"
	"strings"
)

// Completion is Text to put in place of the last Length bytes that have been typed.
type Completion struct {
	Text   string `json:"text"`
	Length int    `json:"length,omitempty"`
}

// CompleteCommand proposes ends for a console command.
func (d *Debugger) CompleteCommand(ctx context.Context, at Place, typed string) ([]Completion, error) {
	return inspect(ctx, d, func() (found []Completion, err error) {
		at, _, err := d.resolvePlace(at)
		if err != nil {
			return nil, err
		}
		typed := strings.TrimLeft(oneLine(typed), " ")
		for _, line := range d.complete(at, typed) {
			// In C++ "break sol" also finds grid::solve(int, int), which does not begin with what is typed.
			same := 0
			for same < min(len(line), len(typed)) && line[same] == typed[same] {
				same++
			}
			start := strings.LastIndexByte(typed[:same], ' ') + 1
			found = append(found, Completion{Text: line[start:], Length: len(typed) - start})
		}
		return found, nil
	})
}

// CompleteExpression proposes ends for the name with which an expression ends, the frame's own variables first.
func (d *Debugger) CompleteExpression(ctx context.Context, at Place, typed string) ([]Completion, error) {
	return inspect(ctx, d, func() (found []Completion, err error) {
		at, _, err := d.resolvePlace(at)
		if err != nil {
			return nil, err
		}
		typed := strings.TrimLeft(oneLine(typed), " ")
		before := strings.TrimRightFunc(typed, isNameCharacter)
		word := typed[len(before):]
		fortran := d.isFortran(at)
		if fortran {
			word = strings.ToLower(word)
		}
		var names []string
		switch {
		case fortran && strings.HasSuffix(before, "%"):
			names = d.componentNames(at, strings.TrimSuffix(lastOperand(before), "%"))
		case strings.HasSuffix(before, ".") && !fortran, strings.HasSuffix(before, "->"), strings.HasSuffix(before, "::"):
			names = d.memberNames(at, lastOperand(before), word)
		case word == "":
			// For all symbols, gdb would have to read all of a large program's debug information.
			names, _ = d.localNames(at)
		default:
			names, _ = d.localNames(at)
			if fortran {
				names = append(names, d.moduleNames(at, word)...)
			}
			names = append(names, d.symbolNames(at, "", word)...)
		}
		for _, name := range names {
			completion := Completion{Text: name, Length: len(typed) - len(before)}
			hidden := name == "" || fortran && isCompilers(name)
			if !hidden && strings.HasPrefix(name, word) && !slices.Contains(found, completion) {
				found = append(found, completion)
			}
		}
		return found, nil
	})
}

// complete returns the lines that gdb proposes. Before version 9 only the console has this.
func (d *Debugger) complete(at Place, typed string) []string {
	r, _ := d.sendIn(at, "complete "+typed)
	return slices.DeleteFunc(strings.Split(readable(r.output), "\n"), func(line string) bool {
		return line == "" || strings.Contains(line, "*** List may be truncated")
	})
}

// symbolNames returns the names that gdb has for a word. Files, and symbols such as printf@plt, are left out.
func (d *Debugger) symbolNames(at Place, before, word string) (names []string) {
	for _, line := range d.complete(at, "print "+before+word) {
		symbol, isEnd := strings.CutPrefix(line, "print "+before)
		rest := strings.TrimLeftFunc(symbol, isNameCharacter)
		if isEnd && (rest == "" || strings.ContainsAny(rest[:1], "(:<")) {
			names = append(names, symbol[:len(symbol)-len(rest)])
		}
	}
	return names
}

// memberNames returns what may follow a prefix such as cell. or grid::. gdb proposes all symbols after an object that
// it cannot make sense of.
func (d *Debugger) memberNames(at Place, prefix, word string) []string {
	if !strings.HasSuffix(prefix, "::") {
		object := strings.TrimSuffix(strings.TrimSuffix(prefix, "."), "->")
		r, err := d.sendIn(at, "ptype "+object)
		if err != nil || !strings.Contains(r.output, "{") {
			return nil
		}
	}
	return d.symbolNames(at, prefix, word)
}

// componentNames lists those of a Fortran derived type, for which gdb 18 proposes all symbols instead.
func (d *Debugger) componentNames(at Place, expression string) (names []string) {
	path, err := d.translate(at, expression)
	for extends := err == nil; extends; {
		var own []string
		own, extends, _ = translator{d, at}.components(path)
		names = append(names, own...)
		if extends {
			path += "%" + own[0]
		}
	}
	// The one part of what is no derived type is named as an expression.
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "*") })
}

// moduleNames lists what the modules of Fortran have under names that start with a word.
func (d *Debugger) moduleNames(at Place, word string) (names []string) {
	for _, module := range d.modules() {
		if !closed(d.cancelled) {
			names = append(names, d.symbolNames(at, module+"::", word)...)
		}
	}
	return names
}

// lastOperand returns the path to a member with which an expression ends, such as cells[i+1]->edge. or cells(i)%.
func lastOperand(expression string) string {
	depth := 0
	// An arrow is hidden behind as many dots, since either of its characters alone is an operator.
	rest := strings.TrimRightFunc(strings.ReplaceAll(expression, "->", ".."), func(c rune) bool {
		switch c {
		case ')', ']':
			depth++
		case '(', '[':
			depth--
			return depth >= 0
		}
		return depth > 0 || strings.ContainsRune(".%:", c) || isNameCharacter(c)
	})
	return expression[len(rest):]
}
