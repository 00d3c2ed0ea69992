//go:build unix

package transfer

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dateInOrder gives files times an hour apart, the first the oldest.
func dateInOrder(t *testing.T, root string, names ...string) {
	for i, name := range names {
		when := time.Now().Add(time.Duration(i-len(names)) * time.Hour)
		require.NoError(t, os.Chtimes(filepath.Join(root, name), when, when))
	}
}

func (s *fixture) laterThere(later, earlier string) bool {
	return stat(s.t, s.there, later).ModTime().After(stat(s.t, s.there, earlier).ModTime())
}

func TestWhatIsOutOfDateHereIsOutOfDateOnTheHost(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"old.h": "h", "a.o": "object", "solver": "\x7fELF 1", "src/it's.c": "1", "data": "d"}.write(t, s.here)
		require.NoError(t, os.Chmod(filepath.Join(s.here, "solver"), 0o755))
		dateInOrder(t, s.here, "old.h", "data", "a.o", "solver", "src/it's.c")
		s.sync()
		assert.True(t, s.laterThere("src/it's.c", "a.o"), "sent together")
		assert.True(t, s.laterThere("src/it's.c", "solver"), "sent together")
		assert.False(t, s.laterThere("old.h", "a.o"))

		// The user has edited the source, built the program, and undone the edit.
		header, source := stat(t, s.there, "old.h"), stat(t, s.there, "src/it's.c")
		files{"solver": "\x7fELF 2"}.write(t, s.here)
		dateInOrder(t, s.here, "solver", "src/it's.c")
		assert.Equal(t, Summary{Files: 1, Bytes: 6}, s.sync())
		assert.True(t, s.laterThere("src/it's.c", "solver"), "only the program was sent")
		assert.True(t, os.SameFile(source, stat(t, s.there, "src/it's.c")), "a job may have it open")
		assert.Equal(t, header.ModTime(), stat(t, s.there, "old.h").ModTime())

		// The manifest has the new time, so the file is still this source's to remove.
		remove(t, s.here, "src")
		assert.Equal(t, Summary{Removed: 1}, s.sync())
	})
}

func TestAnOldFileThatIsNotCompiledTouchesNothing(t *testing.T) {
	s := newFixture(t)
	files{"main.c": "c"}.write(t, s.here)
	s.sync()
	before := stat(t, s.there, "main.c").ModTime()
	files{"mesh.dat": "old"}.write(t, s.here)
	dateInOrder(t, s.here, "mesh.dat")
	s.sync()
	assert.Equal(t, before, stat(t, s.there, "main.c").ModTime())
}
