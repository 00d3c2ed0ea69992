//go:build unix

package transfer

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

func TestWhatChangedOnlyOnTheHostStays(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"restart": "0", "purged/a": "a", "touched": "t", "linked": "l", "grown": "g", "moved/x": "x"}.write(t, s.here)
		s.sync()
		remove(t, s.there, "purged", "linked", "grown", "moved")
		files{"restart": "1", "touched": "t"}.edit(t, s.there)
		files{"linked": "-> /scratch/l", "grown/result": "r", "moved": "-> /scratch/m"}.write(t, s.there)
		want := read(t, s.there)
		want["purged/a"] = "a"
		for _, overwrite := range []bool{false, false, true} {
			s.overwrite = overwrite
			files{"restart": "0"}.edit(t, s.here)
			assert.Equal(t, []string{`sync kept what changed only on the host; fetch it, or remove it there: ` +
				`"grown", "linked", "moved", "restart"`}, s.sync().Warnings)
			assert.Equal(t, want, read(t, s.there))
		}
	})
}

func TestWhatChangedOnBothSidesIsAConflict(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"both": "0", "agreed": "0", "here": "0", "gone": "0"}.write(t, s.here)
		s.sync()
		remove(t, s.here, "gone")
		files{"both": "1", "agreed": "1", "here": "1", "unrecorded": "1", "folder/x": "1"}.edit(t, s.here)
		files{"both": "2", "agreed": "1", "unrecorded": "2", "folder": "2"}.edit(t, s.there)
		before := read(t, s.there)
		for range 2 {
			_, err := s.try()
			assert.Equal(t, []string{"both", "folder", "unrecorded"}, conflicts(t, err))
			assert.Equal(t, before, read(t, s.there))
		}
		s.overwrite = true
		assert.Equal(t, []string{`sync overwrote the host's own version of: "both", "folder", "unrecorded"`},
			s.sync().Warnings)
		assert.Equal(t, read(t, s.here), read(t, s.there))
	})
}

func TestAnotherCheckoutsFileIsAConflict(t *testing.T) {
	onEachHost(t, func(t *testing.T, first *fixture) {
		second := *first
		second.here = t.TempDir()
		files{"main.c": "one"}.write(t, first.here)
		files{"main.c": "one"}.write(t, second.here)
		first.sync()
		assert.Zero(t, second.sync())
		files{"main.c": "another"}.write(t, second.here)
		second.sync()
		_, err := first.try()
		assert.Equal(t, []string{"main.c"}, conflicts(t, err))
		first.overwrite = true
		first.sync()
		assert.Equal(t, files{"main.c": "one"}, read(t, first.there))
	})
}

func TestAFileThatChangesDuringTheUploadIsKept(t *testing.T) {
	for _, name := range []string{"replaced", "new"} {
		s := newFixture(t)
		files{"replaced": "0"}.write(t, s.here)
		s.sync()
		files{"replaced": "1", "new": "1"}.edit(t, s.here)
		_, err := s.interceptUpload(func(archive []byte) []byte {
			files{name: "precious"}.write(t, s.there)
			return archive
		}).try()
		assert.ErrorContains(t, err, "changed on the host during the sync")
		_, err = s.try()
		assert.Equal(t, []string{name}, conflicts(t, err))
		assert.Equal(t, "precious", read(t, s.there)[name])
	}
}

func TestApprovalComesBeforeAnyChange(t *testing.T) {
	s := newFixture(t)
	files{"edited": "0", "removed": "0", "same": "0"}.write(t, s.here)
	s.sync()
	before := read(t, s.there)
	remove(t, s.here, "removed")
	files{"edited": "1", "added": "1"}.edit(t, s.here)
	s.approve = func(altered []string) error {
		return fault.Clashing(fault.Clash{Files: altered, Jobs: []string{"a"}}, "a waits")
	}
	_, err := s.try()
	assert.Equal(t, []string{"removed", "edited"}, conflicts(t, err))
	assert.Equal(t, before, read(t, s.there))

	files{"edited": "2"}.edit(t, s.there)
	_, err = s.try()
	assert.Equal(t, &fault.Clash{Files: []string{"edited"}, Jobs: []string{"a"}}, fault.Of(err).Clash)
}

func TestAFetchedLogNeverReplacesTheLiveOne(t *testing.T) {
	skipIfShort(t, "makes many syncs and fetches")
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"main.c": "code"}.write(t, s.here)
		s.sync()
		for _, log := range []string{"1\n", "1\n2\n", "1\n2\n3\n"} {
			files{"out/log": log}.write(t, s.there)
			assert.Zero(t, s.sync().Files)
			assert.Empty(t, s.mustFetch("."))
			assert.Equal(t, files{"main.c": "code", "out/log": log}, read(t, s.here))
		}
		remove(t, s.here, "out", "main.c")
		s.sync()
		assert.Equal(t, files{"out/log": "1\n2\n3\n"}, read(t, s.there), "only what was synced is removed")
	})
}

func TestAFetchedFileThatTheHostRemovedIsNotPutBack(t *testing.T) {
	s := newFixture(t)
	files{"main.c": "code"}.write(t, s.here)
	s.sync()
	files{"checkpoint": "1", "other": "2"}.edit(t, s.there)
	s.mustFetch(".")
	remove(t, s.there, "checkpoint", "other")
	files{"other": "2"}.edit(t, s.here)
	assert.Contains(t, fmt.Sprint(s.sync().Warnings), `touch it to send it: "checkpoint"`)
	assert.Equal(t, files{"main.c": "code", "other": "2"}, read(t, s.there))

	require.NoError(t, os.RemoveAll(s.there))
	s.sync()
	assert.Equal(t, read(t, s.here), read(t, s.there), "a new folder gets everything")
}

func TestFetchKeepsLocalWork(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"here": "0", "there": "0", "both": "0", "touched": "0"}.write(t, s.here)
		s.sync()
		files{"here": "1", "both": "1", "touched": "1", "unrecorded": "1", "alike": "1"}.edit(t, s.here)
		files{"there": "2", "both": "2", "touched": "0", "unrecorded": "2", "alike": "1", "new": "2"}.edit(t, s.there)
		before := read(t, s.here)
		_, _, err := s.fetch(".")
		assert.Equal(t, []string{"both", "unrecorded"}, conflicts(t, err))
		assert.Equal(t, before, read(t, s.here))

		s.overwrite = true
		assert.Equal(t, []string{`fetch kept what changed only here; remove it to get the host's: "here", "touched"`},
			s.mustFetch("."))
		want := files{"here": "1", "there": "2", "both": "2", "touched": "1", "unrecorded": "2", "alike": "1", "new": "2"}
		assert.Equal(t, want, read(t, s.here))
		s.overwrite = false
		assert.Equal(t, Summary{Files: 2, Bytes: 2}, s.sync())
		assert.Equal(t, want, read(t, s.there))
	})
}

func TestFetchKeepsAFileThatIsEditedMeanwhile(t *testing.T) {
	s := newFixture(t)
	files{"a": "the host's"}.write(t, s.there)
	options := FetchOptions{From: s.there, Paths: []string{"a"}, To: s.here}
	_, _, err := Fetch(t.Context(), s.run, options, func(activity.Activity) {
		files{"a": "precious"}.write(t, s.here)
	})
	assert.ErrorContains(t, err, "changed here during the fetch")
	assert.Equal(t, files{"a": "precious"}, read(t, s.here))
}

func TestFetchWorksWhereNoManifestCanBeWritten(t *testing.T) {
	s := newFixture(t)
	files{"a": "1"}.write(t, s.there)
	s.manifests = s.there + "/a/below"
	assert.Contains(t, fmt.Sprint(s.mustFetch("a")), "could not be recorded")
	assert.Equal(t, files{"a": "1"}, read(t, s.here))
}

func TestRepeatedFetchesKeepTheManifestShort(t *testing.T) {
	skipIfShort(t, "makes many fetches")
	s, many := newFixture(t), files{}
	for round := range 12 {
		for i := range 50 {
			many[fmt.Sprint(i)] = strings.Repeat("x", round)
		}
		many.write(t, s.there)
		s.mustFetch(".")
	}
	assert.Equal(t, many, read(t, s.here))
	for _, text := range read(t, s.manifests) {
		assert.LessOrEqual(t, parseManifest(text).length, 250)
	}
}

func TestTheOnlyCopyOfAnExcludedFileStays(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		data := files{"mesh.h5": "1", "data/deep/x": "2", "sub/ignored": "3"}
		data.write(t, s.here)
		s.sync()
		remove(t, s.here, "mesh.h5", "data", "sub")
		files{".gitignore": "ignored\n"}.write(t, s.here)
		data[".gitignore"] = "ignored\n"
		for _, exclude := range [][]string{{"*.h5", "data/"}, nil} {
			s.exclude = exclude
			assert.Zero(t, s.sync().Removed)
			assert.Equal(t, data, read(t, s.there))
		}
	})
}

func TestFoldersKeepTheirSetgidBit(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		const shared = fs.ModeDir | fs.ModeSetgid | 0o775
		files{"ours/": "", "theirs/": ""}.write(t, s.here)
		require.NoError(t, os.Chmod(s.here+"/ours", shared))
		s.sync()
		group := os.Getgid()
		if os.Getuid() == 0 {
			group = 4321
		}
		require.NoError(t, os.Chown(s.there+"/theirs", -1, group))
		require.NoError(t, os.Chmod(s.there+"/theirs", shared))
		files{"theirs/below/": "", "theirs/file": ""}.write(t, s.here)
		s.sync()
		assert.Equal(t, shared, stat(t, s.there, "ours").Mode())
		assert.Equal(t, shared, stat(t, s.there, "theirs").Mode())
		assert.Equal(t, stat(t, s.here, "theirs/below").Mode()|fs.ModeSetgid, stat(t, s.there, "theirs/below").Mode())
		assert.EqualValues(t, group, stat(t, s.there, "theirs/file").Sys().(*syscall.Stat_t).Gid)

		require.NoError(t, os.Chmod(s.here+"/theirs", 0o750))
		s.sync()
		assert.Equal(t, fs.ModeDir|fs.ModeSetgid|0o750, stat(t, s.there, "theirs").Mode())
	})
}

// The first release wrote no version for a folder, and completed a file's record with a line from stat.
func TestAManifestOfTheFirstReleaseStillHolds(t *testing.T) {
	s := newFixture(t)
	files{"d/restart": "0", "d/edited": "0", "d/removed": "0"}.edit(t, s.there)
	sum, text := sha256.Sum256([]byte("0")), "r1/put/d/0/0///d//\n"
	for name := range read(t, s.there) {
		text += fmt.Sprintf("r1/put/f/0/0/1.a.b./%s/%s//\n81a4/1/1/1/%d.000000000/./%[2]s//\n",
			shorten(sum[:]), name, stat(t, s.there, name).ModTime().Unix())
	}
	files{pairKey(realPath(s.here), s.there): text}.write(t, s.manifests)
	files{"d/restart": "0", "d/edited": "1"}.write(t, s.here)
	files{"d/restart": "2"}.edit(t, s.there)
	s.sync()
	assert.Equal(t, files{"d/restart": "2", "d/edited": "1"}, read(t, s.there))
}

// Every edit has content of its own, so an edit that is nowhere any more was lost.
func TestRandomEditsSyncsAndFetchesLoseNothing(t *testing.T) {
	skipIfShort(t, "makes many syncs and fetches")
	t.Parallel()
	random, s := rand.New(rand.NewPCG(1, 2)), newFixture(t)
	names := []string{"a", "d/b", "d/c"}
	agreed := files{"a": "", "d/b": "", "d/c": ""}
	agreed.write(t, s.here)
	s.sync()
	for step := range 120 {
		if side := random.IntN(4); side < 2 {
			files{names[random.IntN(3)]: fmt.Sprintf("%03d", step)}.edit(t, []string{s.here, s.there}[side])
			continue
		}
		from, to, copyOver := s.here, s.there, func() error { _, err := s.try(); return err }
		if random.IntN(2) == 0 {
			from, to, copyOver = s.there, s.here, func() error { _, _, err := s.fetch("."); return err }
		}
		source, want := read(t, from), read(t, to)
		var both []string
		for _, name := range names {
			if source[name] != agreed[name] && want[name] != agreed[name] {
				both = append(both, name)
			}
		}
		s.overwrite = random.IntN(3) == 0
		err := copyOver()
		if len(both) > 0 && !s.overwrite {
			require.Equal(t, both, conflicts(t, err), step)
		} else {
			require.NoError(t, err, step)
			for _, name := range names {
				if source[name] != agreed[name] {
					want[name], agreed[name] = source[name], source[name]
				}
			}
		}
		require.Equal(t, want, read(t, to), step)
		require.Equal(t, source, read(t, from), step)
	}
}
