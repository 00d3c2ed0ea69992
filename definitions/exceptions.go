package definitions

import (
	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Filter is a kind of exception that users turn on or off.
type Filter struct {
	Title       string `json:"title,omitempty" jsonschema:"Its name in an editor's list of breakpoints."`
	Description string `json:"description,omitempty"`
	Default     bool   `json:"default,omitempty" jsonschema:"Whether it is on unless the user turns it off."`
}

// Exception is an error that gdb sees by a call of a function.
type Exception struct {
	Filter    string            `json:"filter,omitempty" jsonschema:"The filter that it belongs to. Without one it is always caught."`
	Cause     string            `json:"cause,omitempty" jsonschema:"A short name for it."`
	Functions []string          `json:"functions,omitempty" jsonschema:"Functions whose call tells of it."`
	Libraries []string          `json:"libraries,omitempty" jsonschema:"The starts of the file names of the libraries that have those functions, unless the program has."`
	Message   []string          `json:"message,omitempty" jsonschema:"gdb commands that print the message, up to the first that fails. They have the function's arguments as $arg1 to $arg6."`
	Prints    bool              `json:"prints,omitempty" jsonschema:"In place of message: the message is what the call writes to standard error, and the rank stops once that matches."`
	Until     []string          `json:"until,omitempty" jsonschema:"With prints, for a message of many lines: functions of the C library that follow it. The rank stops only at one of these."`
	Match     document.Pattern  `json:"match,omitzero" jsonschema:"A regular expression that the message must match. Its groups, or else the match, are what is shown."`
	Codes     map[string]string `json:"codes,omitempty" jsonschema:"Texts that replace the last word of the message."`
	GoesOn    bool              `json:"goesOn,omitempty" jsonschema:"Whether the program may survive it."`
}

// Traps says how gdb makes a thread's floating-point operations trap.
type Traps struct {
	Filter    string            `json:"filter,omitempty" jsonschema:"The filter that enables them."`
	Cause     string            `json:"cause,omitempty" jsonschema:"A short name for a trap."`
	Enabled   string            `json:"enabled,omitempty" jsonschema:"An expression that is true if the thread traps already."`
	Enable    string            `json:"enable,omitempty" jsonschema:"The gdb command that enables them."`
	Disable   string            `json:"disable,omitempty" jsonschema:"The gdb command that disables them."`
	Code      string            `json:"code,omitempty" jsonschema:"An expression for the code of a SIGFPE."`
	Codes     map[string]string `json:"codes,omitempty" jsonschema:"The message for each code that is such a trap."`
	Until     []string          `json:"until,omitempty" jsonschema:"Functions by which a program sets its own traps, which are then left alone."`
	Libraries []string          `json:"libraries,omitempty" jsonschema:"The starts of the file names of the libraries that have those functions."`
	Except    []string          `json:"except,omitempty" jsonschema:"The starts of the file names of libraries within which a trap does not stop."`
}

func (d *Definition) checkExceptions() (problems fault.Problems) {
	checkFilter := func(key, name string) {
		if name != "" && !d.Relay.Filters.Has(name) {
			problems.Add(key+".filter", "there is no such filter%s", fault.Suggest(name, d.Relay.Filters.Keys()))
		}
	}
	for name, e := range d.Relay.Exceptions.All() {
		key := "relay.exceptions." + name
		checkFilter(key, e.Filter)
		switch {
		case len(e.Functions) == 0 || e.Cause == "":
			problems.Add(key, "needs both functions and cause")
		case e.Prints && len(e.Message) > 0:
			problems.Add(key, "cannot have both prints and message")
		case e.Prints && e.Match.Regexp == nil:
			problems.Add(key+".prints", "needs match, which tells a fatal error from other output")
		case len(e.Until) > 0 && !e.Prints:
			problems.Add(key+".until", "goes only with prints")
		}
	}
	traps := d.Relay.Traps
	checkFilter("relay.traps", traps.Filter)
	isWhole := traps.Filter != "" && traps.Cause != "" && traps.Enabled != "" && traps.Disable != "" && traps.Code != ""
	if traps.Enable != "" && !isWhole {
		problems.Add("relay.traps", "needs filter, cause, enabled, disable and code")
	}
	return problems
}
