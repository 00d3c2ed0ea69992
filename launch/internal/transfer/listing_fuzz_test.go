//go:build unix

package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
)

// printing returns a host whose every script prints the same.
func printing(output string) Shell {
	return func(_ context.Context, _ string, _ io.Reader, stdout io.Writer) error {
		_, err := io.WriteString(stdout, output)
		return err
	}
}

// statusLine is what the describe function of prelude.sh prints.
func statusLine(mode, size int, name string) string {
	return fmt.Sprintf("%x/%d/1/0/1700000000.000000005/./%s//\n", mode, size, name)
}

// Any name comes back as it is from a listing, from lines of checksums, and from a manifest.
func FuzzNames(f *testing.F) {
	for name := range oddNames() {
		f.Add(name + "\x00plain")
	}
	f.Fuzz(func(t *testing.T, list string) {
		names := slices.DeleteFunc(strings.Split(list, "\x00"), func(name string) bool { return !isInside(name) })
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		checkListing(t, names)
		checkSums(t, names)
		checkManifest(t, names)
	})
}

func checkListing(t *testing.T, names []string) {
	var found, described strings.Builder
	for size, name := range names {
		found.WriteString("./" + name + "\x00")
		described.WriteString(statusLine(0o100644, size, name))
	}
	listed, err := Names(t.Context(), printing("folder\x00"+found.String()), "/", len(names))
	require.NoError(t, err)
	require.Equal(t, names, listed)
	infos, err := Describe(t.Context(), printing(described.String()+"\x00\x00"), "/", names)
	require.NoError(t, err)
	require.Equal(t, names, slices.Sorted(maps.Keys(infos)))
	for size, name := range names {
		require.EqualValues(t, size, infos[name].Size)
	}
}

func checkSums(t *testing.T, names []string) {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	var gnu, busyBox strings.Builder
	want := map[string]string{}
	for _, name := range names {
		sum := sha256.Sum256([]byte(name))
		want[name] = shorten(sum[:])
		if escape.Replace(name) != name {
			gnu.WriteString(`\`)
		}
		fmt.Fprintf(&gnu, "%x  ./%s\n", sum, escape.Replace(name))
		fmt.Fprintf(&busyBox, "%x  ./%s\n", sum, name)
	}
	require.Equal(t, want, parseSums(gnu.String()))
	// Nothing can tell BusyBox's lines from a name that holds such a line.
	if !slices.ContainsFunc(names, sumLine.MatchString) {
		require.Equal(t, want, parseSums(busyBox.String()))
	}
}

func checkManifest(t *testing.T, names []string) {
	folder := record{origin: uploaded, stamp: stamp{kind: kindFolder}, version: "755"}
	unread := record{origin: preexisting, stamp: stamp{kind: kindFile}}
	file := record{origin: uploaded, stamp: stamp{kind: kindFile}, version: "v", sum: "c3Vt"}
	installed := file
	installed.stamp = stamp{kind: kindFile, size: 7, modified: 1700000000_000000005}
	var text strings.Builder
	want := map[string][]record{}
	for _, name := range names {
		text.WriteString(folder.line(name) + unread.line(name) + file.line(name) + statusLine(0o100644, 7, name))
		want[name] = []record{folder, unread, installed}
	}
	require.Equal(t, want, parseManifest(text.String()).records)
}

// fetchOutput returns what fetch.sh prints for some members. Each is a line of its type in tar, its name and, after a
// space, what it links to.
func fetchOutput(members string) (output string, ok bool) {
	modes := map[byte]int{tar.TypeDir: 0o40755, tar.TypeSymlink: 0o120777, tar.TypeReg: 0o100644, tar.TypeLink: 0o100644}
	var listing strings.Builder
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for line := range strings.FieldsFuncSeq(members, func(c rune) bool { return c == '\n' }) {
		name, target, _ := strings.Cut(line[1:], " ")
		listing.WriteString(statusLine(modes[line[0]], 0, name))
		if writer.WriteHeader(&tar.Header{Typeflag: line[0], Name: name, Linkname: target, Mode: 0o755}) != nil {
			return "", false
		}
	}
	ok = writer.Close() == nil
	return "login\n\x00\x00" + listing.String() + "\x00" + archive.String() + "whole", ok
}

// Whatever a host lists and sends, a fetch changes nothing outside its folder, and no file that was edited here.
func FuzzFetch(f *testing.F) {
	f.Add("5out\n0out/a\n1out/b out/a\n2latest out/b")
	f.Add("2up ..\n0up/beside\n0../beside")
	f.Add("5d\n2d/top ..\n2up d/top/..\n5up\n0up/new\n1copy up/beside")
	f.Add("2alias .\n0alias/edited")
	f.Add("5away\n0away/beside\n0edited")
	f.Fuzz(func(t *testing.T, members string) {
		output, ok := fetchOutput(members)
		if !ok || strings.Count(members, "/") > 100 {
			return
		}
		root := t.TempDir()
		before := files{"beside": "outside", "to/edited": "mine", "to/away": "-> .."}
		before.write(t, root)
		to := filepath.Join(root, "to")
		options := FetchOptions{From: "/there", Paths: []string{"."}, To: to}
		written, _, _ := Fetch(t.Context(), printing(output), options, activity.Ignore)
		for _, name := range written {
			require.True(t, strings.HasPrefix(name, to+"/"), name)
		}
		after := readTop(t, root)
		require.Equal(t, files{"beside": "outside", "to": ""}, after)
		require.Equal(t, "mine", readTop(t, to)["edited"])
	})
}

// readTop returns the names in a folder, with the contents of those that are files.
func readTop(t *testing.T, folder string) files {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	top := files{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		top[entry.Name()] = string(content)
	}
	return top
}
