package description_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
)

// asWritten imports a script, changes the launch, and returns what a scheduler then gets: the script and the other keys.
func asWritten(t *testing.T, script, definition string, change func(*description.Description)) (text, keys string) {
	e := launchtest.New(t)
	imported, err := e.Importer.Import(script, "job.sh", "")
	require.NoError(t, err)
	scheduler, err := e.Importer.Catalog.Load(definition)
	require.NoError(t, err)
	change(&imported.Launch)
	written, err := imported.Launch.AsWritten(scheduler)
	require.NoError(t, err)
	text = written.ScriptText
	written.ScriptText, written.Imported = "", nil
	encoded, err := json.Marshal(written)
	require.NoError(t, err)
	return text, string(encoded)
}

func TestAnImportedLaunchIsItsScriptAgain(t *testing.T) {
	for definition, script := range map[string]string{
		"slurm":      "#!/bin/sh\n# A.\n#SBATCH -c2 --tmp=1 # B.\n\n#SBATCH -t 5 -t 7 --tmp=1\n# C.\n./solver\n",
		"pbs":        "#PBS -l select=2:ncpus=4:mpiprocs=2,walltime=1:00:00\n#PBS -j oe\n./solver\n",
		"gridengine": "#!/bin/sh\n#$ -N first\ncat <<END\n#$ -N second\nEND\n",
		"lsf":        "#!/bin/sh\n#BSUB -J \"a[1-3]\"\n#BSUB -R \"span[ptile=2]\" -n 4\n./solver",
	} {
		text, keys := asWritten(t, script, definition, func(*description.Description) {})
		assert.Equal(t, script, text)
		assert.JSONEq(t, "{}", keys, definition)
	}
}

func TestChangesToAnImportedLaunchTakeEffect(t *testing.T) {
	const script = "#!/bin/sh\n# Solves.\n#SBATCH -c2 -J a --tmp=1\n./solver\n"
	for title, test := range map[string]struct {
		change     func(*description.Description)
		text, keys string
	}{
		"another value": {
			func(d *description.Description) { d.Resources.Threads = new(4) },
			"#!/bin/sh\n# Solves.\n#SBATCH -J a --tmp=1\n./solver\n", `{"resources": {"threads": 4}}`,
		},
		"a key less": {
			func(d *description.Description) { d.Name = "" },
			"#!/bin/sh\n# Solves.\n#SBATCH -c2 --tmp=1\n./solver\n", `{}`,
		},
		"a key more": {func(d *description.Description) { d.Hold = true }, script, `{"hold": true}`},
		"another directive": {
			func(d *description.Description) { d.Attributes["directives"] = []any{"--tmp=2"} },
			"#!/bin/sh\n# Solves.\n#SBATCH -c2 -J a\n./solver\n", `{"attributes": {"directives": ["--tmp=2"]}}`,
		},
		"another text": {
			func(d *description.Description) { d.ScriptText = "#!/bin/bash\r\n./other\r\n" },
			"#!/bin/bash\n#SBATCH -c2 -J a --tmp=1\n./other\n", `{}`,
		},
	} {
		text, keys := asWritten(t, script, "slurm", test.change)
		assert.Equal(t, test.text, text, title)
		assert.JSONEq(t, test.keys, keys, title)
	}
}

func TestAChangeKeepsTheOtherKeysOfItsDirective(t *testing.T) {
	const script = "#BSUB -J \"a[1-3]\"\n#BSUB -n 4\n./solver\n"
	text, keys := asWritten(t, script, "lsf", func(d *description.Description) { d.Name = "b" })
	assert.Equal(t, "#BSUB -n 4\n./solver\n", text)
	assert.JSONEq(t, `{"name": "b", "array": "1-3"}`, keys)
}

func TestALaterComponentHasNoKeys(t *testing.T) {
	imported, err := launchtest.New(t).Importer.Import("#SBATCH -n 1\n#SBATCH hetjob\n#SBATCH -n 3\n./solver\n", "", "")
	require.NoError(t, err)
	assert.Equal(t, new(1), imported.Launch.Resources.Ranks)
	assert.Equal(t, []any{"hetjob", "-n 3"}, imported.Launch.Attributes["directives"])
}

func TestAnotherSchedulerGoesByAnImportedLaunchsKeys(t *testing.T) {
	text, keys := asWritten(t, "#!/bin/sh\n#SBATCH -J a\n./solver\n", "lsf", func(*description.Description) {})
	assert.Equal(t, "#!/bin/sh\n./solver\n", text)
	assert.JSONEq(t, `{"name": "a"}`, keys)
}

func TestAScriptsPathIsRelativeWithinItsProject(t *testing.T) {
	project, outside := t.TempDir(), filepath.Join(t.TempDir(), "run.sh")
	assert.Equal(t, "jobs/run.sh", description.SourceFile(project, filepath.Join(project, "jobs", "run.sh")))
	assert.Equal(t, filepath.ToSlash(outside), description.SourceFile(project, outside))
	assert.Empty(t, description.SourceFile(project, ""))
}
