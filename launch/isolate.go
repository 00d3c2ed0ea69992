package launch

import (
	"cmp"
	"context"
	"maps"
	"path"
	"strings"

	"slipway/definitions/shell"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
)

// isolation is the folder of a job's own that sync.isolate has made, and how that changes the job's launch.
type isolation struct {
	// Cwd was made as a copy of Seed.
	Cwd  string `json:"cwd"`
	Seed string `json:"seed"`
	// These are set where the launch's own are absolute paths into the folder that was copied.
	Program string `json:"program,omitempty"`
	Script  string `json:"script,omitempty"`
	Stdin   string `json:"stdin,omitempty"`
	// SourceMap leads to the sources that the user edits. Objects that were copied still name the first folder.
	SourceMap map[string]string `json:"sourceMap,omitempty"`
}

// isolate makes a copy of cwd for a job.
func (d *Description) isolate(ctx context.Context, w *resourcemgr.JobHost, cwd string) (*isolation, error) {
	// A build that is under way there would be copied half done.
	leave, err := w.Occupy(ctx, cwd)
	if err != nil {
		return nil, err
	}
	defer leave()
	suffix := "." + w.Place.Folder
	resolved, err := transfer.Clone(ctx, shellOf(w), path.Clean(cwd), suffix)
	if err != nil {
		return nil, err
	}
	own := resolved + suffix
	moved := func(written string) string {
		name, err := shell.Path(written).Expand(d.getenv(&w.Site))
		if err != nil || !path.IsAbs(name) {
			return ""
		}
		if rest, ok := below(name, cwd, resolved); ok {
			return path.Join(own, rest)
		}
		return ""
	}
	sources := cwd
	if d.syncs() {
		sources = d.Sync.source(w.Origin)
	}
	i := &isolation{
		Cwd:       own,
		Seed:      cwd,
		Program:   moved(d.Program),
		Script:    moved(d.Script),
		Stdin:     moved(d.Stdin),
		SourceMap: map[string]string{cwd: sources, resolved: sources, own: sources},
	}
	return i, w.MoveTo(own)
}

// apply returns a launch as it runs in its own folder. Without isolation, that is the launch as it is.
func (i *isolation) apply(d *Description) *Description {
	if i == nil {
		return d
	}
	moved := *d
	moved.Cwd = i.Cwd
	moved.Program = cmp.Or(i.Program, d.Program)
	moved.Script = cmp.Or(i.Script, d.Script)
	moved.Stdin = cmp.Or(i.Stdin, d.Stdin)
	moved.SourceMap = map[string]string{}
	maps.Copy(moved.SourceMap, i.SourceMap)
	maps.Copy(moved.SourceMap, d.SourceMap)
	return &moved
}

// below returns a path as seen from the first of the folders that holds it. A folder holds itself, as ".".
func below(name string, folders ...string) (rest string, ok bool) {
	for _, folder := range folders {
		rest, ok := strings.CutPrefix(path.Clean(name)+"/", strings.TrimSuffix(path.Clean(folder), "/")+"/")
		if ok {
			return path.Clean("./" + rest), true
		}
	}
	return "", false
}
