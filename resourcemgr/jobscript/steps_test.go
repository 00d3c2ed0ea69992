//go:build unix

package jobscript

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func TestStepsRunOnceAndInOrder(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Env = []definitions.Variable{{Name: "A", Value: "launch"}, {Name: "SLIPWAY_JOB_ID", Value: "forged"}}
		j.Setup = []string{`echo "setup $A"; export A=setup PLACE=inner`, "mkdir -p sub/inner\ncd sub"}
		j.Before = [][]shell.Word{shell.Words("sh", "-c", `echo "before $A ${PWD##*/}"`)}
		j.RunIn = shell.Path("${PLACE}")
		j.Wrapper = []shell.Word{"env", "WRAPPED=" + Rank}
		ran := j.run(`echo "program $A ${PWD##*/} $WRAPPED $SLIPWAY_JOB_ID"`)
		assert.Equal(j, "setup launch\nbefore launch sub\nprogram launch inner 0 job\n", ran.stdout)
		assert.Equal(j, &End{}, ran.End)
	})
}

func TestTextStaysText(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.moveTo(filepath.Join(j.root, awkward))
		j.Env = []definitions.Variable{{Name: "A", Value: awkward}}
		j.Setup = []string{"true"}
		j.Stdout = "merge=" + awkward
		ran := j.run(`printf '<%s>' "$A" "$@" "$PWD"`, awkward, "")
		assert.Empty(j, ran.stderr)
		assert.Equal(j, "<"+awkward+"><"+awkward+"><><"+j.work+">", j.read(j.work, "merge="+awkward))
		assert.NotContains(j, j.read(j.dir, Name), "\n#SBATCH", "some schedulers read directives anywhere")
		assert.NoFileExists(j, filepath.Join(j.work, "injected"))
	})
}

func TestAFallbackYieldsToTheJobsOwnVariable(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.env = []string{"KEPT=job", "EMPTY="}
		for _, name := range []string{"KEPT", "EMPTY", "UNSET"} {
			j.Fallbacks = append(j.Fallbacks, definitions.Variable{Name: name, Value: "a=b"})
		}
		assert.Equal(j, "job a=b a=b\n", j.run("echo $KEPT $EMPTY $UNSET").stdout)
	})
}

func TestAnUnsetVariableInAPathFailsTheJob(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Cwd = shell.Path("${SCRATCH}/")
		ran := j.run("echo ran")
		assert.Empty(j, ran.stdout)
		assert.Contains(j, ran.stderr, "SCRATCH")
		assert.True(j, ran.End.InSetup)
		assert.NotZero(j, ran.status)
	})
}

func TestSetupMayUnsetAVariableThatEarlierStepsRead(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.env = []string{"SCRATCH=" + j.work}
		j.Cwd, j.Stdout, j.Setup = shell.Path("${SCRATCH}"), shell.Path("${SCRATCH}/out"), []string{"unset SCRATCH"}
		assert.Equal(j, &End{}, j.run("echo ran").End)
		assert.Equal(j, "ran\n", j.read(j.work, "out"))
	})
}

func TestASetupThatFailsOrLeavesFailsTheJob(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		for setup, exitCode := range map[string]int{"(exit 3)": 3, "exit 0": 0} {
			j.Setup = []string{setup, "echo later"}
			ran := j.run("echo ran")
			assert.Empty(j, ran.stdout, setup)
			assert.Equal(j, &End{ExitCode: exitCode, InSetup: true}, ran.End, setup)
			assert.NotZero(j, ran.status, setup)
		}
	})
}

func TestStreamsGoToTheFilesThatTheUserNames(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.write(filepath.Join(j.work, "in"), "input\n")
		j.write(filepath.Join(j.work, "out"), "earlier\n")
		j.Stdin, j.Stdout, j.Merge, j.Setup = "in", "out", true, []string{"echo setup"}
		ran := j.run("cat; echo warning >&2")
		assert.Equal(j, "setup\ninput\nwarning\n", j.read(j.work, "out"))
		assert.Equal(j, filepath.Join(j.work, "out"), ran.Stdout)
	})
}

func TestAProgramThatIsNotFoundLeavesItsOutputFileAlone(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.write(filepath.Join(j.work, "out"), "earlier\n")
		j.Stdout, j.Merge, j.Program = "out", true, shell.Words("./absent")
		j.stage()
		ran := j.start()
		assert.Equal(j, &End{ExitCode: 127}, ran.End)
		assert.Contains(j, ran.stderr, "the program ./absent is not found")
		assert.Equal(j, "earlier\n", j.read(j.work, "out"))
	})
}

func TestEachTaskHasItsOwnFiles(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Task, j.env, j.Setup = `"$INDEX"`, []string{"INDEX=7"}, []string{"true"}
		j.run("echo $SLIPWAY_TASK $SLIPWAY_JOB")
		assert.Equal(j, "7 job.x@7\n", j.read(j.dir, "stdout.7"))
		assert.Contains(j, j.read(j.dir, "journal.7"), "@end 0\n")
		assert.FileExists(j, filepath.Join(j.root, "job.x@7"))
	})
}

func TestAJobWhoseRuntimeCannotBeLoadedFails(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Program = shell.Words("echo", "ran")
		whole := int64(len(NewRuntime(nil).Text))
		for name, damage := range map[string]func(path string) error{
			"missing":   os.Remove,
			"empty":     func(path string) error { return os.Truncate(path, 0) },
			"cut short": func(path string) error { return os.Truncate(path, whole-20) },
		} {
			runtime := j.stage()
			require.NoError(j, damage(runtime))
			ran := j.start()
			assert.Equal(j, 127, ran.status, name)
			assert.Equal(j, &End{ExitCode: 127, InSetup: true, Fault: "runtime"}, ran.End, name)
			assert.Contains(j, ran.stderr, "cannot load "+runtime, name)
			assert.Empty(j, ran.stdout, name)
			assert.NoError(j, os.Remove(filepath.Join(j.root, j.Folder)), "the note")
		}

		before := j.read(j.dir, "journal")
		j.id = "2"
		assert.Equal(j, 125, j.start().status)
		assert.Equal(j, before, j.read(j.dir, "journal"), "a second copy leaves no trace")
	})
}

// The scheduler would report such a job as completed if its script exited 0.
func TestAJobWithoutItsSettingsFails(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Program = shell.Words("true")
		j.stage()
		j.write(filepath.Join(j.dir, SettingsName), "")
		assert.NotZero(j, j.start().status)

		require.NoError(j, os.RemoveAll(j.dir))
		ran := j.start()
		assert.Equal(j, 125, ran.status)
		assert.Contains(j, ran.complaints, filepath.Join(j.dir, SettingsName))
	})
}
