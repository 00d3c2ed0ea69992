package jobscript

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func TestTheScriptHasALineForEachStep(t *testing.T) {
	spec := Spec{
		Directives:       []string{"#SBATCH --ntasks=4"},
		Folder:           "pi.x",
		Directory:        "/shared/jobs/pi.x",
		ManagerDirectory: "/shared",
		Env:              []definitions.Variable{{Name: "OMP_NUM_THREADS", Value: "2"}},
		Cwd:              shell.Path("~/pi"),
		Stdout:           shell.Path("${SLURM_JOB_ID}.out"),
		Merge:            true,
		Setup:            []string{"module purge\nulimit -s unlimited\n", "module load gcc/12"},
		Launchers:        shell.Words("mpiexec"),
		LauncherOptions:  shell.Words("-n", "4"),
		Program:          shell.Words("./pi", "two words"),
	}
	files, runtime := spec.Render()
	assert.Equal(t, `#!/bin/sh
#SBATCH --ntasks=4

slipway_job() {
	slipway_export OMP_NUM_THREADS=2
	slipway_cd "${HOME:?}"/pi
	slipway_due streams && slipway_streams stdout="${SLURM_JOB_ID:?}".out merge
	slipway_setup 'module purge' \
		'ulimit -s unlimited'
	slipway_setup 'module load gcc/12'
	slipway_launch mpiexec -n 4 ./pi 'two words'
}
`, Outline(files[Name]))
	assert.Contains(t, files[Name], "\nslipway_runtime=/shared/"+runtime.Path()+"\n")
	assert.Less(t, strings.Count(files[Name], "\n"), 25)
}

func TestARuntimeIsNamedByItsContent(t *testing.T) {
	_, first := (&Spec{Program: shell.Words("a"), Label: true}).Render()
	_, second := (&Spec{Program: shell.Words("b"), Setup: []string{"true"}}).Render()
	assert.Equal(t, first, second)
	assert.Regexp(t, `^files/[0-9a-f]{12}/runtime\.sh$`, first.Path())
	assert.NotEqual(t, first.Folder, NewRuntime([]string{"slipway_launcher_rank() { :; }"}).Folder)
}
