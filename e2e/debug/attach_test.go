//go:build linux

package debug

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// submitWaiting submits a launch of simple-comm, and returns once its ranks spin.
func submitWaiting(c *st.Client, launch M, ranks int) string {
	c.T.Helper()
	id := c.Submit(launch).ID
	for rank := range ranks {
		c.Sees(id, fmt.Sprintf("rank %d is ready", rank))
	}
	return id
}

func TestAttachReleasesRanksThatWaitForADebugger(t *testing.T) {
	c := st.Serve(t)
	launch, source := debugtest.Launch(t, "mpich", "simple-comm.c", 4), debugtest.Source("simple-comm.c")
	id := submitWaiting(c, launch, 4)
	assert.Contains(t, c.Adapter().Fail("attach", M{"job": id, "ranks": "2-5"}), "has no ranks 4-5")

	s := debugtest.Begin(c.Adapter(), "attach", source, M{"job": id, "ranks": "1", "set": M{"absent": 0}})
	s.RunTo()
	s.Stops("pause", 1)
	assert.Contains(t, s.Output("console"), "absent")
	assert.Contains(t, c.Adapter().Fail("attach", M{"job": id, "ranks": 1}), "tracing it already")
	// A session that is lost takes its breakpoints along.
	s.BreakAt("released")
	s.Kill()
	st.Until(t, "rank 1 to be free", func() bool { return c.Run("stacks", "--ranks", "1", id).Code == 0 })

	s = debugtest.Begin(c.Adapter(), "attach", source, M{
		"job":   id,
		"ranks": "0,3",
		"set":   M{"wait_for_dbx": "0"},
		"name":  "Attach",
		"type":  "slipway",
	})
	s.RunTo("released")
	s.Stops("breakpoint", 0, 3)
	assert.Equal(t, "0: 0\n3: 3", s.Console("rank"))
	s.Do("disconnect", nil)
	c.Sees(id, "rank 0 is released")
	assert.NotContains(t, c.Sees(id, "rank 3 is released"), "rank 1 is released")
	assert.Equal(t, "running", c.Do("job/get", M{"id": id}).State)
	s.Close()

	s = debugtest.Begin(c.Open(), "attach", source, M{
		"job":    id,
		"ranks":  "2",
		"set":    M{"wait_for_dbx": 0},
		"setAll": true,
	})
	s.RunTo("released")
	s.Stops("breakpoint", 2)
	s.Sees("rank 1 is released")
	s.Do("continue", M{"threadId": 3})
	assert.Zero(t, s.Ends())
	c.Sees(id, "total 6")
	assert.Equal(t, "completed 0", c.Wait(id).End())
	assert.Contains(t, c.Open().Fail("attach", M{"job": id}), "nothing to attach to")
}

func TestAttachCanEndTheJob(t *testing.T) {
	c := st.Serve(t)
	id := submitWaiting(c, debugtest.Launch(t, "openmpi", "simple-comm.c", 2, M{"interactive": true}), 2)
	s := debugtest.Begin(c.Open(), "attach", debugtest.Source("simple-comm.c"), M{"job": id})
	s.RunTo()
	s.Stops("pause", 0, 1)
	assert.Equal(t, "0-1: 1", s.Console("'main'::wait_for_dbx"))
	s.Do("disconnect", M{"terminateDebuggee": true})
	assert.Equal(t, "cancelled", c.Wait(id).State)
	debugtest.UntilNoProcessIsLeft(c)
	left, _ := os.ReadDir(c.State + "/jobs")
	assert.Len(t, left, 1)
}

func TestAttachOpensAPidAndACoreFile(t *testing.T) {
	c := st.Serve(t)
	program, source := debugtest.Program(t, "mpich", "simple-comm.c"), debugtest.Source("simple-comm.c")
	id := submitWaiting(c, M{"program": program}, 1)
	pid := st.Call[struct{ Processes []struct{ PID int } }](c, "job/processes", M{"id": id}).Processes[0].PID
	dump := exec.Command("gdb", "-nx", "-batch", "-p", fmt.Sprint(pid), "-ex", "gcore "+c.Path("core"))
	output, err := dump.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.Rename(c.Path("core"), c.Path("its core")))

	s := debugtest.Begin(c.Adapter(), "attach", source, M{"program": program, "core": "its core"})
	s.Do("configurationDone", nil)
	st.Event[dap.StoppedEventBody](s.Adapter, "stopped", nil)
	// It may still have been printing that it is ready.
	frames := s.Stack(1)
	inMain := slices.IndexFunc(frames, func(f dap.StackFrame) bool { return f.Name == "main" })
	require.GreaterOrEqual(t, inMain, 0, "%+v", frames)
	assert.Equal(t, "1", s.Variables(s.Locals(frames[inMain]))["wait_for_dbx"].Value)
	s.Do("continue", M{"threadId": 1})
	st.Event[dap.StoppedEventBody](s.Adapter, "stopped", nil)
	s.Do("disconnect", nil)

	a := c.Adapter()
	for words, arguments := range map[string]M{
		"only one of them":           {"pid": pid, "job": id},
		"program: is required":       {"core": "its core"},
		"no job":                     {"job": "absent"},
		"absent.core":                {"program": program, "core": "absent.core"},
		"give its path in debug.gdb": {"pid": pid, "debug": M{"gdb": "no-such-gdb"}},
	} {
		assert.Contains(t, a.Fail("attach", arguments), words)
	}
	s = debugtest.Begin(a, "attach", source, M{"program": program, "pid": fmt.Sprint(pid), "set": M{"wait_for_dbx": "0"}})
	s.RunTo("released")
	s.Stops("breakpoint", 0)
	assert.Equal(t, "0", s.Console("rank"))
	s.Do("continue", M{"threadId": 1})
	assert.Zero(t, s.Ends())
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

type jobProcess struct {
	Rank    int
	Program string
}

func jobProcesses(c *st.Client, id string) []jobProcess {
	c.T.Helper()
	return st.Call[struct{ Processes []jobProcess }](c, "job/processes", M{"id": id}).Processes
}

// attachAndRelease attaches, and expects just those ranks to come out of their wait.
func attachAndRelease(c *st.Client, arguments M, ranks ...int) *debugtest.Session {
	c.T.Helper()
	arguments = st.With(M{"set": M{"wait_for_dbx": "0"}}, arguments)
	s := debugtest.Begin(c.Open(), "attach", debugtest.Source("simple-comm.c"), arguments)
	s.RunTo("released")
	s.Stops("breakpoint", ranks...)
	s.Do("disconnect", nil)
	return s
}

func TestAttachFindsTheProgramsOfAScriptThatHasNoRanks(t *testing.T) {
	c := st.Serve(t)
	built := debugtest.Program(t, "mpich", "simple-comm.c")
	script := fmt.Sprintf(`#!/bin/sh
cp %s 'it s'; cp 'it s' other
./other | sed -u s/rank/other/ &
'./it s' | tee log
wait
`, built)
	id := submitWaiting(c, M{"scriptText": script}, 1)
	c.Sees(id, "other 0 is ready")
	found := jobProcesses(c, id)
	require.Len(t, found, 2)
	require.ElementsMatch(t, []string{"it s", "other"}, []string{found[0].Program, found[1].Program})
	for _, process := range found {
		// A name is enough. The one that is left then has the number 0.
		attachAndRelease(c, M{"job": id, "program": "elsewhere/" + process.Program}, 0)
		st.Until(t, "its end", func() bool { return !slices.Contains(jobProcesses(c, id), process) })
	}
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

func TestAttachFindsRanksThatLackTheSchedulersVariables(t *testing.T) {
	c := st.Serve(t)
	program := debugtest.Program(t, "openmpi", "simple-comm.c")
	// So do those that Open MPI starts through ssh.
	run, bare := "#!/bin/sh\nmpiexec.openmpi --allow-run-as-root --oversubscribe -n 1 ", "env -u SLIPWAY_JOB "
	other := c.Submit(M{"scriptText": run + bare + "true : -n 2 " + bare + "sh -c '" + st.UntilGo + "'\n"}).ID
	c.Sees(other, "ready")
	id := submitWaiting(c, M{"scriptText": run + program + " : -n 1 " + bare + program + "\n"}, 2)
	name := filepath.Base(program)
	assert.Equal(t, []jobProcess{{0, name}, {1, name}}, jobProcesses(c, id))
	attachAndRelease(c, M{"job": id}, 0, 1)
	assert.Equal(t, "completed 0", c.Wait(id).End())
	c.Write("go", "")
	c.Wait(other)
}

func TestAttachLooksWithinWrappersAndPassesOverRanksThatHaveEnded(t *testing.T) {
	c := st.Serve(t)
	// Without the launcher's variables, each is an MPI job of its own.
	wrapper := `[ $PMI_RANK = 1 ] && exit; env -i "$0" | sed -u "s/rank 0/rank $PMI_RANK/"`
	id := c.Submit(M{
		"program":   "sh",
		"args":      []string{"-c", wrapper, debugtest.Program(t, "mpich", "simple-comm.c")},
		"launcher":  "mpich",
		"resources": M{"ranks": 3},
	}).ID
	c.Sees(id, "rank 0 is ready")
	c.Sees(id, "rank 2 is ready")
	var stacks jobStacks
	st.Until(t, "the end of rank 1", func() bool {
		stacks = st.Call[jobStacks](c, "debug/stacks", M{"id": id})
		return slices.Contains(stacks.Warnings, "rank 1: it has ended")
	})
	assert.Equal(t, debugtest.Source("simple-comm.c"), stacks.Groups[0].Frames[len(stacks.Groups[0].Frames)-1].File)
	assert.Contains(t, attachAndRelease(c, M{"job": id}, 0, 2).Output("console"), "rank 1 has ended already")
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

func TestAttachSetsVariablesInRanksThatASessionHasLeftRunning(t *testing.T) {
	c := st.Serve(t)
	first := debugtest.BeginLaunch(c, "mpich", "simple-comm.c", 2)
	first.RunTo()
	first.Sees("rank 0 is ready")
	first.Sees("rank 1 is ready")
	first.Kill()
	attachAndRelease(c, M{"job": first.Job}, 0, 1)
	assert.Equal(t, "completed 0", c.Wait(first.Job).End())
}

func TestAttachTakesOverWhatIsLeftOfASession(t *testing.T) {
	st.Need(t, "gdb", "mpiexec.mpich")
	c := st.Serve(t)
	first := debugtest.Begin(c.Adapter(), "launch", "", st.Shell(`[ $PMI_RANK = 0 ] || exit 0; `+st.UntilGo, M{
		"launcher":  "mpich",
		"resources": M{"ranks": 2},
	}))
	first.Do("configurationDone", nil)
	marks := c.Do("job/get", M{"id": first.Job}).Directory + "/stacks/marks"
	st.Until(t, "the end of rank 1", func() bool { return strings.Contains(st.ReadFile(marks), "@1 start exit") })
	first.Kill()
	s := debugtest.Begin(c.Open(), "attach", "", M{"job": first.Job})
	assert.Len(t, s.Threads(), 1)
	s.Do("restart", nil)
	assert.Len(t, s.Threads(), 2)
	s.Do("disconnect", M{"terminateDebuggee": true})
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
}
