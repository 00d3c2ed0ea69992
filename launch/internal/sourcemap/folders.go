package sourcemap

import (
	"cmp"
	"maps"
	"path"
	"strings"
)

// Folders are the names by which tools on the host may know the folder that a launch runs in.
type Folders struct {
	Cwd string
	// Resolved is Cwd without its symbolic links, or empty if that is not known.
	Resolved string
	// ToolBuild is a folder within Cwd that holds copies of the sources, or empty.
	ToolBuild string
}

// Map returns the map that leads from the folders to local. further adds other folders on the host, and wins.
func (f Folders) Map(local string, further Map) Map {
	resolved := cmp.Or(f.Resolved, f.Cwd)
	paths := Map{f.Cwd: local, resolved: local}
	for from, to := range further {
		if rest, ok := Below(from, f.Cwd); ok {
			paths[path.Join(resolved, rest)] = to
		}
	}
	maps.Copy(paths, further)
	if f.ToolBuild == "" {
		return paths
	}
	for from, to := range maps.Clone(paths) {
		for _, top := range []string{f.Cwd, resolved} {
			if rest, ok := strings.CutPrefix(from+"/", top+"/"); ok {
				paths[path.Join(top, f.ToolBuild, rest)] = cmp.Or(paths[path.Join(f.Cwd, rest)], to)
			}
		}
	}
	return paths
}

// Over returns m with the folders of an earlier map added. Where that leads to a folder which m maps, m leads on.
func (m Map) Over(earlier Map) Map {
	paths := Map{}
	for from, to := range earlier {
		paths[from] = m.Local(to)
	}
	maps.Copy(paths, m)
	return paths
}
