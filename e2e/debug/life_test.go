//go:build linux

package debug

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugBuildsAndRestartsInTheSameJob(t *testing.T) {
	st.Need(t, "gdb", "make", "mpicc.mpich")
	c := st.Serve(t)
	require.NoError(t, os.CopyFS(c.Path("my project"), os.DirFS(debugtest.Source(""))))
	c.Write("my project/slipway.toml", `[launch.solve]
program = './ranks'
launcher = 'mpich'
resources.ranks = 3
build.command = 'make CC=mpicc.mpich'
`)
	arguments := M{"launch": "solve", "directory": c.Path("my project"), "debug": M{"ranks": "0,2"}, "stopOnEntry": true}
	s := debugtest.Begin(c.Adapter(), "launch", c.Path("my project/ranks.c"), arguments)
	assert.Contains(t, s.Output("console"), "libtwice.so")
	assert.NoFileExists(t, c.Path("my project/ranks"))
	s.RunTo("second")
	s.Stops("entry", 0, 2)

	// Rank 1 runs free, and waits in MPI_Init for ranks that never come.
	source := c.Read("my project/ranks.c")
	c.Write(s.Source, strings.Replace(source, "42 : 17", "42 : 18", 1))
	s.Do("restart", M{"arguments": arguments})
	s.Stops("entry", 0, 2)
	s.Do("continue", M{"threadId": 1})
	s.Stops("breakpoint", 0, 2)
	s.IsAt("second", 0, 2)
	assert.Equal(t, "0,2: 18", s.Console("answer"))

	c.Write(s.Source, strings.Replace(source, "42 : 17", "42 : absent", 1))
	assert.Contains(t, s.Fail("restart", nil), s.Source+":")
	assert.Equal(t, "0,2: 18", s.Console("answer"))
	c.Write(s.Source, source)
	arguments["stopOnEntry"] = false
	s.Do("restart", M{"arguments": arguments})
	s.Stops("breakpoint", 0, 2)
	assert.Equal(t, "0,2: 17", s.Console("answer"))
	assert.Len(t, st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs, 1)

	// Another launch needs another job.
	arguments["args"] = []string{"fail"}
	s.Do("restart", M{"arguments": arguments})
	st.Event[any](s.Adapter, "initialized", nil)
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
	s.RunTo()
	assert.Equal(t, 3, s.Ends())
	s.Close()
	debugtest.UntilNoProcessIsLeft(c)
}

// assertNoReportOfACrash fails if a job's logs have what MPICH, Open MPI or srun say of a rank that is killed.
func assertNoReportOfACrash(t *testing.T, c *st.Client, job string) {
	for _, stream := range []string{"stdout", "stderr"} {
		text := st.Call[st.Page](c, "job/output", M{"id": job, "stream": stream}).Text
		assert.NotRegexp(t, `BAD TERMINATION|has been aborted|exited on signal|srun: error|slurmstepd`, text)
	}
}

func TestARestartOrAStopIsNoCrashButACrashIs(t *testing.T) {
	for mpi, report := range map[string]string{"mpich": "BAD TERMINATION", "openmpi": "exited on signal 9"} {
		t.Run(mpi, func(t *testing.T) {
			c := st.Serve(t)
			restarted := func() *debugtest.Session {
				s := debugtest.BeginLaunch(c, mpi, "ranks.c", 2)
				s.RunTo("second")
				s.Stops("breakpoint", 0, 1)
				s.Do("restart", nil)
				s.Stops("breakpoint", 0, 1)
				assertNoReportOfACrash(t, c, s.Job)
				return s
			}
			s := restarted()
			s.Do("terminate", nil)
			assert.Equal(t, "cancelled", c.Wait(s.Job).End())

			s = restarted()
			s.Send("evaluate", M{"context": "repl", "expression": "[1] -exec signal SIGKILL"})
			assert.Equal(t, 128+9, s.Ends())
			assert.Contains(t, s.Output("stdout")+s.Output("stderr"), report)
			assert.Equal(t, "failed KILL", c.Wait(s.Job).End())
		})
	}
}

func TestDebugEndsTheJobWithTheSessionUnlessAskedNotTo(t *testing.T) {
	stopped := func(t *testing.T, debug M) (*st.Client, *debugtest.Session) {
		c := st.Serve(t)
		s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"fail"}, "debug": debug})
		s.RunTo("first", "last")
		s.Stops("breakpoint", 0, 1)
		return c, s
	}
	t.Run("the editor crashes", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Close()
		assert.Equal(t, "cancelled", c.Wait(s.Job).State)
		debugtest.UntilNoProcessIsLeft(c)
	})
	t.Run("it detaches", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Do("disconnect", M{"terminateDebuggee": false})
		assert.Equal(t, "failed 3", c.Wait(s.Job).End())
		c.Sees(s.Job, "[1] answer 17 sum 6")
		s.Close()
		debugtest.UntilNoProcessIsLeft(c)
	})
	t.Run("Slipway is killed", func(t *testing.T) {
		c, s := stopped(t, M{"grace": "30s"})
		s.Kill()
		job := c.Wait(s.Job)
		assert.Equal(t, "cancelled", job.State)
		assert.Equal(t, "abandoned", job.Reason)
		debugtest.UntilNoProcessIsLeft(c)
	})
	t.Run("another session comes in time", func(t *testing.T) {
		c, first := stopped(t, nil)
		first.Kill()
		second := debugtest.Begin(c.Open(), "attach", first.Source, M{"job": first.Job})
		second.RunTo("loop")
		second.Stops("breakpoint", 0, 1)
		second.IsAt("first", 0, 1)

		s := debugtest.Begin(c.Open(), "attach", first.Source, M{"job": first.Job, "stopOnEntry": false})
		st.Event[any](second.Adapter, "terminated", nil)
		assert.Contains(t, second.Output("console"), "taken over")
		s.RunTo("barrier")
		s.Stops("breakpoint", 0, 1)
		s.IsAt("barrier", 0, 1)
		s.Do("disconnect", M{"terminateDebuggee": true})
		assert.Equal(t, "cancelled", c.Wait(s.Job).State)
	})
	t.Run("the job is cancelled", func(t *testing.T) {
		c, s := stopped(t, nil)
		c.Do("job/cancel", M{"id": s.Job})
		st.Event[any](s.Adapter, "terminated", nil)
		assert.Contains(t, s.Output("console"), "is cancelled")
	})
}

func TestDebugShowsTheQueueAndCanLeaveIt(t *testing.T) {
	c := st.Serve(t)
	launch := debugtest.Launch(t, "mpich", "ranks.c", 2, M{"hold": true})
	held := func() (*st.Adapter, int, string) {
		a := c.Open()
		request := a.Send("launch", launch)
		st.Event(a, "progressUpdate", func(e dap.ProgressUpdateEventBody) bool {
			return strings.HasSuffix(e.Message, "is held")
		})
		assert.Empty(t, st.Ask[dap.ThreadsResponseBody](a, "threads", nil).Threads)
		return a, request, st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	}
	a, request, id := held()
	a.Do("cancel", M{"progressId": "slipway"})
	assert.Equal(t, "cancelled", a.Response(request).Message)
	assert.Equal(t, "cancelled", c.Wait(id).State)

	a, _, id = held()
	waiting := a.Send("stackTrace", M{"threadId": 1})
	a.Do("disconnect", nil)
	assert.Equal(t, "cancelled", a.Response(waiting).Message)
	assert.Equal(t, "cancelled", c.Wait(id).State)

	// This also ends a launch that has yet to begin.
	a = c.Open()
	requests := []int{a.Send("launch", launch), a.Send("launch", launch)}
	a.Do("terminate", nil)
	for _, request := range requests {
		assert.Equal(t, "cancelled", a.Response(request).Message)
	}

	a, request, id = held()
	c.Do("job/release", M{"id": id})
	st.Body[any](a, request)
	address := st.Call[struct{ Address string }](c, "debug/open", nil).Address
	folder, err := os.Stat(strings.TrimSuffix(address, "/dap"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
	c.Close()
	assert.NoFileExists(t, address)
	assert.Equal(t, "cancelled", c.Serve().Wait(id).State)
}

func TestDebugCanBeLeftDuringABuild(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	// The second build, which is a restart's, never ends.
	launch := M{
		"program": "true",
		"debug":   M{"instrument": false},
		"build":   M{"command": "if [ -e built ]; then touch again; sleep 1000; fi; touch built"},
	}
	s := debugtest.Begin(c.Adapter(), "launch", "", launch)
	s.Send("restart", nil)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
	s.Close()

	a := c.Adapter()
	a.Send("launch", launch)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	a.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(st.Event[struct{ ID string }](a, "slipway/job", nil).ID).State)
	a.Close()
	debugtest.UntilNoProcessIsLeft(c)
}

func TestDebugOutlastsASuspension(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"hang"}})
	s.RunTo("second if [0]")
	s.Stops("breakpoint", 0)
	s.Sees("[1] rank 1 of 2")
	c.Do("job/suspend", M{"id": s.Job})
	c.Do("job/resume", M{"id": s.Job})
	c.Write("go", "")
	assert.Equal(t, "0: 17", s.Console("[0] answer"))
	s.Do("continue", M{"threadId": 1, "singleThread": true})
	assert.Zero(t, s.Ends())
}

func TestDebugAnswersDuringAFloodOfOutput(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	s := debugtest.Begin(c.Adapter(), "launch", "", st.Shell(`seq 2000000; `+st.UntilGo, M{"stdout": "flood"}))
	s.Do("configurationDone", nil)
	st.Event(s.Adapter, "output", func(e dap.OutputEventBody) bool { return e.Category == "stdout" })
	s.Do("pause", M{"threadId": 1})
	st.Event[any](s.Adapter, "stopped", nil)
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
}

func TestDebugWithNoKeysIsSaved(t *testing.T) {
	c := st.Serve(t)
	c.Do("launch/save", M{"directory": c.Dir, "name": "a", "launch": M{"program": "true", "debug": M{}}})
	launches := st.Call[struct{ Launches map[string]M }](c, "launch/list", M{"directory": c.Dir}).Launches
	assert.Contains(t, launches["a"], "debug")
}

func TestDebugSaysWhatIsWrongWithALaunch(t *testing.T) {
	c := st.Serve(t)
	a, program := c.Adapter(), debugtest.Program(t, "mpich", "ranks.c")
	c.Write("script.sh", "#!/bin/sh\n")
	// A later launch in the same folder would repeat its build.
	c.Write("bad/bad.c", "int main() { return absent; }\n")
	assert.Contains(t, a.Fail("next", M{"threadId": 1}), "launch or attach first")
	assert.Contains(t, a.Fail("stepBack", nil), "no request")
	a.Write([]byte("{rubbish"))
	for words, keys := range map[string]M{
		`the nearest is "stopOnEntry"`: {"stopAtEntry": true},
		"belongs within resources":     {"ranks": 4},
		"debug.ranks: the job has no ": {"debug": M{"ranks": "0,5-7"}},
		`debug.ranks: must be ranks`:   {"debug": M{"ranks": "some"}},
		"debug.mode: is unattended":    {"debug": M{"mode": "Unattended"}},
		"attach to one of its tasks":   {"array": "1-2"},
		"attach to the job once it":    {"program": nil, "script": "script.sh"},
		"give its path in debug.gdb":   {"debug": M{"gdb": "no-such-gdb"}},
		`debug.unset = ["PYTHONHOME"`:  {"env": M{"PYTHONHOME": "/nowhere"}},
		"slipway-linux-ppc64le":        {"debug": M{"platform": "ppc64le"}},
		"script":                       {"program": "./script.sh"},
		"is failed (exit code 127)":    {"program": "./absent"},
		c.Path("bad/bad.c") + ":1:":    {"cwd": "bad", "program": "./a.out", "build": M{"command": "cc bad.c"}},
		// Twins would race for the pipes that tag their output.
		"two processes call themselves": {"launcher": "twins", "resources": M{"ranks": 2}, "stdout": "untagged"},
	} {
		c.Define("twins", `kind = "launcher"
run.program = ["sh"]
run.options.both = ["-c", '"$@" & "$@"; wait', "sh"]`)
		assert.Contains(t, a.Fail("launch", st.With(M{"program": program}, keys)), words)
	}
	for _, job := range st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs {
		assert.Contains(t, []string{"failed", "cancelled"}, c.Wait(job.ID).State)
	}
	assert.Contains(t, c.Pipe("{}\r\n\r\n", "dap").Stderr, "does not speak")

	s := debugtest.Begin(c.Adapter(), "launch", "", M{
		"program": "env",
		"env":     M{"PYTHONHOME": "/nowhere"},
		"debug":   M{"unset": []string{"PYTHONHOME"}},
		"MIMode":  "gdb",
	})
	s.Do("configurationDone", nil)
	assert.Zero(t, s.Ends())
	assert.Contains(t, s.Output("stdout"), "PYTHONHOME=/nowhere")
	assert.Contains(t, s.Output("console"), "no such keys: MIMode")

	s = debugtest.Begin(c.Adapter(), "launch", "", st.Shell("echo plain; exit 4", M{"noDebug": true}))
	s.Do("configurationDone", nil)
	assert.Equal(t, 4, s.Ends())
	assert.Equal(t, "plain\n", s.Output("stdout"))
}

func TestAnIsolatedJobIsDebuggedAndRestartedInItsOwnFolder(t *testing.T) {
	st.Need(t, "gdb", "make", "cc")
	c := st.Serve(t)
	c.Write("project/Makefile", "CFLAGS = -g\nmain: main.o part.o\n")
	part := c.Write("project/part.c", "int part(int n) {\n\treturn n; // @part\n}\n")
	main := "#include <stdio.h>\nint part(int);\nint main(void) { printf(\"%%d\\n\", part(%d)); }\n"
	c.Write("project/main.c", fmt.Sprintf(main, 1))
	launch := M{"cwd": "host", "sync": M{"from": "project"}, "build": M{}, "program": "./main"}
	held := c.Submit(st.With(launch, M{"hold": true})).ID

	c.Write("project/main.c", fmt.Sprintf(main, 2))
	s := debugtest.Begin(c.Adapter(), "launch", part, st.With(launch, M{
		"sync":  M{"from": "project", "isolate": true},
		"debug": M{"instrument": false},
	}))
	assert.NotContains(t, s.Output(""), "part.c", "its object came with the copy")
	s.RunTo("part")
	s.Stops("breakpoint", 0)
	s.IsAt("part", 0)
	assert.Contains(t, s.Console("n"), "2")
	c.Write("project/main.c", fmt.Sprintf(main, 3))
	s.Do("restart", nil)
	s.Stops("breakpoint", 0)
	assert.Contains(t, s.Console("n"), "3")
	s.Do("disconnect", nil)

	copies, _ := filepath.Glob(c.Path("host.*"))
	assert.Equal(t, []string{st.CwdOf(c, s.Job)}, copies)
	assert.Equal(t, "1\n", st.OutputOnRelease(c, held))
}
