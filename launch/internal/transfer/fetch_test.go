//go:build unix

package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

func TestFetch(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		scratch := t.TempDir()
		files{"run1/log": "1", "run2/log": "2", "big/data": "data", "one": "one"}.write(t, scratch)
		files{
			"a.out": "a", "b.out": "b", "other": "", "logs/x y.txt": "x", "../up": "up", "big": "-> " + scratch + "/big",
			"d/f": "f", "d/empty/": "", "d/near": "-> f", "d/far": "-> " + scratch, "latest": "-> other",
		}.write(t, s.there)
		require.NoError(t, os.Link(s.there+"/d/f", s.there+"/d/twin"))
		when := time.Unix(1e9, 123456789)
		for _, name := range []string{"a.out", "d"} {
			require.NoError(t, os.Chmod(s.there+"/"+name, 0o751))
			require.NoError(t, os.Chtimes(s.there+"/"+name, when, when))
		}
		files{"a.out": "stale"}.write(t, s.here)
		reader, err := os.Open(s.here + "/a.out")
		require.NoError(t, err)
		defer reader.Close()
		s.overwrite = true

		written, warnings, err := s.fetch("*.out", "a.out", s.there+"/logs/x *", "d/", "big", "latest",
			"../up", scratch+"/run?/log", scratch+"/one")
		require.NoError(t, err)
		want := files{
			"a.out": "a", "b.out": "b", "logs/x y.txt": "x", "d/f": "f", "d/twin": "f", "d/empty/": "", "d/near": "-> f",
			"big/data": "data", "latest": "", "up": "up", "run1/log": "1", "run2/log": "2", "one": "one",
		}
		assert.Equal(t, want, read(t, s.here))
		assert.Len(t, written, len(want)-1)
		assert.Contains(t, written, s.here+"/d/f")
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], `"d/far"`)
		for _, name := range []string{"a.out", "d"} {
			assert.Equal(t, fs.FileMode(0o751), stat(t, s.here, name).Mode().Perm())
			assert.Equal(t, when, stat(t, s.here, name).ModTime())
		}
		old, _ := io.ReadAll(reader)
		assert.Equal(t, "stale", string(old), "the file is replaced, not rewritten")
	})
}

func TestFetchOddNames(t *testing.T) {
	skipIfShort(t, "starts processes for each of many names")
	onEachHost(t, func(t *testing.T, s *fixture) {
		odd := oddNames()
		odd.write(t, s.there)
		for _, paths := range [][]string{{"."}, {s.there}, slices.Collect(maps.Keys(odd))} {
			s.here = filepath.Join(t.TempDir(), "new")
			_, warnings, err := s.fetch(paths...)
			require.NoError(t, err)
			assert.Empty(t, warnings)
			assert.Equal(t, odd, read(t, s.here))
		}
	})
}

func TestFetchRefusals(t *testing.T) {
	onEachHost(t, func(t *testing.T, s *fixture) {
		files{"a": "1", "../a": "2"}.write(t, s.there)
		_, _, err := s.fetch("a", "*.dat", "/no/such/file", "$(echo a)")
		assert.True(t, fault.Is(err, fault.NotFound))
		assert.ErrorContains(t, err, `matches "*.dat", "/no/such/file", "$(echo a)"`)
		_, _, err = s.fetch("a", "../a")
		assert.True(t, fault.Is(err, fault.Conflict), err)
		assert.Empty(t, read(t, s.here))
	})
}

func TestFetchWithinOneMachine(t *testing.T) {
	s := newFixture(t)
	s.there = s.here
	files{"d/log": "text"}.write(t, s.here)
	before := stat(t, s.here, "d/log")
	written, _, err := s.fetch("d")
	require.NoError(t, err)
	assert.Equal(t, []string{s.here + "/d/log"}, written)
	assert.True(t, os.SameFile(before, stat(t, s.here, "d/log")))

	s.here += "/z"
	_, _, err = s.fetch(".")
	require.NoError(t, err)
	assert.Equal(t, files{"d/log": "text"}, read(t, s.here))
}

// answer is a host that announces and sends the given members.
func answer(members ...tar.Header) Shell {
	return func(_ context.Context, _ string, _ io.Reader, stdout io.Writer) error {
		var listing, packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		for _, member := range members {
			mode := "81a4"
			if member.Typeflag == tar.TypeSymlink {
				mode = "a1ff"
			}
			fmt.Fprintf(&listing, "%s/0/0/0/0.0/%s//\n", mode, member.Name)
			_ = archive.WriteHeader(&member)
		}
		_ = archive.Close()
		_, err := fmt.Fprintf(stdout, "host\n\x00\x00%s\x00%swhole", &listing, &packed)
		return err
	}
}

func TestFetchStaysInItsFolder(t *testing.T) {
	top := t.TempDir()
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	for _, members := range [][]tar.Header{
		{{Name: "../kept"}},
		{{Name: top + "/kept"}},
		{link("l", top), {Name: "l/kept"}},
		{link("self", "."), link("self/up", ".."), {Name: "up/kept"}},
		{{Name: "mine/kept"}},
		{{Typeflag: tar.TypeDir, Name: "mine/made"}},
		{{Typeflag: tar.TypeLink, Name: "copy", Linkname: "../kept"}},
		{{Typeflag: tar.TypeFifo, Name: "pipe"}},
	} {
		files{"kept": "precious", "to/mine": "-> .."}.write(t, top)
		options := FetchOptions{From: "/from", Paths: []string{"."}, To: top + "/to"}
		_, warnings, err := Fetch(t.Context(), answer(members...), options, activity.Ignore)
		assert.True(t, err != nil || len(warnings) > 0, "%+v", members)
		remove(t, top, "to")
		assert.Equal(t, files{"kept": "precious"}, read(t, top))
	}
}

func TestAFetchLeavesOutALinkThatLeavesThroughAnother(t *testing.T) {
	s := newFixture(t)
	files{"run/d/top": "-> ..", "run/up": "-> d/top/../..", "run/d/near": "-> ./../d/top"}.write(t, s.there)
	_, warnings, err := s.fetch("run")
	require.NoError(t, err)
	assert.Equal(t, files{"run/d/top": "-> ..", "run/d/near": "-> ./../d/top"}, read(t, s.here))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], `"run/up"`)
}

func TestACutFetchLeavesNoHalfFile(t *testing.T) {
	s := newFixture(t)
	files{"a": strings.Repeat("new", 1000)}.write(t, s.there)
	files{"a": "old"}.write(t, s.here)
	run := s.run
	s.overwrite = true
	for _, length := range []int64{0, 30, 300, 2000} {
		s.run = func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
			var whole bytes.Buffer
			err := run(ctx, script, stdin, &whole)
			_, _ = io.CopyN(stdout, &whole, length)
			return err
		}
		_, _, err := s.fetch("a")
		assert.ErrorIs(t, err, errCutShort)
		assert.Equal(t, files{"a": "old"}, read(t, s.here))
	}
}

func TestFetchKeepsAModeThatChangedOnlyHere(t *testing.T) {
	s := newFixture(t)
	files{"ours.sh": "1", "theirs.sh": "2"}.write(t, s.there)
	dateInOrder(t, s.there, "ours.sh", "theirs.sh")
	s.mustFetch(".")
	// A change within the tick of the fetch would not show.
	arrived := version(stat(t, s.here, "ours.sh"), time.Time{})
	for version(stat(t, s.here, "ours.sh"), time.Time{}) == arrived {
		require.NoError(t, os.Chmod(s.here+"/ours.sh", 0o755))
	}
	require.NoError(t, os.Chmod(s.there+"/theirs.sh", 0o750))

	warnings := s.mustFetch(".")
	assert.Equal(t, []string{`fetch kept what changed only here; remove it to get the host's: "ours.sh"`}, warnings)
	assert.Equal(t, fs.FileMode(0o755), stat(t, s.here, "ours.sh").Mode())
	assert.Equal(t, fs.FileMode(0o750), stat(t, s.here, "theirs.sh").Mode())
}

func TestAFileThatHasJustArrivedHasNotChangedItsMode(t *testing.T) {
	folder := t.TempDir()
	files{"a.sh": "1"}.write(t, folder)
	info := stat(t, folder, "a.sh")
	withinItsTick := entry{kind: kindFile, info: info, version: ""}
	there := status{stamp: stamp{kind: kindFile}, mode: 0o750}
	assert.False(t, modeChangedHere(withinItsTick, there, record{version: version(info, time.Time{})}))
}
