package gdb

import (
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// This file keeps gdb's own commands from crashing gdb 13 on Fortran's arrays of strings.

// namelessTypesAsC answers a console command that would write a type with no name, on which gdb 13 crashes.
func (d *Debugger) namelessTypesAsC(at Place, word, rest string) (output string, answered bool) {
	subject, _ := firstWord(rest)
	switch {
	case mi.Listed("i inf:o", word) && mi.Listed("va:riables fu:nctions ty:pes mod:ule", subject):
		if !d.isFortran(at) && len(d.modules()) == 0 {
			return "", false
		}
		output = word + " " + rest
	case mi.Listed("pt:ype wha:tis", word) && d.isFortran(at):
		if strings.HasPrefix(rest, "/") {
			_, rest, _ = strings.Cut(rest, " ")
		}
		pointer, err := d.pointerTo(at, rest)
		if err != nil {
			// It may be the name of a type.
			pointer, err = d.pointerTo(at, "*("+rest+"*)0")
		}
		if err != nil {
			return "", false
		}
		output = word + " *" + pointer
	default:
		return "", false
	}
	output, _ = d.outputIn(at, "with language c -- "+output)
	return readable(output) + "\n", strings.Contains(output, "<incomplete type>") || strings.Contains(output, "{...}")
}

// checkPrintable refuses a console command that would have gdb 13 print an array of assumedStrings, and so crash.
func (d *Debugger) checkPrintable(at Place, word, rest string) error {
	subject, _ := firstWord(rest)
	listsAll := mi.Listed("i inf:o", word) && mi.Listed("ar:gs", subject)
	if !listsAll && !mi.Listed(printCommands+" disp:lay", word) || !d.isFortran(at) {
		return nil
	}
	named := strings.FieldsFunc(strings.ToLower(rest), func(c rune) bool { return !isNameCharacter(c) })
	locals, _ := d.localNames(at)
	for _, name := range locals {
		if !listsAll && !slices.Contains(named, name) {
			continue
		}
		if typeName, _ := (translator{d, at}).typeOf(name); strings.HasPrefix(typeName, assumedStrings) {
			return fmt.Errorf("this gdb would crash on %s; evaluate it without -exec and without a format", name)
		}
	}
	return nil
}
