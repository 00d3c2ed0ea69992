//go:build linux

package jobscript

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// batchRun is a user's script that a scheduler has started as the leader of a session, with its output in work/out.
type batchRun struct {
	*testJob
	command *exec.Cmd
}

// stageBatch writes the job's files for a user's script. The scheduler's copy is root/spool.
func (j *testJob) stageBatch(script string) (runtime string) {
	if j.Batch == nil {
		j.Batch = &Batch{}
	}
	j.Batch.Interpreter, j.Batch.Rest, j.Batch.Stays = shell.Words("/bin/sh"), script, true
	j.Interpreter = j.root + "/sh"
	found, err := exec.LookPath(j.shell[0])
	require.NoError(j, err)
	// By this name bash keeps to POSIX, and busybox is a shell.
	_ = os.Symlink(found, j.Interpreter)
	runtime = j.stage()
	j.write(filepath.Join(j.dir, UserScriptName), "#!/bin/sh\n"+script)
	j.write(filepath.Join(j.root, "spool"), j.read(j.dir, BatchName))
	return runtime
}

// startStaged starts the scheduler's copy.
func (j *testJob) startStaged(args ...string) batchRun {
	out, err := os.OpenFile(filepath.Join(j.work, "out"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(j, err)
	defer out.Close()
	command := exec.Command(j.Interpreter, append([]string{filepath.Join(j.root, "spool")}, args...)...)
	command.Dir, command.Stdout, command.Stderr = j.work, out, out
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + j.root, "ID=" + j.id}, j.env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	require.NoError(j, command.Start())
	run := batchRun{j, command}
	j.Cleanup(func() { run.signalAll(syscall.SIGKILL) })
	return run
}

func (j *testJob) startBatch(script string, args ...string) batchRun {
	j.stageBatch(script)
	return j.startStaged(args...)
}

// end waits for the scheduler's process, and returns how that ended and what the job has recorded.
func (r batchRun) end() (string, Journal) {
	_ = r.command.Wait()
	var files []File
	for _, name := range JournalFiles {
		files = append(files, File{Data: []byte(r.read(r.dir, name))})
	}
	return r.command.ProcessState.String(), ReadJournal(files)
}

func (r batchRun) until(holds func() bool) {
	r.Helper()
	require.Eventually(r, holds, time.Minute, 5*time.Millisecond)
}

func (r batchRun) sees(text string) {
	r.Helper()
	r.until(func() bool { return strings.Contains(r.read(r.work, "out"), text) })
}

// processes returns the state of each living process in the job's session, by its pid.
func (r batchRun) processes() map[int]string {
	states := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		text := r.read("/", file)
		fields := strings.Fields(text[strings.LastIndex(text, ")")+1:])
		if len(fields) > 3 && fields[3] == strconv.Itoa(r.command.Process.Pid) && fields[0] != "Z" {
			pid, _ := strconv.Atoi(strings.Fields(text)[0])
			states[pid] = fields[0]
		}
	}
	return states
}

func (r batchRun) signalAll(signal syscall.Signal) {
	for pid := range r.processes() {
		_ = syscall.Kill(pid, signal)
	}
}

func (r batchRun) signalFirst(signal syscall.Signal) { _ = syscall.Kill(r.command.Process.Pid, signal) }

func (r batchRun) signalGroup(signal syscall.Signal) {
	_ = syscall.Kill(-r.command.Process.Pid, signal)
}

func TestTheSchedulerSeesAScriptEndAsItDid(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		for _, c := range []struct {
			script, status string
			end            End
		}{
			{"exit 0", "exit status 0", End{}},
			{"exit 137", "exit status 137", End{ExitCode: 137}},
			{"kill -s KILL $$", "signal: killed", End{Signal: "KILL"}},
			{"kill -s INT $$", "signal: interrupt", End{Signal: "INT"}},
			{"kill -s KILL 0", "signal: killed", End{Signal: "KILL"}},
			{"trap '' TERM; kill 0; kill -s TERM -- -$$", "exit status 0", End{}},
		} {
			status, journal := j.startBatch(c.script).end()
			c.end.Script = true
			assert.Equal(j, c.status, status, c.script)
			assert.Equal(j, &c.end, journal.End, c.script)
		}
		assert.Empty(j, j.read(j.work, "out"))
	})
}

// countsSignals has a script and a child of it that each tell of every USR1, until the script gets URG.
const countsSignals = `exec perl -e '$| = 1; $child = fork; $who = $child ? "script" : "child";
	$SIG{USR1} = sub { print "$who\n" }; $SIG{URG} = sub { kill "URG", $child if $child; wait; exit };
	print "$who-ready\n"; select(undef, undef, undef, 0.05) while 1'`

func TestEachSignalReachesWhomItWouldHaveOnce(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		for _, c := range []struct {
			send    func(batchRun, syscall.Signal)
			reached []string
			passed  []string
		}{
			{batchRun.signalFirst, []string{"script"}, []string{"USR1", "URG"}},
			{batchRun.signalGroup, []string{"script", "child"}, []string{"URG"}},
			{batchRun.signalAll, []string{"script", "child"}, []string{"URG"}},
		} {
			j.write(filepath.Join(j.work, "out"), "")
			run := j.startBatch(countsSignals)
			run.sees("script-ready\n")
			run.sees("child-ready\n")
			c.send(run, syscall.SIGUSR1)
			for _, who := range c.reached {
				run.sees(who + "\n")
			}
			// Signals are passed on in their order, so a second USR1 would come before this.
			run.signalFirst(syscall.SIGURG)
			_, journal := run.end()
			assert.ElementsMatch(j, c.reached, strings.Fields(j.read(j.work, "out"))[2:])
			assert.Equal(j, c.passed, journal.End.Passed)
		}
	})
}

func TestStopAndKillForTheGroupReachTheScript(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		run := j.startBatch("sleep 600 & echo $$ ready; wait")
		run.sees("ready")
		var script int
		_, err := fmt.Sscan(j.read(j.work, "out"), &script)
		require.NoError(j, err)
		run.signalGroup(syscall.SIGSTOP)
		run.until(func() bool { return run.processes()[script] == "T" })
		run.signalGroup(syscall.SIGCONT)
		run.until(func() bool { return run.processes()[script] == "S" })
		run.signalGroup(syscall.SIGKILL)
		run.until(func() bool { return len(run.processes()) == 0 })
		_, journal := run.end()
		assert.Nil(j, journal.End)
	})
}

func TestWhatAScriptLeavesIsKilledWithTheGroup(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		run := j.startBatch("sleep 600 & echo $! >left")
		run.end()
		left, err := strconv.Atoi(strings.TrimSpace(j.read(j.work, "left")))
		require.NoError(j, err)
		require.Contains(j, run.processes(), left)
		run.signalGroup(syscall.SIGKILL)
		run.until(func() bool { return len(run.processes()) == 0 })
	})
}

func TestOnlyATermForAllStopsAScript(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Batch = &Batch{After: shell.Words("echo", "after")}
		for stoppedBy, send := range map[string]func(batchRun, syscall.Signal){
			"":     batchRun.signalFirst,
			"TERM": batchRun.signalGroup,
		} {
			j.write(filepath.Join(j.work, "out"), "")
			run := j.startBatch("trap 'exit 0' TERM; echo ready; while :; do sleep 0.05; done 2>/dev/null")
			run.sees("ready")
			send(run, syscall.SIGTERM)
			status, journal := run.end()
			assert.Equal(j, "exit status 0", status)
			assert.Equal(j, stoppedBy, journal.End.StoppedBy())
			assert.Equal(j, map[string]string{"": "ready\nafter 0\n", "TERM": "ready\nafter 143\n"}[stoppedBy],
				j.read(j.work, "out"))
		}
	})
}

func TestAScriptHasTheSchedulersCopyArgumentsAndFiles(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.write(filepath.Join(j.work, "out"), "older\n")
		j.Batch = &Batch{OwnCopy: "/spool", LogID: `"$ID"`, PIDVariable: "PID"}
		j.Setup, j.env = []string{"true"}, []string{"PERL5OPT=-Mmissing"}
		const script = `printf '[%s]' "${0##*/}" "$@" $((PID - $$)) "$PERL5OPT"; cmp "$0" "$HOME"/jobs/*/script`
		_, journal := j.startBatch(script, awkward, "").end()
		assert.Equal(j, "older\n[spool]["+awkward+"][][0][-Mmissing]", j.read(j.work, "out"))
		assert.Equal(j, j.read(j.work, "out"), j.read(j.dir, "scheduler"))
		assert.Equal(j, &Script{LogStart: 6, LogID: "1"}, journal.Script)
		assert.Equal(j, []string{j.work + "/out", j.work + "/out"}, []string{journal.Stdout, journal.Stderr})

		j.id = "2"
		status, _ := j.startBatch("touch second").end()
		assert.Equal(j, "exit status 125", status)
		assert.NoFileExists(j, j.work+"/second")
	})
}

func TestOutputThatIsHeldBackIsMirroredWhileTheScriptRuns(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Batch = &Batch{Spooled: true}
		run := j.startBatch("echo first; until [ -e go ]; do sleep 0.02; done; echo last >&2")
		run.until(func() bool { return j.read(j.dir, "stdout") == "first\n" })
		j.write(j.work+"/go", "")
		_, journal := run.end()
		assert.Equal(j, "first\nlast\n", j.read(j.dir, "stdout"))
		assert.Equal(j, "first\nlast\n", j.read(j.work, "out"))
		assert.Equal(j, j.dir+"/stdout", journal.Stderr)
		assert.True(j, journal.Script.Spooled)
	})
}

func TestTheLaunchRedirectsAScriptsJoinedStreams(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Stdout = "named"
		j.write(j.work+"/named", "older\n")
		_, journal := j.startBatch("echo one; echo two >&2").end()
		assert.Equal(j, "one\ntwo\n", j.read(j.work, "named"))
		assert.Equal(j, j.work+"/named", journal.Stderr)
	})
}

func TestAScriptIsKeptFromStarting(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Batch = &Batch{Before: shell.Words("sh", "-c", "exit 7")}
		status, journal := j.startBatch("touch ran").end()
		assert.Equal(j, "exit status 7", status)
		assert.Zero(j, journal.Attempts)

		j.Batch.Before, j.Setup = nil, []string{"exit 0"}
		status, journal = j.startBatch("touch ran").end()
		assert.Equal(j, "exit status 1", status)
		assert.True(j, journal.End.InSetup)
		assert.NoFileExists(j, j.work+"/ran")
	})
}

func TestAScriptRunsWithoutPerl(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		runtime := j.stageBatch("echo ran; exit 3")
		j.write(runtime, strings.ReplaceAll(j.read("/", runtime), "/usr/bin/perl", "/no/perl"))
		status, journal := j.startStaged().end()
		assert.Equal(j, "exit status 3", status)
		assert.Equal(j, &End{ExitCode: 3, Script: true}, journal.End)
		assert.Equal(j, "ran\n", j.read(j.work, "out"))
	})
}
