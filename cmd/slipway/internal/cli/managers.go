package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/rpc"
)

func printManagers(managers ...resourcemgr.Manager) error {
	return table("NAME\tDEFINITION\tHOST\tSTATE\tLOGIN\tDETAIL", managers, func(m resourcemgr.Manager) []any {
		return []any{m.Name, cmp.Or(m.Definition, "-"), cmp.Or(m.Host, "-"), m.State, loginColumn(m), m.Error}
	})
}

func printManager(manager resourcemgr.Manager) error { return printManagers(manager) }

func (a *app) managers() *cobra.Command {
	list := func(*cobra.Command, []string) error {
		_, err := show(a, "manager/list", nil, func(result rpc.Managers) error {
			return printManagers(result.Managers...)
		})
		return err
	}
	command := &cobra.Command{
		Use:   "managers",
		Short: "List, add and remove the places where jobs can run",
		Args:  cobra.NoArgs,
		RunE:  list,
	}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the managers", Args: cobra.NoArgs, RunE: list},
		a.addManager(),
		a.removeManager(),
		a.managerVerb("start", "See whether a manager's scheduler answers"),
	)
	return command
}

func (a *app) removeManager() *cobra.Command {
	command := a.managerVerb("remove", "Delete a manager; its finished jobs stay")
	force := command.Flags().Bool("force", false, "also forget its live jobs, which go on and keep their folders")
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := show(a, "manager/remove", params{"name": args[0], "force": *force}, printManager)
		return err
	}
	return command
}

func (a *app) managerVerb(verb, summary string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             summary,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeManagers(),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := show(a, "manager/"+verb, params{"name": args[0]}, printManager)
			return err
		},
	}
}

var managerFlags = []paramFlag{
	{"definition", "d", "string", "definition", "the scheduler's definition; by default the host is asked which it has"},
	{"host", "H", "string", "host", "an SSH alias or user@host:port; by default this machine"},
	{"ssh-config", "", "string", "sshConfig", "the SSH configuration, instead of ~/.ssh/config"},
	{"directory", "", "string", "directory", "where job folders go; compute nodes must be able to write there"},
	{"shell", "", "string", "shell", "the login shell for setup and modules"},
	{"setup", "", "string", "setup", "shell lines to run before the scheduler's commands and in every job"},
	{"launcher", "", "string", "launcher", "the MPI launcher for jobs of several ranks"},
	{"poll-interval", "", "string", "pollInterval", "how often to ask the scheduler, such as 30s"},
	{"command-timeout", "", "string", "commandTimeout", "when to give up on a scheduler's command"},
	{"keep-login", "", "string", "keepLogin", "how long the login lasts after its last use, such as 8h"},
	{"replace", "", "bool", "replace", "change the manager if it exists"},
}

func (a *app) addManager() *cobra.Command {
	command := &cobra.Command{
		Use:               "add [flags] NAME [DEFINITION]",
		Short:             "Add a manager",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  slipway managers add cluster\n" +
			"  slipway managers add forge --host forge\n" +
			"  slipway managers add cluster lsf -a memoryUnit=MB --launcher openmpi",
	}
	var settings []string
	addFlags(command.Flags(), managerFlags)
	addAttributeFlag(command.Flags(), &settings)
	completeFlag(command, "host", a.completeHosts())
	completeFlag(command, "definition", a.completeDefinitions("scheduler"))
	completeFlag(command, "launcher", a.completeDefinitions("launcher"))
	command.RunE = func(_ *cobra.Command, args []string) error {
		// Only the service can type the settings, since it may have to ask the host for the definition.
		request := params{"name": args[0], "settings": settings}
		if len(args) == 2 {
			request["definition"] = args[1]
		}
		readFlags(command.Flags(), managerFlags, request)
		_, err := show(a, "manager/add", request, printManager)
		return err
	}
	return command
}

func (a *app) hosts() *cobra.Command {
	command := &cobra.Command{Use: "hosts", Short: "List the aliases in your SSH configuration", Args: cobra.NoArgs}
	file := command.Flags().String("ssh-config", "", "the file to read, instead of ~/.ssh/config")
	command.RunE = func(*cobra.Command, []string) error {
		_, err := show(a, "host/list", params{"sshConfig": *file}, func(result rpc.Hosts) error {
			return table("ALIAS\tHOST\tUSER", result.Hosts, func(h resourcemgr.Alias) []any {
				return []any{h.Name, cmp.Or(h.HostName, "-"), h.User}
			})
		})
		return err
	}
	return command
}
