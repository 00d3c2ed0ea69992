package launch

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
	"slipway/resourcemgr"
)

// within returns a path of the user's as seen from a folder.
func within(folder shell.Word, written string) shell.Word {
	word := shell.Path(written)
	switch text := word.Text(); {
	case written == "" || written == ".":
		return folder
	case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "${") || filepath.IsAbs(text):
		return word
	}
	return shell.Word(strings.TrimSuffix(string(folder), "/")) + "/" + word
}

// localPath returns a path on this machine as seen from a folder.
func localPath(folder, written string) string {
	if rest, ok := strings.CutPrefix(written+"/", "~/"); ok {
		folder, _ = os.UserHomeDir()
		written = rest
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(folder, written)
}

// getenv looks at the host as the job will, with the launch's own variables.
func (d *Description) getenv(site *resourcemgr.Site) func(string) string {
	return func(name string) string { return cmp.Or(d.Env[name], site.Getenv(name)) }
}

// hostCwd returns cwd with the host's variables filled in. key is where the request has it.
func (d *Description) hostCwd(site *resourcemgr.Site, key string) (string, error) {
	cwd, err := within(site.Home, d.Cwd).Expand(d.getenv(site))
	if err != nil {
		return "", fault.At(key, "on the host, %v", err)
	}
	return cwd, nil
}

// sourcePaths maps the host's sources to the ones that the user edits. Tools give cwd with its
// symbolic links resolved, and folder, if there is one, holds copies of what is in cwd.
func (d *Description) sourcePaths(site *resourcemgr.Site, cwd, resolved, folder string) compiler.PathMap {
	paths, local := compiler.PathMap{}, cwd
	if d.syncs() {
		local = d.Sync.source(site.Origin)
	}
	paths[cwd], paths[cmp.Or(resolved, cwd)] = local, local
	for remote, written := range d.SourceMap {
		if from, err := within(shell.Word(cwd), remote).Expand(d.getenv(site)); err == nil {
			paths[from] = localPath(site.Origin, written)
		}
	}
	if folder != "" {
		for from, to := range maps.Clone(paths) {
			for _, top := range []string{cwd, cmp.Or(resolved, cwd)} {
				if rest, ok := strings.CutPrefix(from+"/", top+"/"); ok {
					paths[path.Join(top, folder, rest)] = cmp.Or(paths[path.Join(cwd, rest)], to)
				}
			}
		}
	}
	return paths
}

// findSources is sourcePaths as the host has them now, with those that were known before.
func (d *Description) findSources(ctx context.Context, known compiler.PathMap, w *resourcemgr.JobHost) (compiler.PathMap, error) {
	cwd, err := d.hostCwd(&w.Site, "cwd")
	if err != nil {
		return nil, err
	}
	project, err := (&setup{Description: d, site: &w.Site, host: w, cwd: cwd}).survey(ctx)
	paths := d.sourcePaths(&w.Site, cwd, project.Resolved, "")
	for from, to := range known {
		paths[from] = cmp.Or(paths[from], paths.Local(to))
	}
	return paths, err
}
