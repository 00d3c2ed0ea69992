package browse

import (
	"context"

	"slipway/definitions"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/tool"
)

// Choices returns the values that a host offers for the settings of a definition, by the key that each has in a launch.
func (b *Browser) Choices(
	ctx context.Context, s Surroundings, definition *definitions.Definition,
) (map[string][]string, error) {
	d, err := s.launch()
	if err != nil {
		return nil, err
	}
	// A scheduler's commands never run with a launch's setup.
	if definition.Kind == definitions.Scheduler {
		return b.Schedulers.Choices(ctx, s.ManagerName(), definition)
	}
	host, leave, err := b.Hosts.Visit(ctx, s.ManagerName(), "")
	if err != nil {
		return nil, err
	}
	defer leave()
	variables := b.Renderer.ToolVariables(d, &host.Site, "")
	return definition.FindChoices(func(command string) ([]definitions.Record, error) {
		return runner.RunTool(ctx, host, d, &tool.Tool{Definition: definition}, variables, command)
	})
}
