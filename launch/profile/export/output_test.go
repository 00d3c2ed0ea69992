package export

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/profile"
)

var formats = []Format{HTML, Pprof, TAU}

// contents returns the text of every file below a folder, and "" for each folder and link.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		var text []byte
		if err == nil && entry.Type().IsRegular() {
			text, err = os.ReadFile(filepath.Join(folder, path))
		}
		files[path] = string(text)
		return err
	}))
	return files
}

func TestOutputIsPrivate(t *testing.T) {
	for _, format := range formats {
		output, _ := exported(t, solver(t), format, Options{})
		require.NoError(t, filepath.Walk(output, func(path string, info fs.FileInfo, err error) error {
			require.Contains(t, []fs.FileMode{0o600, fs.ModeDir | 0o700}, info.Mode(), path)
			return err
		}))
	}
}

func TestAnEarlierExportIsReplacedWhole(t *testing.T) {
	for _, format := range formats {
		output, _ := exported(t, solver(t), format, Options{})
		_, err := Write(t.Context(), largeRun(2, 3), format, output, Options{})
		require.NoError(t, err)
		fresh, _ := exported(t, largeRun(2, 3), format, Options{})
		require.Equal(t, contents(t, filepath.Dir(fresh)), contents(t, filepath.Dir(output)))
	}
}

func TestAnEmptyFileOrFolderIsUsed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for format, output := range map[Format]string{HTML: file, TAU: t.TempDir() + "/"} {
		_, err := Write(t.Context(), solver(t), format, output, Options{})
		require.NoError(t, err)
	}
}

func TestNothingElseIsReplaced(t *testing.T) {
	write := func(path string) error {
		return os.WriteFile(path, []byte("1 templated_functions_MULTI_TIME\n"), 0o600)
	}
	refused := func(t *testing.T, format Format, output string) {
		before := contents(t, filepath.Dir(output))
		_, err := Write(t.Context(), solver(t), format, output, Options{})
		require.True(t, fault.Is(err, fault.Conflict), "%s: %v", format, err)
		require.ErrorContains(t, err, output)
		require.Equal(t, before, contents(t, filepath.Dir(output)))
	}
	for name, prepare := range map[string]func(output string) error{
		"a file":   write,
		"a link":   func(output string) error { return os.Symlink(t.TempDir(), output) },
		"a folder": func(output string) error { return os.MkdirAll(output+"/results", 0o700) },
	} {
		t.Run(name, func(t *testing.T) {
			output := filepath.Join(t.TempDir(), "out")
			require.NoError(t, prepare(output))
			for _, format := range formats {
				refused(t, format, output)
			}
		})
	}
	for _, added := range []string{"notes.txt", "MULTI__TIME/notes.txt", "profile.0.0.0", "MULTI__TIME/profile.1.0.0"} {
		t.Run("an export with "+added, func(t *testing.T) {
			output, _ := exported(t, solver(t), TAU, Options{})
			require.NoError(t, write(filepath.Join(output, added)))
			refused(t, TAU, output)
		})
	}
	t.Run("an export with a copy", func(t *testing.T) {
		output, _ := exported(t, largeRun(2, 3), TAU, Options{})
		require.NoError(t, os.Link(output+"/profile.0.0.0", output+"/profile.0.0.0.kept"))
		refused(t, TAU, output)
	})
	t.Run("the current folder", func(t *testing.T) {
		here := t.TempDir()
		t.Chdir(here)
		_, err := Write(t.Context(), solver(t), TAU, ".", Options{})
		require.ErrorContains(t, err, "current folder")
	})
}

func TestAFailureLeavesTheEarlierExport(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range formats {
		output, _ := exported(t, solver(t), format, Options{})
		before := contents(t, filepath.Dir(output))
		_, err := Write(cancelled, largeRun(2, 3), format, output, Options{})
		require.True(t, fault.Is(err, fault.Cancelled), "%v", err)
		require.Equal(t, before, contents(t, filepath.Dir(output)))
	}

	output, _ := exported(t, solver(t), HTML, Options{})
	before := contents(t, filepath.Dir(output))
	err := replaceFile(t.Context(), output, pageMark, func(io.Writer) error {
		return &fs.PathError{Op: "write", Err: syscall.ENOSPC}
	})
	require.True(t, fault.Is(err, fault.Limit), "%v", err)
	require.ErrorContains(t, err, output)
	require.Equal(t, before, contents(t, filepath.Dir(output)))
}

func TestMistakesAreReportedTogether(t *testing.T) {
	_, err := Write(t.Context(), solver(t), "svg", "", Options{Editor: "JavaScript", Query: profile.Query{Rank: new(9)}})
	var keys []string
	for _, problem := range fault.ProblemsOf(err) {
		keys = append(keys, problem.Key)
	}
	require.Equal(t, []string{"format", "output", "editor", "rank"}, keys)

	_, err = Write(t.Context(), solver(t), HTML, t.TempDir()+"/absent/p.html", Options{})
	require.True(t, fault.Is(err, fault.NotFound), "%v", err)
}
