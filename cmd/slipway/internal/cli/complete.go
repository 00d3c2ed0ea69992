package cli

import (
	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/rpc"
)

// completer offers the names that a method's result holds. An error offers none.
func completer[T any](a *app, method string, arguments params, names func(T) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		a.completing = true
		result, _ := call[T](a, method, arguments)
		return printableCandidates(names(result)), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeChoices(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func (a *app) completeJobs() cobra.CompletionFunc {
	request := params{"limit": 100, "offline": true}
	return completer(a, "job/list", request, func(listing resourcemgr.Listing) (names []string) {
		for _, job := range listing.Jobs {
			names = append(names, job.ID+"\t"+job.Name+", "+string(job.State))
		}
		return names
	})
}

func (a *app) completeManagers() cobra.CompletionFunc {
	return completer(a, "manager/list", nil, func(result rpc.Managers) (names []string) {
		for _, manager := range result.Managers {
			names = append(names, manager.Name)
		}
		return names
	})
}

func (a *app) completeHosts() cobra.CompletionFunc {
	return completer(a, "host/list", nil, func(result rpc.Hosts) (names []string) {
		for _, host := range result.Hosts {
			names = append(names, host.Name)
		}
		return names
	})
}

func (a *app) completeDefinitions(kind string) cobra.CompletionFunc {
	arguments := params{}
	if kind != "" {
		arguments["kind"] = kind
	}
	return completer(a, "definition/list", arguments, func(result rpc.Definitions) (names []string) {
		for _, entry := range result.Definitions {
			names = append(names, entry.Name+"\t"+entry.Title)
		}
		return names
	})
}

func (a *app) completeLaunches() cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return completer(a, "launch/list", params{"directory": findProject()}, func(result rpc.Launches) (names []string) {
			for name := range result.Launches {
				names = append(names, name)
			}
			return names
		})(command, args, prefix)
	}
}

func (a *app) completeProfiled() cobra.CompletionFunc {
	request := params{"limit": 100, "offline": true, "profiled": true}
	jobs := completer(a, "job/list", request, func(listing resourcemgr.Listing) (names []string) {
		for _, job := range listing.Jobs {
			names = append(names, job.ID+"\t"+job.Name+", "+job.Profiler)
		}
		return names
	})
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		names, _ := jobs(command, args, prefix)
		return names, cobra.ShellCompDirectiveDefault
	}
}

// completeFlag fails only for a flag that does not exist, which any test of the command would show.
func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}
