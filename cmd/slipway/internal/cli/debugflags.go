package cli

import (
	"cmp"

	"github.com/spf13/cobra"
)

// debugOptions is the flags that fill a launch's debug.
type debugOptions struct {
	mode, tool, ranks string
	settings          []string
}

func (a *app) addDebugFlags(command *cobra.Command, o *debugOptions) {
	flags := command.Flags()
	flags.StringVar(&o.mode, "debug", "", "run under a debugger, in this mode: session, server or unattended")
	flags.StringVar(&o.ranks, "debug-ranks", "", "the ranks to debug, such as 0,5-7; the rest run free")
	completeFlag(command, "debug", completeChoices("session", "server", "unattended"))
	a.addDebuggerFlags(command, o)
}

// addDebuggerFlags adds those that an attach has too.
func (a *app) addDebuggerFlags(command *cobra.Command, o *debugOptions) {
	flags := command.Flags()
	flags.StringVar(&o.tool, "debugger", "", "the debugger (default gdb, or debugpy for Python)")
	flags.StringArrayVarP(&o.settings, "debug-option", "D", nil,
		"NAME=VALUE, a setting of the debugger; may be repeated")
	completeFlag(command, "debugger", a.completeDefinitions("debugger"))
}

// read sets the keys of the flags, but for the debugger's own settings.
func (o *debugOptions) read(changes params) {
	for key, value := range map[string]string{"mode": o.mode, "tool": o.tool, "ranks": o.ranks} {
		if value != "" {
			subtable(changes, "debug")[key] = value
		}
	}
}

// readDebuggerSettings adds the settings of a launch's debugger to some changes.
func (a *app) readDebuggerSettings(o *debugOptions, launch, changes params) error {
	return a.readSettings(changes, "debug", o.settings, cmp.Or(toolOf(launch, "debug"), "gdb"))
}

// readDebugFlags sets debug in the arguments of an attach.
func (a *app) readDebugFlags(o *debugOptions, arguments params) error {
	o.read(arguments)
	return a.readDebuggerSettings(o, arguments, arguments)
}
