//go:build unix

package jobscript

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// A shell cannot trap a signal that it inherits as ignored, as under nohup. One that is caught here is not inherited.
func TestMain(m *testing.M) {
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	os.Exit(m.Run())
}

type folder struct {
	*testing.T
	dir   string
	shell []string

	stopSignal string
	walltime   time.Duration
}

// inEachShell covers the /bin/sh of Debian, of Red Hat and of small containers.
func inEachShell(t *testing.T, test func(folder)) {
	for _, name := range []string{"dash", "bash --posix", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(name)[0]); err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
				t.Skipf("%s is not installed", name)
			}
			test(folder{T: t, dir: t.TempDir(), shell: strings.Fields(name)})
		})
	}
}

// run runs a job of shell code as a scheduler would under the given id.
func (f folder) run(id, code string, forward bool) (status int, journal Journal) {
	dir := shell.Word(f.dir)
	spec := Spec{Folder: "job.x", Directory: dir, Inbox: dir, NativeID: `"$ID"`, Cwd: dir, Forward: forward, Program: shell.Words("/bin/sh", "-c", code)}
	spec.StopSignal, spec.Walltime = f.stopSignal, f.walltime
	require.NoError(f, os.WriteFile(filepath.Join(f.dir, Name), []byte(spec.Render()), 0o600))
	cmd := exec.Command(f.shell[0], append(f.shell[1:], filepath.Join(f.dir, Name))...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "ID="+id), &syscall.SysProcAttr{Setsid: true}
	output, _ := cmd.CombinedOutput()
	require.Empty(f, string(output))
	var files []File
	for _, name := range JournalFiles {
		data, _ := os.ReadFile(Path(f.dir, name, NoTask))
		files = append(files, File{Data: data})
	}
	return cmd.ProcessState.ExitCode(), ReadJournal(files)
}

func TestTheScriptRecordsHowItsProgramEnded(t *testing.T) {
	inEachShell(t, func(f folder) {
		for code, want := range map[string]struct {
			status int
			end    End
		}{
			"exit 0":                             {0, End{}},
			"echo Killed >&2; exit 137":          {137, End{ExitCode: 137}},
			"kill -KILL $$":                      {137, End{Signal: "KILL"}},
			"kill -TERM 0":                       {143, End{Signal: "TERM", Saw: []string{"TERM"}}},
			"trap 'exit 0' TERM; kill -TERM 0":   {143, End{Saw: []string{"TERM"}}},
			"trap '' USR1; kill -USR1 0; exit 0": {0, End{Saw: []string{"USR1"}}},
		} {
			status, journal := f.run("1", code, false)
			require.Equal(f, []any{want.status, &want.end}, []any{status, journal.End}, code)
			require.NoError(f, os.Remove(filepath.Join(f.dir, "job.x")), "the note")
		}
	})
}

// The scheduler starts a job's dependants if its script exits 0.
func TestAJobThatWasToldToStopDoesNotExitZero(t *testing.T) {
	inEachShell(t, func(f folder) {
		f.stopSignal, f.walltime = "HUP", time.Minute
		status, journal := f.run("1", "trap 'exit 0' HUP; kill -HUP 0", false)
		require.Equal(f, []any{143, "HUP"}, []any{status, journal.End.StoppedBy()})
		status, _ = f.run("1", "trap 'exit 0' USR2; kill -USR2 0", false)
		require.Equal(f, 0, status, "before the time limit")
		if f.shell[0] == "busybox" {
			return // It prefers its own ps, which has no -p.
		}
		f.walltime = time.Second
		status, _ = f.run("1", "trap 'exit 0' USR2; sleep 1.1; kill -USR2 0", false)
		require.Equal(f, 143, status, "at the time limit")

		f.walltime = 25 * time.Hour
		f.Setenv("PATH", f.dir+":"+os.Getenv("PATH"))
		for age, want := range map[string]int{"1-00:59:59": 0, "1-01:00:00": 143, "441077234-00:18:40": 0} {
			require.NoError(f, os.WriteFile(filepath.Join(f.dir, "ps"), []byte("#!/bin/sh\necho "+age), 0o700))
			status, _ = f.run("1", "trap 'exit 0' USR2; kill -USR2 0", false)
			require.Equal(f, want, status, age)
		}
	})
}

func TestARequeueRunsAgainAndACopyDoesNot(t *testing.T) {
	inEachShell(t, func(f folder) {
		for _, step := range []struct {
			id               string
			status, attempts int
		}{{"1", 0, 1}, {"2", 125, 1}, {"1", 0, 2}} {
			status, journal := f.run(step.id, "echo $ID", false)
			require.Equal(f, []any{step.status, step.attempts, "1"}, []any{status, journal.Attempts, journal.Owner})
		}
		require.NoError(f, os.WriteFile(filepath.Join(f.dir, Cancelled), nil, 0o600))
		f.run("1", "echo $ID", false)
		stdout, _ := os.ReadFile(filepath.Join(f.dir, "stdout"))
		require.Equal(f, "1\n1\n", string(stdout))
	})
}

func TestSignalsToTheScriptAloneAreForwarded(t *testing.T) {
	inEachShell(t, func(f folder) {
		status, journal := f.run("1", "trap 'exit 9' USR1; kill -USR1 $PPID; while :; do sleep 0.01; done", true)
		require.Equal(f, []any{9, &End{ExitCode: 9, Saw: []string{"USR1"}}}, []any{status, journal.End})
	})
}

func TestAHalfWrittenEndIsNoEnd(t *testing.T) {
	journal := ReadJournal([]File{{Data: []byte("1\n")}, {Data: []byte("@start n1\n@run 5\n@end 1"), Modified: time.Unix(1, 0)}, {Data: []byte("/out\x00/er")}})
	require.Equal(t, Journal{Owner: "1", Attempts: 1, Node: "n1", PID: 5}, journal)
}
