package launch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// seeded returns a service with a manager for each folder of testdata/KIND, and passes each case's input to add.
func seeded(f *testing.F, kind string, add func(manager uint8, input string)) (s *Service, managers []string) {
	catalog, folder := definitions.NewCatalog(nil), f.TempDir()
	s = &Service{Catalog: catalog, RM: resourcemgr.New(resourcemgr.Options{Managers: folder, State: folder, Catalog: catalog})}
	f.Cleanup(s.RM.Close)
	files, _ := filepath.Glob(filepath.Join("../testdata", kind, "*", "*"))
	require.NotEmpty(f, files)
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		managers = slices.Compact(append(managers, name))
		require.NoError(f, os.WriteFile(filepath.Join(folder, name+".toml"), []byte("directory = '/shared'\ndefinition = '"+name+"'"), 0o600))
		data, _ := os.ReadFile(file)
		input, _, _ := strings.Cut(string(data), "--- want\n")
		add(uint8(len(managers)-1), input)
	}
	return s, managers
}

// What is imported can be saved and read again, keeps the script's commands, and does not depend on line ends.
func FuzzImport(f *testing.F) {
	s, managers := seeded(f, "imports", func(manager uint8, script string) { f.Add(manager, script) })
	f.Fuzz(func(t *testing.T, which uint8, script string) {
		manager := managers[int(which)%len(managers)]
		imported, err := s.Import(script, manager)
		if err != nil {
			problems := fault.ProblemsOf(err)
			require.True(t, fault.Is(err, fault.Limit) || problems[0].Line > 0 || strings.Contains(err.Error(), "empty"), err)
			return
		}
		text := document.Text([]byte(script))
		for line := range strings.Lines(text) {
			if !strings.Contains(line, "#") {
				require.Contains(t, imported.Launch.ScriptText, strings.TrimRight(strings.TrimLeft(line, "\ufeff"), "\r\n"))
			}
		}
		require.Empty(t, append(imported.Launch.Check(), imported.Launch.checkPaths()...))
		saved, err := document.Set("f", nil, []string{"launch", "a"}, imported.Launch)
		require.NoError(t, err)
		file, err := document.Parse("f", saved)
		require.NoError(t, err)
		var read project
		require.Empty(t, file.Decode(&read))
		want, _ := json.Marshal(imported.Launch)
		got, _ := json.Marshal(read.Launch["a"])
		require.JSONEq(t, string(want), string(got))

		if !strings.ContainsAny(text, "\r\ufeff") {
			again, err := s.Import("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), manager)
			require.NoError(t, err)
			require.Equal(t, imported, again)
		}
	})
}

// Any saved launch gives a script, or an error that is not Slipway's own fault. Nothing runs.
func FuzzPreview(f *testing.F) {
	s, managers := seeded(f, "previews", func(manager uint8, input string) {
		for _, one := range strings.Split("\n"+input, "\n[launch.")[1:] {
			f.Add(manager, "[launch."+one)
		}
	})
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		var read project
		file, err := document.Parse(ProjectFile, []byte(text))
		if err == nil {
			err = file.Decode(&read).Err()
		}
		for _, problem := range fault.ProblemsOf(err) {
			require.Positive(t, problem.Line, problem)
		}
		for _, d := range read.Launch {
			if d.Manager = managers[int(which)%len(managers)]; err != nil || d.Script != "" {
				continue
			}
			preview, err := s.Preview(t.Context(), &Request{Launch: d, Directory: "/WORK"})
			require.False(t, fault.Is(err, fault.Internal), "%v", err)
			require.NotContains(t, preview.Script+strings.Join(preview.Command, " "), "\x00")
			require.True(t, err != nil || d.onlyBuilds() || strings.HasPrefix(preview.Script, "#!"), preview.Script)
		}
	})
}
