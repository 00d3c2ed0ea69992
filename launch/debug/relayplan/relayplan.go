// Package relayplan works out what a debugger's relays are told, from a launch and the debugger's definition.
package relayplan

import (
	"maps"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

// New returns the plan for relays, whether they start their ranks or attach to them.
// parts is the relay section of the debugger's definition.
func New(
	d *description.Description, debugger *tool.Tool, site *resourcemgr.Site, parts definitions.RelayParts,
) (relay.Plan, error) {
	getenv := d.Getenv(site)
	command := parts.GDB
	if debugger.Mode == relay.Server {
		command = parts.Server
	}
	if len(command) == 0 {
		return relay.Plan{}, fault.New(fault.Unsupported,
			"Slipway cannot drive %s itself in the mode %s; "+
				"launch/resolve gives its commands, for you or your editor to run",
			debugger.Name, debugger.Mode)
	}
	catching, err := Catching(&debugger.Relay, parts)
	if err != nil {
		return relay.Plan{}, err
	}
	// Nobody looks at a second, and each slows the program.
	catching.Once = debugger.Mode == relay.Unattended
	return relay.Plan{
		Mode:     debugger.Mode,
		Ranks:    debugger.Ranks,
		Debugger: sourcemap.ExpandAll(command, getenv),
		Grace:    parts.Grace,
		Separate: parts.Separate,
		Options: gdb.Options{
			Commands: sourcemap.ExpandAll(parts.Commands, getenv),
			Catching: catching,
			Python:   python(parts, getenv),
			Own:      sourcemap.ExpandAll(ownFolders(d, site, parts), getenv),
		},
	}, nil
}

// python returns how stacks get Python's frames, or nil if the definition does not say.
func python(parts definitions.RelayParts, getenv func(string) string) *gdb.Python {
	if len(parts.PythonCommand) == 0 {
		return nil
	}
	return &gdb.Python{
		Command:     sourcemap.ExpandAll(parts.PythonCommand, getenv),
		Advice:      parts.Python.Advice,
		Interpreter: parts.Python.Interpreter.Regexp,
		Glue:        parts.Python.Glue.Regexp,
		Installed:   parts.Python.Installed.Regexp,
	}
}

// ownFolders returns the folders on the host that hold the user's own code.
func ownFolders(d *description.Description, site *resourcemgr.Site, parts definitions.RelayParts) (own []shell.Word) {
	cwd := d.CwdOn(site)
	// A home folder does not count, since it may hold whole installations of MPI.
	if d.Cwd != "" || site.Config.Host == "" {
		own = append(own, cwd)
	}
	for _, folder := range parts.Libraries {
		own = append(own, sourcemap.Within(cwd, folder.Text()))
	}
	for _, folder := range slices.Sorted(maps.Keys(d.SourceMap)) {
		own = append(own, sourcemap.Within(cwd, folder))
	}
	return own
}

// Deadline returns how long after its start an unattended job is to record its stacks. That is lead
// before its walltime ends, by default a tenth of the walltime, but never in the first half.
func Deadline(walltime, lead time.Duration) time.Duration {
	if lead == 0 {
		lead = min(max(walltime/10, 5*time.Second), time.Minute)
	}
	return max(walltime-lead, walltime/2)
}
