package cli

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/rpc"
)

func (a *app) importScript() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [flags] SCRIPT",
		Short: "Turn a batch script into a launch",
		Args:  cobra.ExactArgs(1),
	}
	manager := command.Flags().StringP("manager", "m", "", "the manager to read it for")
	name := command.Flags().String("save", "",
		"save it under this name in "+description.ProjectFile+", instead of printing it")
	replace := command.Flags().Bool("replace", false, "with --save, change the saved launch if it exists")
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(_ *cobra.Command, args []string) error {
		request := params{"path": args[0], "manager": *manager, "directory": findProject()}
		imported, err := show(a, "launch/import", request, func(imported importedLaunch) error {
			warn(imported.Warnings)
			if *name != "" {
				return nil
			}
			return printJSON(imported.Launch)
		})
		if err != nil || *name == "" {
			return err
		}
		return a.saveImported(*name, imported.Launch, *replace)
	}
	return command
}

// importedLaunch is the result of launch/import, with the launch as the service has written it.
type importedLaunch struct {
	Launch   json.RawMessage
	Warnings []string
}

// saveImported keeps another launch of that name, which the user may have edited, unless it is told to replace that.
func (a *app) saveImported(name string, imported json.RawMessage, replace bool) error {
	project := findProject()
	saved, err := findLaunch[json.RawMessage](a, project, name)
	switch {
	case replace || dataOf(err).Kind == fault.NotFound:
	case err != nil:
		return err
	case !bytes.Equal(saved, imported):
		return fmt.Errorf("%s has another launch %s; choose another name, or give --replace", description.ProjectFile, name)
	}
	_, err = call[rpc.Launches](a, "launch/save", params{"directory": project, "name": name, "launch": imported})
	return err
}
