//go:build unix

package transfer

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

func TestOnlyChangesAreSent(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"a": "one", "src/b": "two", "empty/": "", "link": "-> src", "dangling": "-> /no/where"}.write(t, s.here)
		require.NoError(t, os.Chmod(s.here+"/a", 0o775))
		require.NoError(t, os.Chmod(s.here+"/src/b", 0o444))
		require.NoError(t, os.Chmod(s.here+"/src", 0o750))
		assert.Equal(t, Summary{Files: 4, Bytes: 6}, s.sync())
		for name, mode := range map[string]fs.FileMode{".": 0o700, "a": 0o775, "src": 0o750, "src/b": 0o444} {
			assert.Equal(t, mode, stat(t, s.there, name).Mode().Perm(), name)
		}
		assert.Zero(t, s.sync())

		before := stat(t, s.here, "a").ModTime()
		remove(t, s.here, "link", "src/b")
		files{"a": "eno", "src/b": "two", "link": "-> empty"}.write(t, s.here)
		require.NoError(t, os.Chtimes(s.here+"/a", before, before))
		assert.Equal(t, Summary{Files: 3, Bytes: 3}, s.sync(), "b has the same content and another mode")
		assert.Equal(t, fs.FileMode(0o644), stat(t, s.there, "src/b").Mode())
		assert.Equal(t, read(t, s.here), read(t, s.there))
	})
}

func TestOddNames(t *testing.T) {
	skipIfShort(t, "starts processes for each of many names")
	onEachHost(t, func(t *testing.T, s *fixture) {
		odd := oddNames()
		odd.write(t, s.here)
		assert.Equal(t, len(odd), s.sync().Files)
		assert.Equal(t, odd, read(t, s.there))
		assert.Zero(t, s.sync())

		twin := *s
		twin.here = t.TempDir()
		odd.write(t, twin.here)
		assert.Zero(t, twin.sync(), "the host's sums are matched to their names")

		require.NoError(t, os.RemoveAll(s.here))
		require.NoError(t, os.Mkdir(s.here, 0o700))
		assert.Equal(t, Summary{Removed: len(odd)}, s.sync())
		assert.Empty(t, read(t, s.there))
	})
}

func TestOnlyItsOwnIsRemoved(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"old/deep/a": "", "built/a.c": "", "edited": "", "found": "same", "data/x": "", "own/": ""}.write(t, s.here)
		files{"found": "same", "own/": ""}.write(t, s.there)
		s.sync()
		files{"built/a.o": "", "edited": "precious"}.write(t, s.there)
		remove(t, s.here, "old", "built", "edited", "found", "own")
		s.exclude = []string{"data"}
		const warning = `sync kept what was removed here but changed on the host: "edited"`
		assert.Equal(t, Summary{Removed: 2, Warnings: []string{warning}}, s.sync())
		assert.Zero(t, s.sync())
		assert.Zero(t, s.sync())
		assert.Equal(t, 1, s.calls, "with nothing to do")
		assert.Equal(t, files{"built/a.o": "", "edited": "precious", "found": "same", "data/x": "", "own/": ""},
			read(t, s.there))

		remove(t, s.here, "data")
		s.exclude = nil
		assert.Equal(t, Summary{Removed: 1}, s.sync())
	})
}

func TestFilesAndFoldersChangePlaces(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		outside := t.TempDir()
		first := files{"a": "file", "b/c/d": "in folder", "l": "-> " + outside, "m/x": ""}
		second := files{"a/x": "in folder", "b": "file", "l/x": "in folder", "m": "-> " + outside}
		become := func(next files) {
			remove(t, s.here, "a", "b", "l", "m")
			next.write(t, s.here)
		}
		for _, next := range []files{first, second, first} {
			become(next)
			assert.Empty(t, s.sync().Warnings)
			assert.Equal(t, next, read(t, s.there))
		}
		assert.Empty(t, read(t, outside))

		become(second)
		for _, c := range [][3]string{{"a", "a", `its own version of "a"`}, {"b/result", "b/result", `"b" is a file here`}} {
			files{c[0]: "precious"}.write(t, s.there)
			_, err := s.try()
			assert.True(t, fault.Is(err, fault.Conflict))
			assert.ErrorContains(t, err, c[2])
			assert.Equal(t, "precious", read(t, s.there)[c[0]])
			remove(t, s.there, c[1])
		}
		s.sync()
		assert.Equal(t, second, read(t, s.there))
	})
}

func TestLinksOnTheHostAreNotFollowed(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		outside := t.TempDir()
		files{"f": "new", "g": "new", "d/x": "x", "out/": ""}.write(t, s.here)
		files{"f": "old"}.write(t, outside)
		files{"f": "-> " + outside + "/f", "g": "-> " + outside, "out": "-> " + outside}.write(t, s.there)
		s.overwrite = true
		s.sync()
		s.overwrite = false
		assert.Equal(t, files{"f": "new", "g": "new", "d/x": "x", "out": "-> " + outside}, read(t, s.there))

		require.NoError(t, os.Rename(s.there+"/d", outside+"/d"))
		files{"d": "-> " + outside + "/d"}.write(t, s.there)
		files{"d/x": "changed"}.write(t, s.here)
		_, err := s.try()
		assert.True(t, fault.Is(err, fault.Conflict), err)
		remove(t, s.here, "d")
		assert.Zero(t, s.sync().Removed)
		assert.Equal(t, files{"f": "old", "d/x": "x"}, read(t, outside))
	})
}

func TestMakeRebuildsARevertedFile(t *testing.T) {
	skipIfShort(t, "runs make")
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{
			"Makefile": "out: in\n\tcp in out\nconfigure: configure.ac\n\tfalse\n",
			"in":       "new", "configure": "", "configure.ac": "",
		}.write(t, s.here)
		require.NoError(t, os.Chtimes(s.here+"/configure.ac", time.Time{}, time.Unix(1e9, 0)))
		for _, content := range []string{"new", "old"} {
			files{"in": content}.write(t, s.here)
			require.NoError(t, os.Chtimes(s.here+"/in", time.Time{}, time.Unix(1e9, 0)))
			s.sync()
			output, err := exec.Command(need(t, "make"), "-C", s.there, "out", "configure").CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Equal(t, content, read(t, s.there)["out"])
			// The next sync may fall within the same tick of the file system's clock.
			require.NoError(t, os.Chtimes(s.there+"/out", time.Time{}, time.Now().Add(-time.Second)))
		}
	})
}

func TestARunningProgramIsReplaced(t *testing.T) {
	s := newFixture(t)
	program, err := os.ReadFile(need(t, "dash"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.here+"/sh", program, 0o755))
	s.sync()
	running := exec.Command(s.there+"/sh", "-c", "read -r line; exit 0")
	input, err := running.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, running.Start())
	files{"sh": "another"}.write(t, s.here)
	s.sync()
	input.Close()
	assert.NoError(t, running.Wait())
	assert.Equal(t, files{"sh": "another"}, read(t, s.there))
}

func TestTwoSourcesShareADestination(t *testing.T) {
	a := newFixture(t)
	b := *a
	b.here = t.TempDir()
	files{"d/a": "a", "same": "=", "both": "from a"}.write(t, a.here)
	files{"d/b": "b", "same": "=", "both": "from b!"}.write(t, b.here)
	a.sync()
	b.overwrite = true
	assert.Equal(t, 2, b.sync().Files)
	remove(t, a.here, "d", "both")
	remove(t, b.here, "same")
	assert.Equal(t, 1, a.sync().Removed)
	assert.Zero(t, b.sync())
	assert.Equal(t, files{"d/b": "b", "same": "=", "both": "from b!"}, read(t, a.there))
}

func TestOverlappingFolders(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		source := files{"a": "outer", "sub/a": "inner", "sub/sub/a": "innermost"}
		source.write(t, s.here)
		top := s.here
		s.there = filepath.Join(t.TempDir(), "alias")
		require.NoError(t, os.Symlink(top, s.there))
		assert.Zero(t, s.sync())

		s.here = top + "/sub"
		_, err := s.try()
		assert.ErrorContains(t, err, "would land on the source itself")
		assert.Equal(t, source, read(t, top))

		s.here, s.there = top, top+"/sub/copy"
		s.sync()
		assert.Zero(t, s.sync())
		assert.Equal(t, source, read(t, s.there))
	})
}

func TestMoreNamesThanACommandLineHolds(t *testing.T) {
	skipIfShort(t, "writes hundreds of files")
	s := newFixture(t)
	many := files{}
	for i := range 700 {
		many[fmt.Sprint(strings.Repeat("n", 200), i)] = ""
	}
	many.write(t, s.here)
	assert.Equal(t, Summary{Files: len(many)}, s.sync())
	assert.Equal(t, many, read(t, s.there))
	for name := range many {
		remove(t, s.here, name)
	}
	assert.Equal(t, Summary{Removed: len(many)}, s.sync())
}

func TestUnusableSourcesAndDestinations(t *testing.T) {
	s := newFixture(t)
	require.NoError(t, syscall.Mkfifo(s.here+"/pipe", 0o600))
	assert.Equal(t, []string{`sync left out what is not a file, folder or link: "pipe"`}, s.sync().Warnings)

	s.there = s.here + "/pipe"
	_, err := s.try()
	assert.ErrorContains(t, err, "mkdir")

	s.here += "/absent"
	_, err = s.try()
	assert.True(t, fault.Is(err, fault.NotFound), err)
}
