package store

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"
)

// Leftovers returns the paths of what killed processes have left, and nothing has changed
// since a time: records that were never put in place, and the copies of forgotten jobs.
func (s *Store) Leftovers(since time.Time) (paths []string) {
	collect := func(folder string, isLeftover func(name string) bool) {
		names, _ := s.names(folder)
		for _, name := range names {
			if !isLeftover(name) {
				continue
			}
			if info, err := os.Lstat(s.path(folder, name)); err == nil && info.ModTime().Before(since) {
				paths = append(paths, s.path(folder, name))
			}
		}
	}
	collect("records", func(name string) bool { return strings.HasPrefix(name, temporaryPrefix) })
	collect("kept", func(name string) bool {
		_, err := os.Lstat(s.Path(idOf(name)))
		copies, _ := s.names("kept/" + name)
		// Each is named after the job's folder.
		return errors.Is(err, fs.ErrNotExist) && len(copies) == 1 && strings.HasPrefix(copies[0], idOf(name)+".")
	})
	return paths
}
