package prepare

import (
	"context"
	"path"

	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// isolate makes a copy of cwd for a job.
func isolate(
	ctx context.Context, host *resourcemgr.JobHost, d *description.Description, cwd string, progress activity.Progress,
) (*findings.Isolation, error) {
	// A build that is under way there would be copied half done.
	leave, err := host.Occupy(ctx, cwd, progress.WaitFor)
	if err != nil {
		return nil, err
	}
	defer leave()
	progress.Say("copying " + cwd)
	suffix := "." + host.Place.Folder
	resolved, err := transfer.Clone(ctx, runner.Shell(host), path.Clean(cwd), suffix)
	if err != nil {
		return nil, err
	}
	own := resolved + suffix
	moved := func(written string) string {
		name, err := shell.Path(written).Expand(d.Getenv(&host.Site))
		if err != nil || !path.IsAbs(name) {
			return ""
		}
		if rest, ok := sourcemap.Below(name, cwd, resolved); ok {
			return path.Join(own, rest)
		}
		return ""
	}
	sources := cwd
	if d.Syncs() {
		sources = d.Sync.Source(host.Origin)
	}
	isolation := &findings.Isolation{
		Cwd:       own,
		Seed:      cwd,
		Program:   moved(d.Program),
		Script:    moved(d.Script),
		Stdin:     moved(d.Stdin),
		SourceMap: map[string]string{cwd: sources, resolved: sources, own: sources},
	}
	return isolation, host.MoveTo(own)
}
