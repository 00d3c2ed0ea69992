//go:build unix

package jobscript

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// useLauncher has testdata/launcher.sh start two ranks. That file describes the arguments.
func (j *testJob) useLauncher(how, rankVariable, assignment shell.Word) {
	launcher, err := filepath.Abs("testdata/launcher.sh")
	require.NoError(j, err)
	j.Ranks, j.Launchers = 2, shell.Words("sh")
	j.LauncherOptions = []shell.Word{shell.Word(launcher), how, rankVariable, assignment}
}

func TestARankThatInheritsTheEnvironmentRepeatsNoStep(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "A="+awkward)
		j.Env = []definitions.Variable{{Name: "A", Value: "launch"}}
		j.Setup = []string{"echo setup"}
		j.Before = [][]shell.Word{shell.Words("echo", "before")}
		ran := j.run(`printf '<%s>' "$SLIPWAY_RANK" "$A" "$@"`, "--", awkward)
		words := "<" + awkward + "><--><" + awkward + ">"
		assert.Equal(j, "setup\nbefore\n<0>"+words+"<1>"+words, ran.stdout)
		assert.Equal(j, &End{}, ran.End)
	})
}

func TestABareRankMakesItsOwnEnvironment(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		// Only the first node has these variables.
		j.env = []string{"SCRATCH=" + j.work, "NODEFILE=nodes", "NAME=out"}
		j.useLauncher("bare", "PMI_RANK", "HOSTS="+shell.Variable("NODEFILE"))
		j.Cwd, j.Stdout = shell.Path("${SCRATCH}"), shell.Path("${NAME}")
		j.Env = []definitions.Variable{{Name: "A", Value: "launch"}}
		j.Before = [][]shell.Word{{"echo", shell.Variable("NAME")}}
		for setup, want := range map[string]string{
			"":               "out\n0 launch work nodes\n1 launch work nodes\n",
			"export B=setup": "out\n0 launch setup work nodes\n1 launch setup work nodes\n",
		} {
			j.Setup = nil
			if setup != "" {
				j.Setup = []string{setup}
			}
			j.write(filepath.Join(j.work, "out"), "")
			ran := j.run("echo $SLIPWAY_RANK $A $B ${PWD##*/} $HOSTS")
			assert.Empty(j, ran.stderr)
			assert.Equal(j, want, j.read(j.work, "out"))
		}
	})
}

func TestAnUnsetVariableInTheLaunchersOptionsStartsNoRank(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "HOSTS="+shell.Variable("NODEFILE"))
		ran := j.run("echo ran")
		assert.Empty(j, ran.stdout)
		assert.Contains(j, ran.stderr, "NODEFILE")
		assert.NotZero(j, ran.status)
	})
}

func TestTheLauncherGetsTheHostFile(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "HOSTS="+Hostfile)
		j.Launchers = shell.Words("no-such-launcher", "sh")
		j.Hosts = "echo n1"
		j.LauncherFallbacks = []definitions.Variable{{Name: "DEFAULT_HOSTS", Value: Hostfile}}
		assert.Equal(j, "n1\nn1\nn1\nn1\n", j.run(`cat "$HOSTS" "$DEFAULT_HOSTS"`).stdout)
	})
}

func TestTheLaunchersDefinitionSaysWhichVariableHoldsTheRank(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "ALPS_APP_PE", "PMI_RANK=9")
		j.RankVariables = []string{"ABSENT", "ALPS_APP_PE", "PMI_RANK"}
		assert.Equal(j, "0\n1\n", j.run("echo $SLIPWAY_RANK").stdout)
	})
}

func TestHydrasRankWinsOverSlurmsByDefault(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "SLURM_PROCID=9")
		j.Label = true
		assert.Equal(j, "[0] hello\n[1] hello\n", j.run("echo hello").stdout)
	})
}

func TestTheJobEndsAsTheRankThatFailedFirst(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "A=")
		ran := j.run("exit $((SLIPWAY_RANK * 7))")
		assert.Equal(j, &End{ExitCode: 7, Rank: new(1)}, ran.End)
		assert.Equal(j, 7, ran.status)
	})
}

func TestALaunchersScriptsReplaceTheHooks(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "A=")
		j.LauncherScripts = []string{
			`slipway_launcher_start() { echo "$# $slipway_executable"; slipway_start_ranks "$@"; }`,
			`slipway_launcher_rank() { slipway_cd /; }`,
		}
		assert.Equal(j, "5 /bin/sh\n/\n/\n", j.run("pwd").stdout)
	})
}

func TestARankThatCannotLoadTheRuntimeFailsTheJob(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("inherit", "PMI_RANK", "A=")
		ran := j.run(`echo $SLIPWAY_RANK; rm -r "$HOME/files"`)
		assert.Equal(j, "0\n", ran.stdout)
		assert.Contains(j, ran.stderr, "cannot load "+filepath.Join(j.root, Files))
		assert.Equal(j, "runtime", ran.End.Fault)
	})
}

func TestARanksDeathIsToldFromAnExitWithTheSameStatus(t *testing.T) {
	for code, want := range map[string]*End{
		"kill -KILL $$": {Signal: "KILL", Rank: new(1)},
		"exit 137":      {ExitCode: 137, Rank: new(1)},
	} {
		t.Run(code, func(t *testing.T) {
			inEachShell(t, func(j *testJob) {
				j.useLauncher("inherit", "PMI_RANK", "A=")
				assert.Equal(j, want, j.run("[ $SLIPWAY_RANK = 0 ] || "+code).End)
			})
		})
	}
}

func TestEachRankHasAPageOfTheTableAndNoFile(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.useLauncher("bare", "PMI_RANK", "A=")
		j.Label = true
		ran := j.run(`echo $$ $(ls "${SLIPWAY_RANK_FILE%/*}"); exit 3`)
		table := j.read(j.dir, "ranks/"+RankTable)
		ranks := ReadRanks([]byte(table))
		require.Len(j, ranks, 2)
		want := fmt.Sprintf("[0] %d slot-size table\n[1] %d first slot-size table\n", ranks[0].PID, ranks[1].PID)
		assert.Equal(j, want, ran.stdout)
		assert.Equal(j, ranks[1:], ReadRanks([]byte(table[os.Getpagesize():])))
	})
}

func TestOnlyARankThatHasNotSucceededCanHaveAborted(t *testing.T) {
	for aborted, want := range map[string]*End{
		"0": {ExitCode: 3, Rank: new(1)},
		"1": {ExitCode: 9, Rank: new(1)},
		"2": {ExitCode: 3, Rank: new(1)},
	} {
		t.Run(aborted, func(t *testing.T) {
			inEachShell(t, func(j *testJob) {
				j.useLauncher("inherit", "PMI_RANK", "A=")
				j.LauncherScripts = []string{
					"slipway_launcher_ended() { slipway_status=1; }",
					"slipway_launcher_aborted() { echo " + aborted + " 9; }",
				}
				assert.Equal(j, want, j.run("exit $((SLIPWAY_RANK * 3))").End)
			})
		})
	}
}
