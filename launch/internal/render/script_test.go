package render_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/render"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// scriptCase is a script's header, and what surrounds it, on a manager of Slurm.
type scriptCase struct {
	header, launch string
	// site is added to the definition, and env holds the host's variables.
	site string
	env  map[string]string
	// scheduler takes the place of Slurm, and after holds the jobs that must succeed first.
	scheduler string
	after     []definitions.Reference
}

func (c scriptCase) render(t *testing.T) *resourcemgr.Rendered {
	e := launchtest.New(t)
	e.AddDefinition("site", fmt.Sprintf("extends = %q\n%s", cmp.Or(c.scheduler, "slurm"), c.site))
	e.AddManager("cluster", "directory = '/shared'\ndefinition = 'site'")
	site, _, err := e.RM.Hosts.Sketch("cluster", "/work", nil)
	require.NoError(t, err)
	site.Getenv = func(name string) string { return c.env[name] }
	site.Place.AfterSuccess = c.after
	file := filepath.Join(t.TempDir(), "job.sh")
	require.NoError(t, os.WriteFile(file, []byte("#!/bin/sh\n"+c.header+"\nsolve\n"), 0o600))
	request := e.Request(fmt.Sprintf("script = %q\n%s", file, c.launch))
	rendered, err := render.Renderer{Catalog: e.Catalog}.Render(t.Context(), &request.Launch, site)
	require.NoError(t, err)
	return rendered
}

// options returns the #SBATCH lines that the scheduler gets, and after a bar the options on its command line.
func options(rendered *resourcemgr.Rendered) string {
	var parts []string
	for line := range strings.Lines(rendered.Files[jobscript.BatchName]) {
		if rest, found := strings.CutPrefix(line, "#SBATCH "); found && rest != "--job-name=job.sh\n" {
			parts = append(parts, strings.TrimSpace(rest))
		}
	}
	parts = append(parts, "|")
	argv := rendered.Command.Argv
	for _, word := range argv[2 : len(argv)-1] {
		parts = append(parts, word.Text())
	}
	return strings.Join(parts, " ")
}

func TestTheLaunchReplacesAScriptsOptionsAndDefaultsYieldToThem(t *testing.T) {
	const memory, defaultMemory = "resources.memory = '1G'", "resources.memory = '2G'"
	for want, c := range map[string]scriptCase{
		"-J own | --partition=long": {header: "#SBATCH -J own -p short", launch: "resources.queue = 'long'"},
		"--mem-bind=none | --mem=1024M": {
			header: "#SBATCH --mem-per-cpu 5 --mem-bind=none\n#SBATCH --mem-per-gpu=5",
			launch: memory,
		},
		"--gres=nic:1 | --gpus-per-node=1": {header: "#SBATCH --gres=gpu:a100:2,nic:1 -G 4", launch: "resources.gpus = 1"},
		"| --gpus-per-node=2":              {header: "#SBATCH --gres gpu:2", launch: "resources.gpus = 2"},
		"-N 2 | --ntasks=4":                {header: "#SBATCH -N 2 -n 8", launch: "resources.ranks = 4"},
		"-N 1 |":                           {header: "#SBATCH -N 1 --wait -Q", site: "resources.ranks = 4"},
		"--mem=2048M -t 5 |":               {header: "#SBATCH -t 5", site: defaultMemory + "\nresources.walltime = '1h'"},
		"--mem-per-cpu=5 |":                {header: "#SBATCH --mem-per-cpu=5", site: defaultMemory},
		"|":                                {site: defaultMemory, env: map[string]string{"SBATCH_MEM_PER_CPU": "5"}},
		`--comment="it's \"so\"" |`:        {header: `#SBATCH --comment="it's \"so\""`},
		"--partition=a hetjob --partition=a --mem=7 | --mem=1024M": {
			header: "#SBATCH --mem=5\n#SBATCH hetjob\n#SBATCH --mem=7",
			launch: memory,
			site:   "resources.queue = 'a'",
		},
		"-e err | --output=/shared/jobs/ID.FOLDER/stdout": {header: "#SBATCH -o out -e err", launch: "stdout = 'own'"},
		"-D below |":     {header: "#SBATCH -D below", launch: "cwd = '/here'"},
		"--no-requeue |": {header: "#SBATCH -D /there -i in --no-requeue", launch: "cwd = '/here'\nstdin = 'own'"},
	} {
		assert.Equal(t, want, options(c.render(t)), c.header)
	}
}

func TestAScriptWaitsForTheLaunchsJobsAndForItsOwn(t *testing.T) {
	for _, c := range []struct{ scheduler, header, want string }{
		{"slurm", "", "--dependency=afterok:7"},
		{"slurm", "#SBATCH -d afterany:3\n#SBATCH --depend singleton", "--dependency=afterok:7,singleton"},
		{"pbs", "#PBS -W depend=afterany:3", "depend=afterok:7,afterany:3"},
		{"torque", "#PBS -W depend=afterany:3", "depend=afterok:7,afterany:3"},
		{"gridengine", "#$ -hold_jid 3", "7"},
	} {
		after := []definitions.Reference{{NativeID: "7", Folder: "first"}}
		rendered := scriptCase{scheduler: c.scheduler, header: c.header, after: after}.render(t)
		assert.Contains(t, rendered.Command.Argv, shell.Word(c.want), c.header)
	}
}

func TestAScriptIsSubmittedFromCwdAndStaysWhereItIsStarted(t *testing.T) {
	for _, c := range []struct {
		scriptCase
		from   string
		enters bool
	}{
		{scriptCase{header: "#SBATCH -D /there"}, "/work", false},
		{scriptCase{header: "#SBATCH -D below", launch: "cwd = '/here'"}, "/here", false},
		{scriptCase{header: "#SBATCH -D /there", launch: "cwd = '/here'"}, "/here", true},
	} {
		rendered := c.render(t)
		assert.Equal(t, c.from, rendered.Cwd.Text())
		assert.Equal(t, c.enters, strings.Contains(rendered.Files[jobscript.Name], "slipway_cd /here"))
	}
}

func TestAnArrayIsKnownWhereverTheSchedulerReadsIt(t *testing.T) {
	assert.Equal(t, []int{1, 2}, scriptCase{header: "#PBS -t 1-2"}.render(t).Tasks)
	assert.Empty(t, scriptCase{header: "#PBS -t 1-2\n#SBATCH --ignore-pbs"}.render(t).Tasks)
	byVariable := scriptCase{header: "#SBATCH -a 1-2", env: map[string]string{"SBATCH_ARRAY_INX": "7"}}
	assert.Equal(t, []int{7}, byVariable.render(t).Tasks)
}

func TestAnOuterJobsVariablesAreHiddenOnlyInsideAJob(t *testing.T) {
	assert.NotContains(t, scriptCase{}.render(t).Command.Unset, "SRUN_CPUS_PER_TASK")
	inside := scriptCase{env: map[string]string{"SLURM_JOB_ID": "5"}}
	assert.Contains(t, inside.render(t).Command.Unset, "SRUN_CPUS_PER_TASK")
}

func TestAFileThatTheLaunchNamesIsAppendedToIfTheScriptSaysSo(t *testing.T) {
	c := scriptCase{header: "#SBATCH --open-mode=append", launch: "stdout = 'log'"}
	assert.Contains(t, c.render(t).Files[jobscript.SettingsName], "slipway_append=1")
}

func TestScriptsDoNotGoRoundASitesOwnSubmitCommand(t *testing.T) {
	rendered := scriptCase{
		header: "#SBATCH -o own.log --mem-per-cpu=5",
		launch: "resources.memory = '1G'",
		site:   "commands.submit.argv = ['site-sbatch', '{{.jobScript}}']",
	}.render(t)
	assert.Equal(t, "site-sbatch", rendered.Command.Argv[0].Text())
	assert.Equal(t, "own.log", rendered.Stdout.Text())
	assert.Contains(t, rendered.Files[jobscript.Name], "#SBATCH -o own.log\n#SBATCH --mem=1024M\n")
}
