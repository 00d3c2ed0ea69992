package managers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/simtest"
)

func add(w *simtest.World, config managers.Config, settings ...string) (managers.Manager, error) {
	return w.Managers.Add(w.Ctx, managers.Addition{Config: config}, settings)
}

func replace(w *simtest.World, config managers.Config) error {
	_, err := w.Managers.Add(w.Ctx, managers.Addition{Config: config, Replace: true}, nil)
	return err
}

func TestAddFindsTheSchedulerAndKeepsTheLogin(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Network.RequirePassword(simtest.Password)
		manager, err := add(w, managers.Config{Name: "new", Host: "anvil"}, "project=climate")
		require.NoError(t, err)
		assert.Equal(t, "sim", manager.Definition)
		assert.Equal(t, map[string]any{"project": "climate"}, manager.Attributes)
		assert.Contains(t, manager.Capabilities, "hold")
		assert.Equal(t, []string{"local", "hpc", "new"}, w.Managers.Names())

		_, err = w.StartManager(w.Ctx, "NEW")
		require.NoError(t, err)
		assert.Len(t, w.Network.Logins(), 1)

		_, err = add(w, managers.Config{Name: "new", Host: "forge"})
		w.Fails(err, fault.Conflict, "running on another host")

		w.Scheduler.Replace("simqueues", nil)
		_, err = add(w, managers.Config{Name: "bare"})
		w.Fails(err, fault.Invalid, "no scheduler that Slipway knows")
	})
}

func TestAddNamesTheKeyThatIsWrong(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		for key, config := range map[string]managers.Config{
			"name":           {Name: "../x", Definition: "sim"},
			"definition":     {Name: "x", Definition: "nonesuch"},
			"launcher":       {Name: "x", Definition: "sim", Launcher: "nonesuch"},
			"directory":      {Name: "x", Definition: "sim", Directory: "relative"},
			"sshConfig":      {Name: "x", Definition: "sim", SSHConfig: "/config"},
			"shell":          {Name: "x", Definition: "sim", Shell: "a\x00b"},
			"pollInterval":   {Name: "x", Definition: "sim", PollInterval: 1},
			"attributes.odd": {Name: "x", Definition: "sim", Attributes: map[string]any{"odd": 1}},
		} {
			_, err := add(w, config)
			problems := fault.ProblemsOf(err)
			require.Len(t, problems, 1, key)
			assert.Equal(t, key, problems[0].Key)
		}
		assert.Len(t, w.Managers.List(), 2)
	})
}

func TestAManagerWithLiveJobsNeitherMovesNorGoes(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Configure("# Ask Ada before you change this.\n")
		job := w.Start("a")
		config := w.Manager().Config
		_, err := add(w, config)
		require.NoError(t, err, "the same settings again change nothing")

		config.Shell = "zsh"
		_, err = add(w, config)
		w.Fails(err, fault.Conflict, "exists with other settings")
		require.NoError(t, replace(w, config))
		text, err := os.ReadFile(w.Path("managers/hpc.toml"))
		require.NoError(t, err)
		assert.Contains(t, string(text), "Ask Ada")

		config.Host = "anvil"
		w.Fails(replace(w, config), fault.Conflict, "has live jobs (1)")
		_, err = w.Managers.Remove(simtest.Manager)
		w.Fails(err, fault.Conflict, "has live jobs (1)")

		job.Exit(0)
		w.End("a")
		_, err = w.Managers.Remove(simtest.Manager)
		require.NoError(t, err)
		assert.Zero(t, w.Network.OpenLinks())
		assert.Equal(t, "completed", w.State("a"))
		_, err = w.Managers.Describe(simtest.Manager)
		w.Fails(err, fault.NotFound, "there is no manager")
		_, err = w.Managers.Remove(managers.Local)
		w.Fails(err, fault.Conflict, "always exists")
	})
}

func TestABrokenFileIsShownAndKeptWhenItIsReplaced(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		for text, words := range map[string]string{
			"host = 'forge'":                       "is required in a manager's file",
			"name = 'other'\ndefinition = 'sim'":   "like the file",
			"definition = 'sim'\ndirectory = 'up'": "hpc.toml:2",
		} {
			w.WriteFile("managers/hpc.toml", text)
			assert.Contains(t, w.Manager().Error, words)
		}

		w.WriteFile("managers/hpc.toml", "[[[")
		require.NoError(t, replace(w, managers.Config{Name: simtest.Manager, Definition: "sim"}))
		assert.Equal(t, managers.Stopped, w.Manager().State)
		kept, err := filepath.Glob(w.Path("managers/hpc.toml.damaged-*"))
		require.NoError(t, err)
		assert.Len(t, kept, 1)
	})
}
