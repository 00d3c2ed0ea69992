package description_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
)

func TestDirectivesBecomeSettingsOrStayRaw(t *testing.T) {
	e := launchtest.New(t)
	const script = "#!/bin/sh\r\n#SBATCH -J solve\r\n#SBATCH -n 4\r\n#SBATCH --no-such-option\r\n./solver\r\n"
	imported, err := e.Importer.Import(script, "", "")
	require.NoError(t, err)
	assert.Equal(t, "slurm", imported.Definition)
	assert.Equal(t, "solve", imported.Launch.Name)
	assert.Equal(t, new(4), imported.Launch.Resources.Ranks)
	assert.Contains(t, fmt.Sprint(imported.Launch.Attributes), "--no-such-option")
	assert.Equal(t, "#!/bin/sh\n./solver\n", imported.Launch.ScriptText)
	assert.Contains(t, strings.Join(imported.Warnings, "\n"), "no manager uses slurm")

	e.AddManager("cluster", "definition = 'slurm'")
	imported, err = e.Importer.Import(script, "", "")
	require.NoError(t, err)
	assert.Equal(t, "cluster", imported.Launch.Manager)
}

func TestAScriptWithoutDirectivesIsImportedAsItIs(t *testing.T) {
	e := launchtest.New(t)
	imported, err := e.Importer.Import("./solver\n", "run.sh", "")
	require.NoError(t, err)
	want := description.Description{ScriptText: "./solver\n", Imported: &description.Source{File: "run.sh"}}
	assert.Equal(t, description.Imported{Launch: want}, imported)

	for _, text := range []string{" \n", "a\n\xff\n"} {
		_, err = e.Importer.Import(text, "", "")
		assert.Equal(t, []string{"text"}, launchtest.Keys(err))
	}
}
