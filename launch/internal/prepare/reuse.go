package prepare

import (
	"context"
	"encoding/json"

	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/resourcemgr"
)

// Reuse is Prepare for a launch that takes what was found and built for an earlier job. It syncs and builds nothing.
func (pr Preparer) Reuse(
	ctx context.Context, d *description.Description, found findings.Findings,
	host *resourcemgr.JobHost, progress activity.Progress,
) (result resourcemgr.Preparation, err error) {
	d = found.WithProfiler(found.Isolated.Apply(d))
	t, err := pr.Renderer.Tool(d)
	if err != nil {
		return result, err
	}
	cwd, err := d.ExpandCwd(&host.Site, "launch.cwd")
	if err != nil {
		return result, err
	}
	if found.Isolated != nil {
		if err := host.MoveTo(cwd); err != nil {
			return result, err
		}
	}
	// Another launch's build may be under way there.
	result.Leave, err = host.Occupy(ctx, cwd, progress.WaitFor)
	if err != nil {
		return result, err
	}
	planner := &Planner{
		Renderer: pr.Renderer,
		Launch:   d,
		Tool:     t,
		Site:     &host.Site,
		Host:     host,
		Cwd:      cwd,
		Progress: progress,
		Found:    found,
	}
	if err := planner.installTool(ctx); err != nil {
		return result, err
	}
	result.Findings, err = json.Marshal(planner.Found)
	return result, err
}
