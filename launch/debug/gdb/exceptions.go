package gdb

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// Catching says which exceptions stop a process.
type Catching struct {
	// Filters holds each filter, and whether it is on.
	Filters    map[string]bool `json:"filters,omitempty"`
	Exceptions []Exception     `json:"exceptions,omitempty"`
	Traps      Traps           `json:"traps,omitzero"`
	// Once has each exception that the process may survive stop it only the first time.
	Once bool `json:"once,omitempty"`
}

// Exception is an error that shows by a call of a function. It is an entry of relay.exceptions in the debugger's
// definition, which describes the fields.
type Exception struct {
	Filter    string            `json:"filter,omitempty"`
	Cause     string            `json:"cause,omitempty"`
	Functions []string          `json:"functions,omitempty"`
	Libraries []string          `json:"libraries,omitempty"`
	Message   []string          `json:"message,omitempty"`
	Prints    bool              `json:"prints,omitempty"`
	Until     []string          `json:"until,omitempty"`
	Match     string            `json:"match,omitempty"`
	Codes     map[string]string `json:"codes,omitempty"`
	GoesOn    bool              `json:"goesOn,omitempty"`
}

const (
	// maxMessage bounds the message of an exception.
	maxMessage = 4000
	// searchDepth is the most frames that are searched for the user's code, or for a call that is under way.
	searchDepth = 100
)

// catching is the state of the search for exceptions.
type catching struct {
	// absent holds the functions that gdb has not found.
	absent map[absence]bool
	// calls holds, by thread, the calls that may yet print an exception's message. entered counts all so far.
	calls   map[int]*suspectCall
	entered map[*Exception]int
	// dropped holds the exceptions that are no longer looked for.
	dropped []*Exception
	// fatal is the exception of which the process is dying.
	fatal *Exception
	traps trapping
}

// SetFilters turns filters on or off. Those that it does not name stay as they are.
func (d *Debugger) SetFilters(ctx context.Context, changes map[string]bool) error {
	return d.doInTurn(ctx, func() error {
		// Other ranks may have the same map in their options.
		filters := map[string]bool{}
		maps.Copy(filters, d.options.Filters)
		maps.Copy(filters, changes)
		if maps.Equal(filters, d.options.Filters) {
			return nil
		}
		// The breakpoints follow when the process goes on.
		return d.whileStopped(func() error {
			d.options.Filters = filters
			return nil
		})
	})
}

// catches reports whether a filter is on. What has no filter is always caught.
func (d *Debugger) catches(filter string) bool { return filter == "" || d.options.Filters[filter] }

// exceptions returns those that are looked for.
func (d *Debugger) exceptions() (sought []*Exception) {
	c := &d.breakpoints.catching
	for i := range d.options.Exceptions {
		e := &d.options.Exceptions[i]
		// One error may pass through several functions, as that of Fortran's MPI_Abort does through C's.
		isEcho := c.fatal != nil && c.fatal != e
		if d.catches(e.Filter) && !isEcho && !slices.Contains(c.dropped, e) {
			sought = append(sought, e)
		}
	}
	return sought
}

// classifyException looks at a stop for a signal, or at watched functions. It reports whether it has
// settled what the stop is: an exception, which it fills in, or else a signal that the user is not to see.
func (d *Debugger) classifyException(reached []string, signal string, stop *Stop) bool {
	if d.classifyTrap(reached, signal, stop) {
		return true
	}
	e, message := d.followCalls(reached, stop.Thread)
	if e == nil {
		e, message = d.recognize(reached, stop.Thread)
	}
	if e == nil {
		return false
	}
	c := &d.breakpoints.catching
	if !e.GoesOn {
		c.fatal = e
	} else if d.options.Once {
		c.dropped = append(c.dropped, e)
	}
	stop.Reason, stop.Cause, stop.Text, stop.GoesOn = Crashed, e.Cause, message, e.GoesOn
	return true
}

// recognize returns the first exception that fits the functions that a thread has reached, with its message, or nil.
func (d *Debugger) recognize(reached []string, thread int) (*Exception, string) {
	for _, e := range d.exceptions() {
		if !overlap(e.Functions, reached) {
			continue
		}
		if e.Prints {
			d.beginCall(e, thread)
		} else if message, matches := e.extract(d.ask(thread, e.Message...)); matches {
			return e, message
		}
	}
	return nil, ""
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// searchStack returns no frames for a thread that has ended.
func (d *Debugger) searchStack(thread int) []Frame {
	stack, _ := d.unwind(thread, 0, searchDepth)
	return stack.Frames
}

// ask runs console commands in a thread's innermost frame, until one fails, and returns what they have printed.
func (d *Debugger) ask(thread int, commands ...string) string {
	var output strings.Builder
	for _, command := range commands {
		r, err := d.consoleInC(thread, withArguments(command))
		if err != nil {
			break
		}
		output.WriteString(r.output)
	}
	return output.String()
}

// consoleInC runs a console command in a thread's innermost frame, whatever the program's language.
func (d *Debugger) consoleInC(thread int, command string) (reply, error) {
	r, err := d.send("-interpreter-exec %s --language c console %s", Place{Thread: thread}.options(), mi.Quote(command))
	// gdb adds this to the output of some commands.
	r.output = strings.ReplaceAll(r.output, "Warning: the current language does not match this frame.\n", "")
	return r, err
}

// argumentRegisters holds, for each processor, where a function finds its first six arguments that are no reals.
var argumentRegisters = map[string]string{
	"amd64":   "$rdi $rsi $rdx $rcx $r8 $r9",
	"arm64":   "$x0 $x1 $x2 $x3 $x4 $x5",
	"ppc64le": "$r3 $r4 $r5 $r6 $r7 $r8",
}

// withArguments replaces $arg1 to $arg6 by registers, which need no debug information.
func withArguments(command string) string {
	for i, register := range strings.Fields(argumentRegisters[runtime.GOARCH]) {
		command = strings.ReplaceAll(command, "$arg"+strconv.Itoa(i+1), register)
	}
	return command
}

// colour matches what a sanitizer adds to its report on a terminal.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// extract returns the message within a text, and whether the text is this exception's.
func (e *Exception) extract(text string) (message string, matches bool) {
	message = colour.ReplaceAllString(readable(text), "")
	if e.Match != "" {
		pattern, err := regexp.Compile(e.Match)
		if err != nil {
			return fmt.Sprintf("the definition's pattern is wrong: %v", err), true
		}
		groups := pattern.FindStringSubmatch(message)
		if groups == nil {
			return "", false
		}
		message = strings.Join(groups[min(1, len(groups)-1):], "")
	}
	message = strings.TrimSpace(message)
	lastWord := strings.LastIndex(message, " ") + 1
	if name, known := e.Codes[message[lastWord:]]; known {
		message = message[:lastWord] + name
	}
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return message, true
}

// userFrame returns the index of the innermost frame that the user has written, or 0. The program
// also holds code from the headers of C++, and may hold a runtime library whose sources are elsewhere.
func userFrame(frames []Frame) int {
	isUsers := func(f Frame) bool {
		return f.Own && f.File != "" && !within(f.File, "/usr/include") && !strings.Contains(f.File, "/include/c++/")
	}
	isAtHand := func(f Frame) bool {
		_, err := os.Stat(f.File)
		return isUsers(f) && err == nil
	}
	if i := slices.IndexFunc(frames, isAtHand); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(frames, isUsers), 0)
}
