// Package sourcemap turns paths on a host into paths on this machine, and back.
package sourcemap

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Map maps folders on the host to local ones.
type Map map[string]string

// Local returns the local name of a path on the host. The longest match on whole
// components wins, and a path that matches nothing is returned unchanged.
func (m Map) Local(hostPath string) string {
	local, longest := hostPath, ""
	if hostPath == "" {
		return local
	}
	name := path.Clean(hostPath) + "/"
	for folder, target := range m {
		prefix := strings.TrimSuffix(path.Clean(folder), "/") + "/"
		if rest, ok := strings.CutPrefix(name, prefix); ok && len(prefix) > len(longest) {
			local, longest = filepath.Join(target, filepath.FromSlash(rest)), prefix
		}
	}
	return local
}

// Hosts returns the names that a local file may have on the host, and last its own.
func (m Map) Hosts(local string) (names []string) {
	if local == "" {
		return nil
	}
	for folder, target := range m {
		if rest, err := filepath.Rel(target, local); err == nil && filepath.IsLocal(rest) {
			names = append(names, path.Join(folder, filepath.ToSlash(rest)))
		}
	}
	slices.Sort(names)
	if own := filepath.ToSlash(local); !slices.Contains(names, own) {
		names = append(names, own)
	}
	return slices.Compact(names)
}
