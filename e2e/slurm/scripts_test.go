package slurm

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/difftest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestScriptsRunAsUnderSbatch(t *testing.T) {
	t.Parallel()
	// No count in a record is taken for an id as high as these.
	settings := []string{"FirstJobId=700001", "Licenses=solver:4", "RequeueExit=85"}
	cluster := slurmtest.Start(t, slurmtest.Options{Settings: settings})
	for node, feature := range map[string]string{"n1": "fast", "n2": "slow"} {
		cluster.Run("scontrol", "update", "NodeName="+node, "AvailableFeatures="+feature, "ActiveFeatures="+feature)
	}
	cluster.Run("scontrol", "create", "reservation", "ReservationName=later",
		"StartTime=now+800days", "Duration=60", "Users=nobody", "Nodes=ALL")
	difftest.Compare(t, cluster.HomeOf(t, "nobody"), "slurm")
}

// setAside says why an option or a variable of sbatch has no case.
var setAside = map[string]string{
	"--help":          "submits no job",
	"--usage":         "submits no job",
	"--version":       "submits no job",
	"--test-only":     "submits no job",
	"--wrap":          "takes the place of the script",
	"--clusters":      "needs a second cluster, which clusters_test.go has",
	"SBATCH_CLUSTERS": "needs a second cluster, which clusters_test.go has",
}

func TestEveryOptionOfSbatchHasACase(t *testing.T) {
	t.Parallel()
	source, err := exec.Command("zcat", "/usr/share/man/man1/sbatch.1.gz").Output()
	if err != nil {
		st.Missing(t, "sbatch's manual is not installed: %v", err)
	}
	manual := regexp.MustCompile(`\\f[BIRP]|\\`).ReplaceAllString(string(source), "")
	manual, _, _ = strings.Cut(manual, `.SH "OUTPUT ENVIRONMENT VARIABLES"`)
	entry := regexp.MustCompile(`(?m)^\.TP.*\n(?:-\w, )?(--[a-z-]+|SBATCH_\w+|%[A-Za-z%])`)
	entries := entry.FindAllStringSubmatch(manual, -1)
	require.Greater(t, len(entries), 150)

	var used strings.Builder
	directive := regexp.MustCompile(`(?m)^#SBATCH .*`)
	for _, c := range difftest.Cases(t, "slurm") {
		used.WriteString(strings.Join(directive.FindAllString(c.Script, -1), " ") + c.With + "\n")
	}
	for _, entry := range entries {
		name := entry[1]
		pattern := regexp.QuoteMeta(name)
		if name[0] != '%' {
			pattern = " " + pattern + `[=\s]`
		}
		hasCase := regexp.MustCompile(pattern).MatchString(used.String())
		assert.Equal(t, setAside[name] == "", hasCase, "whether %s has a case", name)
	}
}

func TestAUserImportsAScriptAndChangesItsLaunch(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Write("jobs/wave.sh", `#!/bin/sh
#SBATCH --nodes=2 --ntasks=1 --cpus-per-task=2 --time=5
path=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
echo "$path $(squeue -h -j "$SLURM_JOB_ID" -o '%j %l %C') ${OMP_NUM_THREADS:-unset}"
`)
	require.Zero(t, s.Run("import", "jobs/wave.sh", "--save", "wave").Code)
	s.Write("slipway.toml", strings.Replace(s.Read("slipway.toml"), `"5m"`, `"9m"`, 1))

	const warning = "sbatch: Warning: can't run 1 processes on 2 nodes"
	ran := s.Run("run", "--id", "first", "wave")
	assert.Equal(t, s.Path("jobs/wave.sh")+" wave.sh 9:00 2 unset\n", ran.Stdout, s.Read("slipway.toml"))
	assert.Equal(t, 1, strings.Count(ran.Stderr, warning), ran.Stderr)
	assert.Contains(t, s.Run("jobs", "first").Stderr, warning)
}
