package cli

import (
	"cmp"
	"maps"
	"strings"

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

// readDebugFlags lays the flags over a launch's debug.
func (a *app) readDebugFlags(o *debugOptions, described params) error {
	if o.mode+o.tool+o.ranks == "" && len(o.settings) == 0 {
		return nil
	}
	debug := subtable(described, "debug")
	saved := cmp.Or(textOf(debug, "tool"), "gdb")
	given, err := a.attributes(o.settings, cmp.Or(o.tool, saved))
	if err != nil {
		return err
	}
	if o.tool != "" && !strings.EqualFold(o.tool, saved) {
		// Another tool's settings would mean nothing.
		maps.DeleteFunc(debug, func(key string, _ any) bool {
			return !strings.EqualFold(key, "mode") && !strings.EqualFold(key, "ranks")
		})
	}
	for key, value := range map[string]string{"mode": o.mode, "tool": o.tool, "ranks": o.ranks} {
		if value != "" {
			given[key] = value
		}
	}
	override(debug, given)
	return nil
}
