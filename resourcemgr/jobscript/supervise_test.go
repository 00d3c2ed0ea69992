//go:build unix

package jobscript

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheScriptRecordsHowItsProgramEnded(t *testing.T) {
	inEachShell(t, func(j *testJob) {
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
			ran := j.run(code)
			require.Equal(j, want.status, ran.status, code)
			require.Equal(j, &want.end, ran.End, code)
			require.NoError(j, os.Remove(filepath.Join(j.root, j.Folder)), "the note")
		}
	})
}

// The scheduler starts a job's dependants if its script exits 0.
func TestAJobThatWasToldToStopDoesNotExitZero(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.StopSignal = "HUP"
		ran := j.run("trap 'exit 0' HUP; kill -HUP 0")
		require.Equal(j, 143, ran.status)
		require.Equal(j, "HUP", ran.End.StoppedBy())
	})
}

func TestUSR2StopsAJobOnlyAtItsTimeLimit(t *testing.T) {
	const warned = "trap 'exit 0' USR2; kill -USR2 0"
	inEachShell(t, func(j *testJob) {
		j.Walltime = 25 * time.Hour
		require.Equal(j, 0, j.run(warned).status, "before the time limit")
		if j.shell[0] == "busybox" {
			return // It prefers its own ps, which has no -p.
		}
		j.Walltime = time.Second
		require.Equal(j, 143, j.run("sleep 1.1; "+warned).status, "at the time limit, by the real ps")

		j.Walltime = 25 * time.Hour
		j.env = []string{"PATH=" + j.work + ":" + os.Getenv("PATH")}
		for age, want := range map[string]int{"1-00:59:59": 0, "1-01:00:00": 143, "441077234-00:18:40": 0} {
			// A shell writes the program: a file that this process has had open may be busy in a child of another test.
			const fakePS = `printf '#!/bin/sh\necho %s\n' "$1" >ps; chmod +x ps; `
			require.Equal(j, want, j.run(fakePS+warned, age).status, age)
		}
	})
}

func TestARequeueRunsAgainAndACopyDoesNot(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		for _, step := range []struct {
			id               string
			status, attempts int
		}{{"1", 0, 1}, {"2", 125, 1}, {"1", 0, 2}} {
			j.id = step.id
			ran := j.run("echo $ID")
			require.Equal(j, step.status, ran.status)
			require.Equal(j, step.attempts, ran.Attempts)
			require.Equal(j, "1", ran.Owner)
		}
		j.write(filepath.Join(j.dir, Cancelled), "")
		require.Equal(j, "1\n1\n", j.run("echo $ID").stdout)
	})
}

func TestSignalsToTheScriptAloneAreForwarded(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Forward = true
		ran := j.run("trap 'exit 9' USR1; kill -USR1 $PPID; while :; do sleep 0.01; done")
		require.Equal(j, 9, ran.status)
		require.Equal(j, &End{ExitCode: 9, Saw: []string{"USR1"}}, ran.End)
	})
}

func TestANewRoundRunsAllStepsAgain(t *testing.T) {
	inEachShell(t, func(j *testJob) {
		j.Rounds, j.Setup = true, []string{"echo first", "echo second"}
		ran := j.run(`echo ran; echo 1 >"$1"`, filepath.Join(j.dir, RoundFile))
		require.Equal(j, "first\nsecond\nran\nfirst\nsecond\nran\n", ran.stdout)
		require.Equal(j, &End{}, ran.End)
	})
}
