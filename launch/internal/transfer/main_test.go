//go:build unix

package transfer

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "slipway-transfer")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("XDG_CACHE_HOME", home)
	os.Setenv("XDG_CONFIG_HOME", home)
	m.Run()
}

func need(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
		t.Skip(program, "is not installed")
	}
	require.NoError(t, err)
	return path
}

func shellOf(sh, path string) Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, sh, "-c", script)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"PATH=" + path}, stdin, stdout, &stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		return nil
	}
}

// utilities are all that a host is asked to have.
var utilities = strings.Fields("sh cat chgrp chmod find grep mkdir mv readlink rm rmdir sha256sum sleep stat tail tar touch tr uname xargs")

// onEachHost runs a test on hosts that have only the utilities, by various makers.
func onEachHost(t *testing.T, test func(*testing.T, *site)) {
	for _, host := range []string{"dash", "bash", "busybox", "bsdtar"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			bin := t.TempDir()
			for _, name := range utilities {
				program := name
				if host == "busybox" || host == "bsdtar" && name == "tar" || host != "bsdtar" && name == "sh" {
					program = host
				}
				require.NoError(t, os.Symlink(need(t, program), filepath.Join(bin, name)))
			}
			s := newSite(t)
			s.run = shellOf(filepath.Join(bin, "sh"), bin)
			test(t, s)
		})
	}
}

// site is a local folder and a folder on a host.
type site struct {
	t                    testing.TB
	run                  Shell
	here, there, ledgers string
	exclude              []string
	overwrite            bool
	approve              func([]string) error
	calls                int
}

func newSite(t testing.TB) *site {
	return &site{
		t: t, run: shellOf("sh", os.Getenv("PATH")), here: t.TempDir(),
		there: filepath.Join(t.TempDir(), "it's $(here) [x]"), ledgers: filepath.Join(t.TempDir(), "led gers"),
	}
}

func (s *site) try() (Summary, error) {
	s.calls = 0
	return Sync(s.t.Context(), func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		s.calls++
		return s.run(ctx, script, stdin, stdout)
	}, Source{s.here, s.exclude}, Target{Folder: s.there, Ledgers: s.ledgers, Overwrite: s.overwrite, Approve: s.approve}, nil)
}

func (s *site) sync() Summary {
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
		`back\n\`, "naïve 日本", "\xff\xfe\x81\x88", "\x01\x7f", "%s", "@x", "~", "a;b&c", "r1",
	} {
		odd[name+"/"+name] = "content of " + name
	}
	return odd
}
