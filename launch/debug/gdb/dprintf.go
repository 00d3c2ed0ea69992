package gdb

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// gdb's own dprintf writes while the process runs, in the midst of gdb's other text and without naming a process.
// So the driver makes a breakpoint of it, at which the process stops unseen for a printf.

// dprintfArguments splits at the comma before the format, since a function's name may have commas too.
var dprintfArguments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^"]+?)\s*,\s*(".*)$`) })

// dprintf is the console's command of that name.
func (d *Debugger) dprintf(at Place, arguments string) (string, error) {
	parts := dprintfArguments().FindStringSubmatch(arguments)
	if parts == nil {
		return "", errors.New(`dprintf takes a place, a format and its values, as in: dprintf solve.c:12,"i=%d\n",i`)
	}
	output, err := d.console(at, "break "+parts[1])
	if err != nil {
		return output, err
	}
	var number int
	before, after, _ := strings.Cut(output, "Breakpoint ")
	if _, err := fmt.Sscanf(after, "%d", &number); err != nil {
		return "", fmt.Errorf("gdb has made no breakpoint: %s", strings.TrimSpace(output))
	}
	made := &breakpoint{Breakpoint: Breakpoint{Printf: parts[2]}, sites: []*site{{number: number}}}
	d.breakpoints.printing = append(d.breakpoints.printing, made)
	return before + "Dprintf " + after, nil
}

// printf outputs a format with its values, as gdb's command of that name writes them.
func (d *Debugger) printf(arguments string, thread int) {
	at, _, err := d.resolvePlace(Place{Thread: thread})
	var translated string
	if err == nil {
		translated, err = d.translate(at, oneLine(arguments))
	}
	var r reply
	if err == nil {
		r, err = d.printIn(at, "printf "+translated)
	}
	if err != nil {
		d.emitOutput(fmt.Sprintf("printf %s: %v", arguments, err))
		return
	}
	for line := range strings.Lines(r.output) {
		d.emitOutput(line)
	}
}
