package definitions

import (
	"strconv"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Relay says how Slipway itself drives a debugger, beside each rank.
type Relay struct {
	GDB       template.Argv     `json:"gdb,omitempty" jsonschema:"A gdb. Without it the debugger has no modes session and unattended, and cannot attach."`
	Server    template.Argv     `json:"server,omitempty" jsonschema:"A gdbserver, for the mode server."`
	Commands  template.Argv     `json:"commands,omitempty" jsonschema:"gdb commands to run before the program is loaded."`
	Libraries template.Argv     `json:"libraries,omitempty" jsonschema:"Folders of libraries whose symbols are loaded at once, as those in cwd are."`
	Aborts    []string          `json:"aborts,omitempty" jsonschema:"Functions whose call counts as a crash."`
	Python    PythonFrames      `json:"python,omitzero" jsonschema:"How stacks get the frames of Python code."`
	Separate  template.Template `json:"separate,omitzero" jsonschema:"A condition under which each rank has a gdb of its own. Otherwise those of a node share one."`
	Grace     template.Template `json:"grace,omitzero" jsonschema:"The seconds for which ranks wait for a session that is missing, before they end the job."`
	Lead      template.Template `json:"lead,omitzero" jsonschema:"The seconds before walltime at which the mode unattended records stacks."`
	Platform  template.Template `json:"platform,omitzero" jsonschema:"The compute nodes' processor as uname -m names it, if it is not the login node's."`
	Address   template.Template `json:"address,omitzero" jsonschema:"The login node's name or address for compute nodes. By default all of its addresses are tried."`
	Ports     template.Template `json:"ports,omitzero" jsonschema:"The ports, as FIRST-LAST, on which the login node may listen. By default any."`

	Filters    document.Table[Filter]    `json:"filters,omitzero" jsonschema:"The kinds of exception that users turn on or off."`
	Catch      template.Argv             `json:"catch,omitempty" jsonschema:"The filters that a launch turns on."`
	Ignore     template.Argv             `json:"ignore,omitempty" jsonschema:"The filters that a launch turns off."`
	Exceptions document.Table[Exception] `json:"exceptions,omitzero" jsonschema:"How gdb sees each exception. The first that fits counts."`
	Traps      Traps                     `json:"traps,omitzero" jsonschema:"How gdb makes floating-point operations trap."`
}

// PythonFrames says how the frames of a Python interpreter are replaced by those of the code that it runs.
type PythonFrames struct {
	Command     template.Argv    `json:"command,omitempty" jsonschema:"Prints the frames of the process whose pid is added to it, as py-spy dump --json does. gdb holds that process meanwhile."`
	Advice      string           `json:"advice,omitempty" jsonschema:"What to do if that command is not found."`
	Interpreter document.Pattern `json:"interpreter,omitzero" jsonschema:"Matches the functions that run Python code. The command runs only for a process that is in one."`
	Glue        document.Pattern `json:"glue,omitzero" jsonschema:"Matches the functions between the interpreter and a library that it calls, which are left out."`
	Installed   document.Pattern `json:"installed,omitzero" jsonschema:"Matches the paths of sources and libraries that are not the user's own code."`
}

func (p *PythonFrames) check() (problems fault.Problems) {
	if len(p.Command) > 0 && p.Interpreter.Regexp == nil {
		problems.Add("interpreter", "is required with command")
	}
	return problems
}

// RelayParts is a rendered Relay.
type RelayParts struct {
	GDB, Server, Commands, Libraries []shell.Word
	Catch, Ignore                    []shell.Word
	// PythonCommand is that of Python, rendered.
	Python                   PythonFrames
	PythonCommand            []shell.Word
	Separate                 bool
	Grace, Lead              time.Duration
	Platform, Address, Ports string
}

// Relay renders the relay section.
func (s *Scope) Relay() (RelayParts, error) {
	relay := &s.definition.Relay
	render := renderer{data: s.data}
	parts := RelayParts{
		GDB:           render.argv(relay.GDB),
		Server:        render.argv(relay.Server),
		Commands:      render.argv(relay.Commands),
		Libraries:     render.argv(relay.Libraries),
		Catch:         render.argv(relay.Catch),
		Ignore:        render.argv(relay.Ignore),
		Python:        relay.Python,
		PythonCommand: render.argv(relay.Python.Command),
		Separate:      !relay.Separate.IsZero() && render.holds(&relay.Separate),
		Grace:         render.seconds(&relay.Grace),
		Lead:          render.seconds(&relay.Lead),
		Platform:      render.text(&relay.Platform),
		Address:       render.text(&relay.Address),
		Ports:         render.text(&relay.Ports),
	}
	if parts.Grace == 0 {
		parts.Grace = 5 * time.Minute
	}
	return parts, s.blame("relay", render.err)
}

// seconds renders a number of seconds, which is 0 if it is unset.
func (r *renderer) seconds(source *template.Template) time.Duration {
	var count int
	if text := r.text(source); text != "" {
		count, r.err = strconv.Atoi(text)
	}
	return time.Duration(count) * time.Second
}
