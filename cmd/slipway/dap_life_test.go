//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

func TestDebugBuildsAndRestartsInTheSameJob(t *testing.T) {
	st.Need(t, "gdb", "make", "mpicc.mpich")
	c := serve(t)
	require.NoError(t, os.CopyFS(c.Path("my project"), os.DirFS(debuggedSource(""))))
	c.Write("my project/slipway.toml", "[launch.solve]\nprogram = './ranks'\nlauncher = 'mpich'\nresources.ranks = 3\nbuild.command = 'make CC=mpicc.mpich'\n")
	arguments := M{"launch": "solve", "directory": c.Path("my project"), "debug": M{"ranks": "0,2"}, "stopOnEntry": true}
	s := dapBegin(c.Adapter(), "launch", c.Path("my project/ranks.c"), arguments)
	assert.Contains(t, s.Output("console"), "libtwice.so")
	assert.NoFileExists(t, c.Path("my project/ranks"))
	s.runTo("second")
	s.stops("entry", 0, 2)

	// Rank 1 runs free, and waits in MPI_Init for ranks that never come.
	source := c.Read("my project/ranks.c")
	c.Write(s.source, strings.Replace(source, "42 : 17", "42 : 18", 1))
	s.Do("restart", M{"arguments": arguments})
	s.stops("entry", 0, 2)
	s.Do("continue", M{"threadId": 1})
	s.stops("breakpoint", 0, 2)
	s.isAt("second", 0, 2)
	assert.Equal(t, "0,2: 18", s.console("answer"))

	c.Write(s.source, strings.Replace(source, "42 : 17", "42 : absent", 1))
	assert.Contains(t, s.Fail("restart", nil), s.source+":")
	assert.Equal(t, "0,2: 18", s.console("answer"))
	c.Write(s.source, source)
	arguments["stopOnEntry"] = false
	s.Do("restart", M{"arguments": arguments})
	s.stops("breakpoint", 0, 2)
	assert.Equal(t, "0,2: 17", s.console("answer"))
	assert.Len(t, st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs, 1)

	// Another launch needs another job.
	arguments["args"] = []string{"fail"}
	s.Do("restart", M{"arguments": arguments})
	st.Event[any](s.Adapter, "initialized", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
	s.runTo()
	assert.Equal(t, 3, s.ends())
	s.Close()
	debuggedLeavesNothing(c)
}

func TestDebugEndsTheJobWithTheSessionUnlessAskedNotTo(t *testing.T) {
	stopped := func(t *testing.T, debug M) (*st.Client, *dapSession) {
		c := serve(t)
		s := dapLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"fail"}, "debug": debug})
		s.runTo("first", "last")
		s.stops("breakpoint", 0, 1)
		return c, s
	}
	t.Run("the editor crashes", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Close()
		assert.Equal(t, "cancelled", c.Wait(s.job).State)
		debuggedLeavesNothing(c)
	})
	t.Run("it detaches", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Do("disconnect", M{"terminateDebuggee": false})
		assert.Equal(t, "failed 3", c.Wait(s.job).End())
		c.Sees(s.job, "[1] answer 17 sum 6")
		s.Close()
		debuggedLeavesNothing(c)
	})
	t.Run("Slipway is killed", func(t *testing.T) {
		c, s := stopped(t, M{"grace": "30s"})
		s.Kill()
		job := c.Wait(s.job)
		assert.Equal(t, []string{"cancelled", "abandoned"}, []string{job.State, job.Reason})
		debuggedLeavesNothing(c)
	})
	t.Run("another session comes in time", func(t *testing.T) {
		c, first := stopped(t, nil)
		first.Kill()
		second := dapBegin(c.Open(), "attach", first.source, M{"job": first.job})
		second.runTo("loop")
		second.stops("breakpoint", 0, 1)
		second.isAt("first", 0, 1)

		s := dapBegin(c.Open(), "attach", first.source, M{"job": first.job, "stopOnEntry": false})
		st.Event[any](second.Adapter, "terminated", nil)
		assert.Contains(t, second.Output("console"), "taken over")
		s.runTo("barrier")
		s.stops("breakpoint", 0, 1)
		s.isAt("barrier", 0, 1)
		s.Do("disconnect", M{"terminateDebuggee": true})
		assert.Equal(t, "cancelled", c.Wait(s.job).State)
	})
	t.Run("the job is cancelled", func(t *testing.T) {
		c, s := stopped(t, nil)
		c.Do("job/cancel", M{"id": s.job})
		st.Event[any](s.Adapter, "terminated", nil)
		assert.Contains(t, s.Output("console"), "is cancelled")
	})
}

func TestDebugShowsTheQueueAndCanLeaveIt(t *testing.T) {
	c := serve(t)
	launch := debuggedLaunch(t, "mpich", "ranks.c", 2, M{"hold": true})
	held := func() (*st.Adapter, int, string) {
		a := c.Open()
		request := a.Send("launch", launch)
		st.Event(a, "progressUpdate", func(e dap.ProgressUpdateEventBody) bool { return strings.HasSuffix(e.Message, "is held") })
		assert.Empty(t, st.Ask[dap.ThreadsResponseBody](a, "threads", nil).Threads)
		return a, request, st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	}
	a, request, id := held()
	a.Do("cancel", M{"progressId": "slipway"})
	assert.Equal(t, "cancelled", a.Response(request).Message)
	assert.Equal(t, "cancelled", c.Wait(id).State)

	a, _, id = held()
	a.Do("disconnect", nil)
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
	c := serve(t)
	// The second build, which is a restart's, never ends.
	launch := M{"program": "true", "debug": M{"instrument": false}, "build": M{"command": "if [ -e built ]; then touch again; sleep 1000; fi; touch built"}}
	s := dapBegin(c.Adapter(), "launch", "", launch)
	s.Send("restart", nil)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
	s.Close()

	a := c.Adapter()
	a.Send("launch", launch)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	a.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(st.Event[struct{ ID string }](a, "slipway/job", nil).ID).State)
	a.Close()
	debuggedLeavesNothing(c)
}

func TestDebugOutlastsASuspension(t *testing.T) {
	c := serve(t)
	s := dapLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"hang"}})
	s.runTo("second if [0]")
	s.stops("breakpoint", 0)
	s.Sees("[1] rank 1 of 2")
	c.Do("job/suspend", M{"id": s.job})
	c.Do("job/resume", M{"id": s.job})
	c.Write("go", "")
	assert.Equal(t, "0: 17", s.console("[0] answer"))
	s.Do("continue", M{"threadId": 1, "singleThread": true})
	assert.Zero(t, s.ends())
}

func TestDebugAnswersDuringAFloodOfOutput(t *testing.T) {
	st.Need(t, "gdb")
	c := serve(t)
	s := dapBegin(c.Adapter(), "launch", "", st.Shell(`seq 2000000; `+untilGo, M{"stdout": "flood"}))
	s.Do("configurationDone", nil)
	st.Event(s.Adapter, "output", func(e dap.OutputEventBody) bool { return e.Category == "stdout" })
	s.Do("pause", M{"threadId": 1})
	st.Event[any](s.Adapter, "stopped", nil)
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
}

func TestDebugWithNoKeysIsSaved(t *testing.T) {
	c := serve(t)
	c.Do("launch/save", M{"directory": c.Dir, "name": "a", "launch": M{"program": "true", "debug": M{}}})
	assert.Contains(t, st.Call[struct{ Launches map[string]M }](c, "launch/list", M{"directory": c.Dir}).Launches["a"], "debug")
}

func TestDebugSaysWhatIsWrongWithALaunch(t *testing.T) {
	c := serve(t)
	a, program := c.Adapter(), debuggedProgram(t, "mpich", "ranks.c")
	c.Write("script.sh", "#!/bin/sh\n")
	// A later launch in the same folder would repeat its build.
	c.Write("bad/bad.c", "int main() { return absent; }\n")
	assert.Contains(t, a.Fail("next", M{"threadId": 1}), "launch or attach first")
	assert.Contains(t, a.Fail("stepBack", nil), "no request")
	a.Write([]byte("{rubbish"))
	for words, keys := range map[string]M{
		`the nearest is "stopOnEntry"`:  {"stopAtEntry": true},
		"belongs within resources":      {"ranks": 4},
		"debug.ranks: the job has no ":  {"debug": M{"ranks": "0,5-7"}},
		`debug.ranks: must be ranks`:    {"debug": M{"ranks": "some"}},
		"debug.mode: is unattended":     {"debug": M{"mode": "Unattended"}},
		"attach to one of its tasks":    {"array": "1-2"},
		"attach to the job once it":     {"program": nil, "script": "script.sh"},
		"give its path in debug.gdb":    {"debug": M{"gdb": "no-such-gdb"}},
		`debug.unset = ["PYTHONHOME"`:   {"env": M{"PYTHONHOME": "/nowhere"}},
		"slipway-linux-ppc64le":         {"debug": M{"platform": "ppc64le"}},
		"script":                        {"program": "./script.sh"},
		"is failed (exit code 127)":     {"program": "./absent"},
		c.Path("bad/bad.c") + ":1:":     {"cwd": "bad", "program": "./a.out", "build": M{"command": "cc bad.c"}},
		"two processes call themselves": {"launcher": "twins", "resources": M{"ranks": 2}, "stdout": "untagged"}, // Twins would race for the pipes that tag.
	} {
		c.Define("twins", `kind = "launcher"`+"\n"+`run.program = ["sh"]`+"\n"+`run.options.both = ["-c", '"$@" & "$@"; wait', "sh"]`)
		assert.Contains(t, a.Fail("launch", with(M{"program": program}, keys)), words)
	}
	for _, job := range st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs {
		assert.Contains(t, []string{"failed", "cancelled"}, c.Wait(job.ID).State)
	}
	assert.Contains(t, c.Pipe("{}\r\n\r\n", "dap").Stderr, "does not speak")

	s := dapBegin(c.Adapter(), "launch", "", M{"program": "env", "env": M{"PYTHONHOME": "/nowhere"}, "debug": M{"unset": []string{"PYTHONHOME"}}, "MIMode": "gdb"})
	s.Do("configurationDone", nil)
	assert.Zero(t, s.ends())
	assert.Contains(t, s.Output("stdout"), "PYTHONHOME=/nowhere")
	assert.Contains(t, s.Output("console"), "no such keys: MIMode")

	s = dapBegin(c.Adapter(), "launch", "", st.Shell("echo plain; exit 4", M{"noDebug": true}))
	s.Do("configurationDone", nil)
	assert.Equal(t, []any{4, "plain\n"}, []any{s.ends(), s.Output("stdout")})
}
