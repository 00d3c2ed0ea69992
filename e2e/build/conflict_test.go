//go:build linux

package build

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// conflictOf runs a command that must be a conflict, and returns the data of that.
func conflictOf(h *st.Home, args ...string) fault.Clash {
	h.T.Helper()
	var reply struct {
		Error struct {
			Data struct {
				Kind     string
				Conflict fault.Clash
			}
		}
	}
	outcome := h.Run(append([]string{"--json"}, args...)...)
	require.NoError(h.T, json.Unmarshal([]byte(outcome.Stdout), &reply), outcome)
	require.Equal(h.T, "conflict", reply.Error.Data.Kind, outcome)
	return reply.Error.Data.Conflict
}

// copiedProgram writes the folder "project", whose program is a copy of its source, and returns a launch of it.
func copiedProgram(h *st.Home, says string) M {
	h.Write("project/Makefile", "program: source\n\tcp source program\n")
	h.Write("project/source", "#!/bin/sh\necho "+says+"\n")
	return M{"program": "./program", "build": M{}}
}

func TestASyncLeavesAWaitingJobItsProgram(t *testing.T) {
	st.Need(t, "make")
	l := remotetest.OverSSH(t, sshtest.Options{})
	launch := st.With(copiedProgram(l.Home, "A"), M{"manager": "forge", "cwd": "work", "sync": M{"from": "project"}})
	l.Do("job/submit", M{"id": "a", "launch": st.With(launch, M{"hold": true})})

	l.Write("project/case2.in", "")
	l.RunJob(remotetest.Shell("printf 'a result' >run.log", M{"cwd": "work"}))
	repeat := l.RunJob(st.With(launch, M{"env": M{"CASE": "2"}}))
	assert.Equal(t, "A\n", repeat.Stdout)
	assert.Empty(t, repeat.Job.Warnings)

	// Another process, and another name of the folder.
	copiedProgram(l.Home, "B")
	require.NoError(t, os.Symlink("work", filepath.Join(l.Chain.Home, "alias")))
	byAlias := conflictOf(l.Home, "submit", "-m", "forge", "--sync", "project", "-C", "alias", "true")
	assert.Equal(t, []string{"a"}, byAlias.Jobs)

	conflict := conflictOf(l.Home, "submit", "--id", "b", "-m", "forge", "--sync", "project", "-C", "work",
		"--build", "make", "./program")
	assert.Equal(t, []string{"a"}, conflict.Jobs)
	assert.Equal(t, []string{"source"}, conflict.Files)
	assert.Equal(t, "failed sync", l.Wait("b").End())
	assert.Contains(t, l.Get("work/source"), "echo A")
	require.Len(t, conflict.Remedies, 2)

	isolate := conflict.Remedies[0].Sync
	isolated := l.RunJob(st.With(launch, M{"sync": isolate, "program": "~/work/program", "stdout": "said"}))
	assert.Equal(t, "B\n", isolated.Stdout)
	folder := st.CwdOf(l.Client, isolated.Job.ID)
	assert.Regexp(t, `/work\.`+isolated.Job.ID+`\.\w+$`, folder)
	assert.Zero(t, l.Run("fetch", isolated.Job.ID, "said", "run.log").Code)
	assert.Equal(t, "B\n", l.Read("said"))
	assert.Equal(t, "a result", l.Read("run.log"))
	l.Do("job/forget", M{"id": isolated.Job.ID})
	assert.FileExists(t, folder+"/said")

	assert.Equal(t, "A\n", st.OutputOnRelease(l.Client, "a"))
	assert.Equal(t, "B\n", l.RunJob(launch).Stdout)
}

func TestABuildWithoutASyncLeavesWaitingJobsTheirProgram(t *testing.T) {
	st.Need(t, "make")
	c := st.Serve(t)
	launch := st.With(copiedProgram(c.Home, "A"), M{"cwd": "project"})
	// Its first task runs, and its second waits.
	c.Do("job/submit", M{
		"id":     "array",
		"launch": st.With(launch, st.Shell("until [ -e go ]; do sleep 0.1; done; ./program", M{"array": "1-2%1"})),
	})
	c.Do("job/wait", M{"id": "array", "task": 1, "until": "running"})
	c.Do("job/submit", M{"id": "outside", "launch": M{"program": "project/program", "hold": true}})
	c.Do("job/submit", M{"id": "script", "launch": M{"scriptText": "cd project && ./program", "hold": true}})
	c.Do("job/submit", M{"id": "unrelated", "launch": M{"program": "true", "hold": true}})
	assert.Equal(t, "A\n", c.RunJob(launch).Stdout, "nothing has changed")
	optimized := st.With(launch, M{"build": M{"flags": "-O3"}})
	assert.Contains(t, c.Fail("conflict", "job/run", M{"launch": optimized}).Message, "sync.copy = false")

	copiedProgram(c.Home, "B")
	command := []string{"run", "-C", "project", "--build", "make"}
	conflict := conflictOf(c.Home, append(command, "./program")...)
	assert.ElementsMatch(t, []string{"array", "outside", "script"}, conflict.Jobs)
	assert.JSONEq(t, `{"overwrite": true, "copy": false}`, string(conflict.Remedies[1].Sync))

	assert.Equal(t, "B\n", c.Run(append(command, "--isolate", "./program")...).Stdout)
	assert.Equal(t, "A\n", st.OutputOnRelease(c, "outside"))
	c.Write("project/go", "")
	c.Wait("array")
	overwritten := c.Run(append(command, "--overwrite", "./program")...)
	assert.Contains(t, overwritten.Stderr, "the build has changed what the waiting job script will run")
	assert.Equal(t, "B\n", st.OutputOnRelease(c, "script"))
	assert.NoDirExists(t, c.Path("project/project"), "nothing was synced")
}

func TestAScriptFileAndAJobInItsSetupKeepTheirProgram(t *testing.T) {
	st.Need(t, "make")
	c := st.Serve(t)
	launch := st.With(copiedProgram(c.Home, "A"), M{"cwd": "project"})
	c.Do("job/submit", M{
		"id":     "started",
		"launch": st.With(launch, st.Shell("echo begun; until [ -e end ]; do sleep 0.1; done")),
	})
	c.Sees("started", "begun")
	c.Do("job/submit", M{
		"id":     "setup",
		"launch": M{"cwd": "project", "program": "./program", "setup": "until [ -e go ]; do sleep 0.1; done"},
	})
	c.Do("job/wait", M{"id": "setup", "until": "running"})
	c.Write("job.sh", "#!/bin/sh\ncd project && ./program\n")
	c.Do("job/submit", M{"id": "script", "launch": M{"script": "job.sh", "hold": true}})
	// The job has a copy of its own.
	c.Write("job.sh", "true\n")

	copiedProgram(c.Home, "B")
	command := []string{"run", "-C", "project", "--build", "make", "./program"}
	assert.ElementsMatch(t, []string{"setup", "script"}, conflictOf(c.Home, command...).Jobs)
	assert.Equal(t, "A\n", st.OutputOnRelease(c, "script"))
	assert.Equal(t, []string{"setup"}, conflictOf(c.Home, command...).Jobs)
	c.Write("project/go", "")
	c.Wait("setup")
	assert.Equal(t, "A\n", c.Run("logs", "setup").Stdout)
	assert.Equal(t, "B\n", c.Run(command...).Stdout, "a program that has started is not protected")
	c.Write("project/end", "")
	c.Wait("started")
}

func TestOfTwoSubmissionsAtOnceOneIsAConflict(t *testing.T) {
	c := st.Serve(t)
	other := c.Serve()
	submit := func(to *st.Client, text string) int {
		return to.Send("job/submit", M{"launch": M{
			"program": "true",
			"hold":    true,
			"build":   M{"command": "echo " + text + " >program"},
		}})
	}
	first, second := submit(c, "A"), submit(other, "B")
	refusedA, refusedB := c.Reply(first).Error != nil, other.Reply(second).Error != nil
	require.NotEqual(t, refusedA, refusedB)
	want := "A\n"
	if refusedA {
		want = "B\n"
	}
	assert.Equal(t, want, c.Read("program"))
}

func TestAnIsolatedCMakeBuildLeavesTheFirstAlone(t *testing.T) {
	st.Need(t, "cmake", "make", "cc")
	c := st.Serve(t)
	c.Write("project/CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(p C)\n"+
		"add_library(part SHARED part.c)\nadd_executable(main main.c)\ntarget_link_libraries(main part)\n")
	c.Write("project/main.c", "int part(void);\nint main(void) { part(); }\n")
	part := "#include <stdio.h>\nint part(void) { return puts(%q); }\n"
	c.Write("project/part.c", fmt.Sprintf(part, "A"))
	launch := M{
		"cwd":     "host",
		"sync":    M{"from": "project"},
		"program": "build/main",
		"build":   M{"command": "[ -d build ] || cmake -B build\nmake -C build"},
	}
	held := c.Submit(st.With(launch, M{"hold": true})).ID
	c.Write("project/part.c", fmt.Sprintf(part, "B"))
	isolated := c.RunJob(st.With(launch, M{"sync": M{"from": "project", "isolate": true}}))
	assert.Equal(t, "B\n", isolated.Stdout, isolated.Build)
	assert.Equal(t, "A\n", st.OutputOnRelease(c, held))
}

func TestTheCommandLineOffersTheWaysOut(t *testing.T) {
	st.Need(t, "make")
	c := st.Serve(t)
	held := c.Submit(st.With(copiedProgram(c.Home, "A"), M{"cwd": "project", "hold": true})).ID
	copiedProgram(c.Home, "B")
	answer := func(typed string, args ...string) string {
		cmd := c.Command(args...)
		terminal, err := pty.Start(cmd)
		require.NoError(t, err)
		defer terminal.Close()
		_, err = terminal.WriteString(typed + "\n")
		require.NoError(t, err)
		shown, _ := io.ReadAll(terminal)
		_ = cmd.Wait()
		return fmt.Sprint(string(shown), "exit ", cmd.ProcessState.ExitCode())
	}
	run := []string{"run", "-C", "project", "--build", "make"}
	shown := answer("", append(run, "./program")...)
	assert.Regexp(t, `(?s)waiting job `+held+`.*--isolate.*\[i\]solate or \[o\]verwrite.*exit 1$`, shown)
	shown = answer("i", append(run, "--id", "chosen", "./program")...)
	assert.Regexp(t, `(?s)has the folder \S+/project.chosen.*\nB\r\nexit 0$`, shown)
	assert.Equal(t, "completed 0", c.Do("job/get", M{"id": "chosen"}).End())
	assert.Equal(t, "A\n", st.OutputOnRelease(c, held))

	c.Write("program", "mine")
	assert.Contains(t, c.Run("fetch", held, "program").Stderr, "--overwrite")
	assert.Equal(t, "mine", c.Read("program"))
	answer("overwrite", "fetch", held, "program")
	assert.Contains(t, c.Read("program"), "echo A")
}

func TestARestartFileAndAFetchedLogSurviveASync(t *testing.T) {
	c := st.Serve(t)
	c.Write("project/restart", "0\n")
	launch := st.Shell("echo $(($(cat restart) + 1)) | tee -a log >next; mv next restart", M{
		"cwd":  "host",
		"sync": M{"from": "project"},
	})
	first := c.RunJob(launch).Job.ID
	c.Do("job/fetch", M{"id": first, "paths": []string{"log"}, "to": "project"})
	c.RunJob(launch)
	c.RunJob(launch)
	c.Do("job/fetch", M{"id": first, "paths": []string{"."}, "to": "project"})
	assert.Equal(t, "3\n", c.Read("project/restart"))
	assert.Equal(t, "1\n2\n3\n", c.Read("project/log"))
}

func TestFetchStartsWhereTheJobRan(t *testing.T) {
	c := st.Serve(t)
	c.Define("moving", "extends = 'local'\n[script]\ncwd = '{{env \"SCR\"}}'\n")
	c.Do("manager/add", M{"name": "moving", "definition": "moving"})
	for name, launch := range map[string]M{
		"env":   {"cwd": "${PLACE}", "env": M{"PLACE": c.Path("env")}},
		"moved": {"manager": "moving", "env": M{"SCR": c.Path("moved")}},
		"setup": {"manager": "moving", "setup": "export SCR=" + c.Path("setup")},
	} {
		require.NoError(t, os.Mkdir(c.Path(name), 0o700))
		ran := c.RunJob(st.Shell("echo "+name+" >result", launch))
		require.FileExists(t, c.Path(name+"/result"), ran.Stderr)
		c.Do("job/fetch", M{"id": ran.Job.ID, "paths": []string{"result"}, "to": "fetched/" + name})
		assert.Equal(t, name+"\n", c.Read("fetched/"+name+"/result"))
	}
}

func TestSignalsDuringABuild(t *testing.T) {
	c := st.Serve(t)
	for _, test := range []struct {
		verb       string
		signal     syscall.Signal
		says, ends string
	}{
		{"run", syscall.SIGHUP, "goes on", "completed 0"},
		{"submit", syscall.SIGHUP, "goes on", "completed 0"},
		{"submit", syscall.SIGINT, "is cancelled", "cancelled"},
		{"run", syscall.SIGTERM, "repeat the command with --id", "submitting interrupted"},
	} {
		id := fmt.Sprint(test.verb, int(test.signal))
		cmd := c.Command(test.verb, "--id", id, "--build", "echo building; until [ -e "+id+" ]; do sleep 0.1; done", "true")
		stderr, err := cmd.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		lines := bufio.NewScanner(stderr)
		await := func(text string) {
			for !strings.Contains(lines.Text(), text) {
				require.True(t, lines.Scan(), "%s never said %q", id, text)
			}
		}
		await("building")
		require.NoError(t, cmd.Process.Signal(test.signal))
		await(test.says)
		if test.signal == syscall.SIGHUP {
			// A terminal hangs up twice, and then takes no more output.
			require.NoError(t, cmd.Process.Signal(test.signal))
			require.NoError(t, stderr.Close())
			c.Write(id, "")
		}
		_ = cmd.Wait()
		c.Do("job/get", M{"id": id})
		assert.Equal(t, test.ends, c.Wait(id).End(), id)
	}
}
