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
	"slipway/launch/description"
	"slipway/resourcemgr"
)

// project is the form of a file of saved launches.
type project struct {
	Launch map[string]description.Description `json:"launch,omitempty"`
}

// memoryFile takes the place of any file that is edited.
type memoryFile []byte

func (m *memoryFile) EditFile(_ string, edit func([]byte) ([]byte, error)) (err error) {
	*m, err = edit(*m)
	return err
}

// seeded returns a service with a manager for each folder of testdata/KIND, and passes each case's input to add.
func seeded(f *testing.F, kind string, add func(manager uint8, input string)) (s *Service, managers []string) {
	catalog, folder := definitions.NewCatalog(nil), f.TempDir()
	rm := resourcemgr.New(resourcemgr.Options{Managers: folder, State: folder, Catalog: catalog})
	f.Cleanup(rm.Close)
	s = New(catalog, rm)
	files, _ := filepath.Glob(filepath.Join("../testdata", kind, "*", "*"))
	require.NotEmpty(f, files)
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		managers = slices.Compact(append(managers, name))
		config := "directory = '/shared'\ndefinition = '" + name + "'"
		require.NoError(f, os.WriteFile(filepath.Join(folder, name+".toml"), []byte(config), 0o600))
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
		imported, err := s.Importer.Import(script, "", manager)
		if err != nil {
			problems := fault.ProblemsOf(err)
			isAboutSize := fault.Is(err, fault.Limit) || strings.Contains(err.Error(), "empty")
			require.True(t, isAboutSize || problems[0].Line > 0, err)
			return
		}
		text := document.Text([]byte(script))
		for line := range strings.Lines(text) {
			if !strings.Contains(line, "#") {
				require.Contains(t, imported.Launch.ScriptText, strings.TrimRight(strings.TrimLeft(line, "\ufeff"), "\r\n"))
			}
		}
		var saved memoryFile
		require.NoError(t, description.Save(&saved, &description.Saving{Directory: ".", Name: "a", Launch: imported.Launch}))
		file, err := document.Parse("f", saved)
		require.NoError(t, err)
		var read project
		require.Empty(t, file.Decode(&read))
		want, _ := json.Marshal(imported.Launch)
		got, _ := json.Marshal(read.Launch["a"])
		require.JSONEq(t, string(want), string(got))

		if !strings.ContainsAny(text, "\r\ufeff") {
			again, err := s.Importer.Import("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), "", manager)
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
		file, err := document.Parse(description.ProjectFile, []byte(text))
		if err == nil {
			err = file.Decode(&read).Err()
		}
		for _, problem := range fault.ProblemsOf(err) {
			require.Positive(t, problem.Line, problem)
		}
		for _, d := range read.Launch {
			d.Manager = managers[int(which)%len(managers)]
			if err != nil || d.Script != "" {
				continue
			}
			preview, err := s.Submitter.Preview(t.Context(), &description.Request{Launch: d, Directory: "/WORK"})
			require.False(t, fault.Is(err, fault.Internal), "%v", err)
			require.NotContains(t, preview.Script+strings.Join(preview.Command, " "), "\x00")
			require.True(t, err != nil || d.OnlyBuilds() || strings.HasPrefix(preview.Script, "#!"), preview.Script)
		}
	})
}
