package launch

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"slipway/definitions/fault"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Sync is a local folder to copy to the launch's.
type Sync struct {
	From    string   `json:"from,omitempty" jsonschema:"By default the project, or the folder that Slipway was started in."`
	Exclude []string `json:"exclude,omitempty" jsonschema:"Patterns as in .gitignore, which they overrule: !name brings back what git ignores."`
}

func (s *Sync) source(origin string) string { return localPath(origin, s.From) }

func (d *Description) checkSync(site *resourcemgr.Site) (problems fault.Problems) {
	if d.Sync == nil {
		return nil
	}
	if info, err := os.Stat(d.Sync.source(site.Origin)); err != nil || !info.IsDir() {
		problems.Add("sync.from", "there is no folder %s on this machine", d.Sync.source(site.Origin))
	}
	if d.Cwd == "" && site.Config.Host != "" {
		problems.Add("cwd", "is required with sync, which would otherwise fill the home folder; give one such as %s, which starts there", filepath.Base(d.Sync.source(site.Origin)))
	}
	return problems
}

// prepare syncs and builds.
func (s *Service) prepare(ctx context.Context, d *Description, w *resourcemgr.Workshop, progress func(string)) (result resourcemgr.Preparation, err error) {
	cwd, err := d.hostCwd(&w.Site, "launch.cwd")
	if err != nil {
		return result, err
	}
	t, err := s.tool(d)
	if err != nil {
		return result, err
	}
	if d.Sync != nil || d.Build != nil {
		step := lifecycle.Build
		if d.Sync != nil {
			step = lifecycle.Sync
		}
		if err := w.Begin(step); err != nil {
			return result, err
		}
	}
	// Two builds in one folder would spoil each other's files.
	done, err := w.Occupy(ctx, cwd)
	if err != nil {
		return result, err
	}
	defer done()
	if d.Sync != nil {
		source := transfer.Source{From: d.Sync.source(w.Origin), Exclude: d.Sync.Exclude}
		progress("syncing " + source.From)
		summary, err := transfer.Sync(ctx, shellOf(w), source, cwd, path.Join(w.Directory.Text(), "sync"), inWords(progress))
		if err != nil {
			return result, err
		}
		result.Warnings = summary.Warnings
	}
	u := &setup{Service: s, Description: d, tool: t, site: &w.Site, host: w, cwd: cwd, progress: progress}
	b, err := u.decide(ctx)
	if err == nil && b.Build != nil {
		progress("building")
		if result.Only, err = d.onlyBuilds(), w.Begin(lifecycle.Build); err == nil {
			result.ExitCode, result.Messages, err = d.build(ctx, w, cwd, b)
		}
		if err == nil && result.ExitCode == 0 && b.recipe != nil {
			err = u.findBuilt(ctx, b.recipe)
		}
	}
	if result.Warnings = append(result.Warnings, u.warnings...); err == nil && t != nil {
		result.Findings, err = json.Marshal(u.found)
	}
	return result, err
}

// prepares reports whether a launch has work to do on the host before it is submitted.
func (d *Description) prepares() bool {
	return d.Sync != nil || d.Build != nil || d.Profile != nil || d.Debug != nil
}
