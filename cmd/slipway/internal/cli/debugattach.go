package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

var attachFlags = []paramFlag{
	{"task", "", "int", "task", "one task of an array"},
	{"ranks", "", "string", "ranks", "only these ranks, such as 0,5-7"},
	{"program", "", "string", "program", "prefer the processes of this program"},
	{"set-all", "", "bool", "setAll", "let --set reach the other ranks too"},
}

func (a *app) attach() *cobra.Command {
	command := &cobra.Command{
		Use:   "attach [flags] ID",
		Short: "Debug all ranks of a running job in one console",
		Long: `Stop all ranks of a running job, and open the console of slipway debug on them.
A job that is still queued is waited for. When you quit, the ranks run on.`,
		Example: "  slipway attach 3f9c21aa\n" +
			"  slipway attach --ranks 0-3 --set wait_for_dbx=0 --set-all 3f9c21aa",
		ValidArgsFunction: a.completeJobs(),
	}
	var options debugOptions
	var assignments []string
	flags := command.Flags()
	addFlags(flags, attachFlags)
	flags.StringArrayVar(&assignments, "set", nil,
		"NAME=VALUE, a variable to assign first, in whichever frame has it; may be repeated")
	a.addDebuggerFlags(command, &options)
	set := params{}
	command.Args = func(_ *cobra.Command, args []string) error {
		for _, assignment := range assignments {
			name, value, found := strings.Cut(assignment, "=")
			if !found {
				return fmt.Errorf("--set %s: write NAME=VALUE", assignment)
			}
			set[name] = value
		}
		switch {
		case len(args) != 1:
			return errors.New("give one job's id; slipway debug --pid attaches to a process")
		case a.json:
			return errors.New("the console has no --json; a program can speak to slipway dap")
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		arguments := params{"job": args[0], "set": set, "stopOnEntry": true}
		readFlags(flags, attachFlags, arguments)
		if err := a.readDebugFlags(&options, arguments); err != nil {
			return err
		}
		return a.runConsole("attach", arguments)
	}
	return command
}
