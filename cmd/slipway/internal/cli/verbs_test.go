//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type step struct {
	line, want string
	code       int
}

// runSteps runs command lines in order, and matches what each prints on either stream.
func runSteps(t *testing.T, steps []step) {
	for _, step := range steps {
		got := slipway(t, step.line)
		assert.Regexp(t, step.want, got.stdout+got.stderr, step.line)
		assert.Equal(t, step.code, got.code, step.line)
	}
}

func TestVerbsThatNeedNoJob(t *testing.T) {
	newHome(t)
	writeFile(t, "broken.toml", "kind = 'launcher'\ntitel = 'x'\n")
	runSteps(t, []step{
		{"--version", `^slipway 1.2.3\n$`, 0},
		{"--version --json", `^{"name": "slipway", "version": "1.2.3"}\n$`, 0},
		{"--help", `serve +Speak JSON-RPC`, 0},
		{"completion bash", `__start_slipway`, 0},
		{"managers add box local -a killWait=2", `box +local +- +stopped`, 0},
		{"managers --json", `"killWait": 2`, 0},
		{"__complete check b", `^local\nbox\n`, 0},
		{"managers start box", `box +local +- +running`, 0},
		{"queues", `local \(default\) +open +0 +0`, 0},
		{"nodes --color always", "\x1b\\[3\\dm[.+#]\x1b\\[0m 1 (idle|mixed|busy)", 0},
		{"managers add other local", `other`, 0},
		{"queues", `there are several managers; name one`, 1},
		{"managers remove box", `box`, 0},
		{"definitions --kind launcher", `mvapich2 +launcher +built-in`, 0},
		{"definitions describe local", `killWait +integer +5`, 0},
		{"definitions validate broken.toml", `broken.toml:2: titel: unknown key; the nearest is "title"`, 1},
		{"definitions schema", `"title": "Slipway definition"`, 0},
		{"call initialize", `"protocol": 1`, 0},
		{`call job/get {"id":"x"}`, `"kind": "notFound"`, 1},
		{"call job/get {", `not JSON`, 1},
		{"export x out.txt", `does not tell the format`, 1},
	})
}

func TestMistakesInTheCommandLine(t *testing.T) {
	newHome(t)
	writeFile(t, "editor/launch.json", "{}")
	runSteps(t, []step{
		{"nonsense", `unknown command`, 2},
		{"managers nonsense", `unknown command`, 2},
		{"run --no-such-flag true", `unknown flag.*\nSee slipway run --help`, 2},
		{"run", `name a program`, 2},
		{"run -t 1:30 true", `walltime`, 1},
		{"nodes --color red", `--color must be`, 2},
		{"debug --format emacs pi", `--format must be one of`, 2},
		{"debug --server --pid 1", `do not go with --server`, 2},
		{"debug --core core", `name the program`, 2},
		{"debug --pid 1 -n 2", `--ranks does not go with --pid`, 2},
		{"debug --debug unattended pi", `use slipway run --debug`, 2},
		{"rerun --tasks= a", `names no task`, 2},
		{"attach", `give one job`, 2},
		{"attach absent", `slipway jobs shows the jobs`, 1},
		{"attach --set x a", `write NAME=VALUE`, 2},
		{"attach --json a", `has no --json`, 2},
		{"debug --job a pi", `not both`, 2},
		{"debug --job a -n 2", `--ranks cannot change a job`, 2},
		{"debug --format cppdbg -o editor pi", `has a launch.json already`, 2},
	})
}

func TestAdviceNamesCommandsAndLeavesTheUsersWordsAlone(t *testing.T) {
	newHome(t)
	writeFile(t, ".config/slipway/managers/bare.toml", "")
	runSteps(t, []step{
		{"jobs job/forget", `there is no job "job/forget"; slipway jobs shows the jobs\n$`, 1},
		{"run -m far true", `there is no manager "far".*; add it with slipway managers add\n$`, 1},
		{"queues bare", `in a manager's file; slipway managers add can find it by asking the host\n$`, 1},
		{"managers add box local", `box`, 0},
		{"managers add box local -a killWait=1", `other settings; give --replace to change it\n$`, 1},
		{"submit --id held --hold --array 2-3 true", `^held\n$`, 0},
		{"logs --task 1 held", `has no task 1; slipway jobs ID lists its tasks\n$`, 1},
		{"forget absent held", `slipway jobs shows the jobs\n.*give --force to forget it and leave it running\n$`, 1},
		{"cancel held", `^job held is cancelled`, 0},
	})
}

func TestRunAndLogsCopyEachStreamExactly(t *testing.T) {
	newHome(t)
	ran := slipway(t, "run --id a --build", "echo built", "sh", "-c", `printf 'out \377'; echo oops >&2; exit 3`)
	assert.Equal(t, []any{3, "out \xff"}, []any{ran.code, ran.stdout})
	assert.Regexp(t, `^built\n(slipway: .*\n)*oops\n(slipway: .*\n)*slipway: job a is failed \(exit code 3\)\n$`, ran.stderr)

	assert.Equal(t, outcome{0, "out \xff", "oops\n"}, slipway(t, "logs a"))
	assert.Equal(t, outcome{0, "out \xff", "oops\n"}, slipway(t, "logs -f a"))
	runSteps(t, []step{
		{"logs --stream BUILD a", `^built\n$`, 0},
		{"logs --stream stderr --json a", `^{"id":"a","stream":"stderr","offset":0,"text":"oops\\n",.*}\n$`, 0},
		{"logs --stream nope a", `^slipway: stream: must be one of`, 1},
		{"wait a", `failed \(exit code 3\)`, 3},
		{"jobs", `^ID +MANAGER.*\na +local .* failed +exit code 3\n$`, 0},
		{"jobs a", `\ndetail +exit code 3\n`, 0},
		{"forget a", `^$`, 0},
	})
}

func TestCancelSaysThatAJobWhichStillRunsIsBeingCancelled(t *testing.T) {
	printed := func(state lifecycle.State) [2]string {
		job := resourcemgr.Job{ID: "j"}
		job.State = state
		stdout, stderr := capture(t, func() { require.NoError(t, printCancelled(job)) })
		return [2]string{stdout, stderr}
	}
	require.Equal(t, [2]string{"job j is cancelled\n", ""}, printed(lifecycle.Cancelled))
	slow := printed(lifecycle.Running)
	require.Equal(t, "job j is running\n", slow[0])
	require.Contains(t, slow[1], "job j is being cancelled; slipway wait j waits for its end\n")
}

func TestAnArraysOutputComesTaskAfterTask(t *testing.T) {
	newHome(t)
	assert.Equal(t, "1\n2\n", slipway(t, "run --id a --array 1-2 sh -c", "echo $SLIPWAY_TASK").stdout)
	runSteps(t, []step{
		{"logs a", `^1\n2\n$`, 0},
		{"logs --task 2 a", `^2\n$`, 0},
		{"jobs a", `\nTASK +STATE.*\n1 +completed.*\n2 +completed`, 0},
	})
}

func TestImportReplacesASavedLaunchOnlyWhenToldTo(t *testing.T) {
	newHome(t)
	const saved = "[launch.solve]\nprogram = 'echo'\nargs = ['mine']\n"
	writeFile(t, "slipway.toml", saved)
	writeFile(t, "job.sh", "#!/bin/sh\n#SBATCH --time=10 --mem=1G --constraint=a&b\necho imported\n")

	runSteps(t, []step{{"import --save solve job.sh", `give --replace`, 1}})
	require.Equal(t, saved, readFile(t, "slipway.toml"))
	require.Zero(t, slipway(t, "import --save solve --replace job.sh").code)
	assert.NotContains(t, readFile(t, "slipway.toml"), "mine")
	assert.Zero(t, slipway(t, "import --save solve job.sh").code, "the same again is no change")
}
