package scheduler

import (
	"context"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// Keeper returns the Scheduler of the jobs within this scheduler's allocations.
func (s *Scheduler) Keeper() *Scheduler {
	keeper := *s
	keeper.Definition = s.Definition.Within()
	if keeper.Definition == nil {
		// The definition has been edited since. Its own commands must not be given such a job.
		keeper.Definition = &definitions.Definition{Name: s.Definition.Name, Kind: definitions.Scheduler}
	}
	return &keeper
}

// Renew has a keeper start its allocation's idle time again. The allocation's folder is in root.
func (s *Scheduler) Renew(ctx context.Context, root shell.Word, folder string) error {
	variables := definitions.Variables{Root: root, Within: definitions.Within{Folder: folder}}
	_, err := s.ask(ctx, definitions.Renew, variables, ignore)
	return err
}
