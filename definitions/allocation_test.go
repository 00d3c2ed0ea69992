package definitions_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func loadWithFiles(t *testing.T, files map[string]string) *definitions.Definition {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	site, err := definitions.NewCatalog([]string{folder}).Load("site")
	require.NoError(t, err)
	return site
}

func TestTheKeeperIsToldWhatAJobNeeds(t *testing.T) {
	within := loadWithFiles(t, map[string]string{"site.toml": `extends = "slurm"`}).Within()
	place := definitions.Variables{Root: "/r", Folder: "j.x", Files: "/f", Within: definitions.Within{Folder: "a.y"}}
	all := place
	all.Within.Whole, all.Hold = true, true
	all.Array, _ = definitions.ParseArray("1-5:2,9%2")
	all.AfterSuccess = []definitions.Reference{{Folder: "b.x"}, {Folder: "c.x"}}
	all.Resources = definitions.Resources{
		Nodes: new(2), RanksPerNode: new(3), Threads: new(4), GPUs: new(1), Memory: "1G", Walltime: "2m", Exclusive: true,
	}
	for want, variables := range map[string]definitions.Variables{
		"ranks=1": place,
		"ranks=6 nodes=2 ranksPerNode=3 threads=4 gpus=1 memory=1024 walltime=120 exclusive=1 whole=1 hold=1 " +
			"tasks=1-5:2,9 limit=2 success=b.x,c.x": all,
	} {
		scope, err := within.Scope(variables)
		require.NoError(t, err)
		command, err := scope.Command(definitions.Submit)
		require.NoError(t, err)
		assert.Equal(t, "sh /f/keeper-control.sh submit /r j.x a.y "+want, shell.Line(command.Argv))
	}
}

func TestASiteChangesOrRemovesAllocations(t *testing.T) {
	site := loadWithFiles(t, map[string]string{
		"site.toml": `extends = "slurm"
			env = { KEPT = "1", DROPPED = "1" }
			[allocation]
			scripts = ["slurm-keeper.sh", "ours.sh"]
			interactive = false
			settings.queue = "{{.resources.queue}}"
			env = { DROPPED = "", ADDED = "{{.within.folder}}" }`,
		"ours.sh": "slipway_end_time() { echo ours; }\r\n",
	})
	assert.Regexp(t, `(?s)slipway_quote\(\).*scontrol.*echo ours; }\n$`, string(site.FileContents()["keeper-hooks.sh"]))
	assert.False(t, site.Within().Commands.Has(definitions.Interactive))

	resources := definitions.Resources{Queue: "q", Ranks: new(2)}
	variables := definitions.Variables{Files: "/f", Directory: "/d", Resources: resources}
	scope, err := site.Scope(variables)
	require.NoError(t, err)
	program, err := scope.Keeper(variables, "/note", time.Minute)
	require.NoError(t, err)
	assert.Equal(t, "/bin/sh /f/keeper.sh /d /note idle=60 ranks=2 setting_queue=q", shell.Line(program))

	scope, err = site.Within().Scope(definitions.Variables{Within: definitions.Within{Folder: "a.y"}})
	require.NoError(t, err)
	env, err := scope.Env()
	require.NoError(t, err)
	assert.Equal(t, []definitions.Variable{{Name: "KEPT", Value: "1"}, {Name: "ADDED", Value: "a.y"}}, env)

	without := loadWithFiles(t, map[string]string{"site.toml": "extends = 'slurm'\nremove = ['allocation']"})
	assert.Nil(t, without.Within())
	assert.NotContains(t, without.FileContents(), "keeper.sh")
}
