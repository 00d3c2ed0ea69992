package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
)

func (a *app) prune() *cobra.Command {
	command := &cobra.Command{
		Use:     "prune [flags]",
		Short:   "Forget old jobs, and delete what no job needs",
		Args:    cobra.NoArgs,
		Example: "  slipway prune --older-than 7d --dry-run",
	}
	var pruning resourcemgr.Pruning
	flags := command.Flags()
	flags.StringVarP(&pruning.Manager, "manager", "m", "", "only this manager's")
	flags.Func("older-than", "only the jobs that ended this `age` ago, such as 12h or 7d (default 30d)",
		func(age string) error { return pruning.OlderThan.Decode(age) })
	flags.BoolVar(&pruning.Unrecorded, "unrecorded", false,
		"also the folders of ended jobs that have no record on this machine")
	flags.BoolVar(&pruning.DryRun, "dry-run", false, "delete nothing, and say what would go")
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(*cobra.Command, []string) error {
		pruned, err := show(a, "job/prune", pruning, func(pruned resourcemgr.Pruned) error {
			return printPruned(pruned, pruning.DryRun)
		})
		if err == nil && len(pruned.Warnings) > 0 {
			return exitCode(exitFailure)
		}
		return err
	}
	return command
}

func printPruned(pruned resourcemgr.Pruned, dryRun bool) error {
	removed := "removed"
	if dryRun {
		removed = "would remove"
	}
	err := table("", slices.Concat(pruned.Removed, pruned.Kept), func(item resourcemgr.Prunable) []any {
		manager, name := cmp.Or(item.Manager, "-"), cmp.Or(item.ID, item.Path)
		if item.Reason == "" {
			return []any{removed, item.Kind, manager, name}
		}
		return []any{"kept", item.Kind, manager, name + ": " + withAdvice(item.Reason, item.Advice)}
	})
	warn(pruned.Warnings)
	notice("%s %d, and kept %d; jobs too young to prune: %d",
		removed, len(pruned.Removed), len(pruned.Kept), pruned.Younger)
	return err
}
