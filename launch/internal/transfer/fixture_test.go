//go:build unix

package transfer

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/activity"
)

// conflicts returns the files of a conflict.
func conflicts(t *testing.T, err error) []string {
	t.Helper()
	require.True(t, fault.Is(err, fault.Conflict), err)
	require.NotNil(t, fault.Of(err).Clash, err)
	return fault.Of(err).Clash.Files
}

// edit writes files with a time of their own, since a test is faster than the file system's clock.
func (f files) edit(t testing.TB, root string) {
	f.write(t, root)
	for name := range f {
		require.NoError(t, os.Chtimes(filepath.Join(root, name), time.Time{}, time.Unix(1e9+rand.Int64N(1e8), 0)))
	}
}

func (s *fixture) mustFetch(paths ...string) (warnings []string) {
	s.t.Helper()
	_, warnings, err := s.fetch(paths...)
	require.NoError(s.t, err)
	return warnings
}

func (s *fixture) fetch(paths ...string) (written, warnings []string, err error) {
	f := FetchOptions{From: s.there, Paths: paths, To: s.here, Manifests: s.manifests, Overwrite: s.overwrite}
	return Fetch(s.t.Context(), s.run, f, activity.Ignore)
}

// interceptUpload returns a copy of a fixture in which the upload passes through change.
func (s fixture) interceptUpload(change func(archive []byte) []byte) *fixture {
	run := s.run
	s.run = func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		if strings.Contains(script, "tar -x") {
			archive, _ := io.ReadAll(stdin)
			stdin = bytes.NewReader(change(archive))
		}
		return run(ctx, script, stdin, stdout)
	}
	return &s
}

// fixture is a local folder and a folder on a host.
type fixture struct {
	t                      testing.TB
	run                    Shell
	here, there, manifests string
	exclude                []string
	overwrite              bool
	approve                func([]string) error
	calls                  int
}

func newFixture(t testing.TB) *fixture {
	return &fixture{
		t:         t,
		run:       shellOf("sh", os.Getenv("PATH")),
		here:      t.TempDir(),
		there:     filepath.Join(t.TempDir(), "it's $(here) [x]"),
		manifests: filepath.Join(t.TempDir(), "led gers"),
	}
}

// try syncs, and counts the calls to the host.
func (s *fixture) try() (Summary, error) {
	s.calls = 0
	counting := func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		s.calls++
		return s.run(ctx, script, stdin, stdout)
	}
	target := Target{Folder: s.there, Manifests: s.manifests, Overwrite: s.overwrite, Approve: s.approve}
	return Sync(s.t.Context(), counting, Source{From: s.here, Exclude: s.exclude}, target, activity.Ignore)
}

func (s *fixture) sync() Summary {
	s.t.Helper()
	summary, err := s.try()
	require.NoError(s.t, err)
	return summary
}

// files maps names to contents. A link's content starts with "-> ", and an empty
// folder's name ends with a slash.
type files map[string]string

func (f files) write(t testing.TB, root string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if strings.HasSuffix(name, "/") {
			require.NoError(t, os.MkdirAll(path, 0o755))
		} else if target, ok := strings.CutPrefix(content, "-> "); ok {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

func read(t testing.TB, root string) files {
	t.Helper()
	all := files{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, ok := strings.CutPrefix(path, root+"/")
		if err != nil || !ok {
			return err
		}
		delete(all, filepath.Dir(name)+"/")
		switch entry.Type() {
		case fs.ModeDir:
			all[name+"/"] = ""
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			all[name] = "-> " + target
			return err
		default:
			content, err := os.ReadFile(path)
			all[name] = string(content)
			return err
		}
		return nil
	}))
	return all
}

func remove(t testing.TB, root string, names ...string) {
	for _, name := range names {
		require.NoError(t, os.RemoveAll(filepath.Join(root, name)))
	}
}

func stat(t testing.TB, path ...string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(path...))
	require.NoError(t, err)
	return info
}

func oddNames() files {
	odd := files{"link\n": "-> $(odd) \xff\n", strings.Repeat("long/", 60) + strings.Repeat("n", 255): "long"}
	for _, name := range []string{
		"a b", " edge ", "it's", `"q"`, "new\nline", "last\n", "\r", "$(touch x)", "`id`", "-rf", "--", "-", "*", "[a]",
		`back\n\`, "naïve 日本", "\xff\xfe\x81\x88", "\x01\x7f", "%s", "@x", "~", "a;b&c", "r1", "\nfirst", "\n",
	} {
		odd[name+"/"+name] = "content of " + name
	}
	return odd
}
