package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway/launch/check"
	"slipway/resourcemgr"
	"slipway/rpc"
)

func printManagers(managers ...resourcemgr.Manager) error {
	return table("NAME\tDEFINITION\tHOST\tSTATE\tDETAIL", managers, func(m resourcemgr.Manager) []any {
		return []any{m.Name, cmp.Or(m.Definition, "-"), cmp.Or(m.Host, "-"), m.State, m.Error}
	})
}

func printManager(manager resourcemgr.Manager) error { return printManagers(manager) }

func (a *app) managers() *cobra.Command {
	list := func(*cobra.Command, []string) error {
		_, err := show(a, "manager/list", nil, func(result rpc.Managers) error { return printManagers(result.Managers...) })
		return err
	}
	command := &cobra.Command{Use: "managers", Short: "List, add and remove the places where jobs can run", Args: cobra.NoArgs, RunE: list}
	command.AddCommand(&cobra.Command{Use: "list", Short: "List the managers", Args: cobra.NoArgs, RunE: list}, a.addManager())
	for verb, short := range map[string]string{"remove": "Delete a manager; its finished jobs stay", "start": "See whether a manager's scheduler answers"} {
		command.AddCommand(&cobra.Command{
			Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeManagers(),
			RunE: func(_ *cobra.Command, args []string) error {
				_, err := show(a, "manager/"+verb, params{"name": args[0]}, printManager)
				return err
			},
		})
	}
	return command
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
	{"replace", "", "bool", "replace", "change the manager if it exists"},
}

func (a *app) addManager() *cobra.Command {
	command := &cobra.Command{
		Use: "add [flags] NAME [DEFINITION]", Short: "Add a manager", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: cobra.NoFileCompletions,
		Example: "  slipway managers add cluster\n  slipway managers add forge --host forge\n  slipway managers add cluster lsf -a memoryUnit=MB --launcher openmpi",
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

func (a *app) check() *cobra.Command {
	command := &cobra.Command{
		Use: "check [flags] MANAGER", Short: "Run tiny real jobs, and report what works", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeManagers(),
		Long: "Run about 25 tiny real jobs on a manager, and report each capability as working or not,\nwith the cause. The checks are " + strings.Join(check.Names(), ", ") + ".",
	}
	var settings []string
	flags := command.Flags()
	addFlags(flags, resourceFlags)
	addAttributeFlag(flags, &settings)
	only := flags.StringSlice("only", nil, "run only these checks")
	skip := flags.StringSlice("skip", nil, "leave out these checks; walltime takes a minute or two on a cluster")
	timeout := flags.String("timeout", "5m", "for each check, with its time in the queue")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		request := params{"name": args[0], "only": *only, "skip": *skip, "timeout": *timeout}
		readFlags(flags, resourceFlags, request)
		request["attributes"], err = a.attributes(settings, a.toolsOf(args[0], nil)...)
		err = cmp.Or(err, listen(a, "$/progress", func(report progress) {
			if report.Value.Kind != "end" && !a.json {
				notice("%s", report.Value.Message)
			}
		}))
		if err != nil {
			return err
		}
		report, err := show(a, "manager/check", request, printReport)
		if err == nil && !report.OK {
			return exitCode(exitFailure)
		}
		return err
	}
	return command
}

func printReport(report check.Report) error {
	indent := strings.Repeat(" ", 27)
	for _, result := range report.Checks {
		lines := []string{fmt.Sprintf("%-12s%-13s%s", result.Status, result.Name, result.Title)}
		for line := range strings.Lines(result.Cause) {
			lines = append(lines, indent+strings.TrimSpace(line))
		}
		if len(result.Jobs) > 0 {
			lines = append(lines, indent+"Its jobs are kept: "+strings.Join(result.Jobs, " "))
		}
		if err := printLines(lines); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) hosts() *cobra.Command {
	command := &cobra.Command{Use: "hosts", Short: "List the aliases in your SSH configuration", Args: cobra.NoArgs}
	file := command.Flags().String("ssh-config", "", "the file to read, instead of ~/.ssh/config")
	command.RunE = func(*cobra.Command, []string) error {
		_, err := show(a, "host/list", params{"sshConfig": *file}, func(result rpc.Hosts) error {
			return table("ALIAS\tHOST\tUSER", result.Hosts, func(h resourcemgr.Alias) []any { return []any{h.Name, cmp.Or(h.HostName, "-"), h.User} })
		})
		return err
	}
	return command
}
