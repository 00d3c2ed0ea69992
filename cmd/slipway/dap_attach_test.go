//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// debuggedWaiting submits a launch of simple-comm, and returns once its ranks spin.
func debuggedWaiting(c *st.Client, launch M, ranks int) string {
	c.T.Helper()
	id := c.Submit(launch).ID
	for rank := range ranks {
		c.Sees(id, fmt.Sprintf("rank %d is ready", rank))
	}
	return id
}

func TestAttachReleasesRanksThatWaitForADebugger(t *testing.T) {
	c := serve(t)
	launch, source := debuggedLaunch(t, "mpich", "simple-comm.c", 4), debuggedSource("simple-comm.c")
	id := debuggedWaiting(c, launch, 4)
	assert.Contains(t, c.Adapter().Fail("attach", M{"job": id, "ranks": "2-5"}), "has no ranks 4-5")

	s := dapBegin(c.Adapter(), "attach", source, M{"job": id, "ranks": "1", "set": M{"absent": 0}})
	s.runTo()
	s.stops("pause", 1)
	assert.Contains(t, s.Output("console"), "absent")
	assert.Contains(t, c.Adapter().Fail("attach", M{"job": id, "ranks": 1}), "tracing it already")
	// A session that is lost takes its breakpoints along.
	s.breakAt("released")
	s.Kill()
	st.Until(t, "rank 1 to be free", func() bool { return c.Run("stacks", "--ranks", "1", id).Code == 0 })

	s = dapBegin(c.Adapter(), "attach", source, M{"job": id, "ranks": "0,3", "set": M{"wait_for_dbx": "0"}, "name": "Attach", "type": "slipway"})
	s.runTo("released")
	s.stops("breakpoint", 0, 3)
	assert.Equal(t, "0: 0\n3: 3", s.console("rank"))
	s.Do("disconnect", nil)
	c.Sees(id, "rank 0 is released")
	assert.NotContains(t, c.Sees(id, "rank 3 is released"), "rank 1 is released")
	assert.Equal(t, "running", c.Do("job/get", M{"id": id}).State)
	s.Close()

	s = dapBegin(c.Open(), "attach", source, M{"job": id, "ranks": "2", "set": M{"wait_for_dbx": 0}, "setAll": true})
	s.runTo("released")
	s.stops("breakpoint", 2)
	s.Sees("rank 1 is released")
	s.Do("continue", M{"threadId": 3})
	assert.Zero(t, s.ends())
	assert.Contains(t, s.Output("stdout"), "total 6")
	assert.Equal(t, "completed 0", c.Wait(id).End())
	assert.Contains(t, c.Open().Fail("attach", M{"job": id}), "nothing to attach to")
}

func TestAttachCanEndTheJob(t *testing.T) {
	c := serve(t)
	id := debuggedWaiting(c, debuggedLaunch(t, "openmpi", "simple-comm.c", 2, M{"interactive": true}), 2)
	s := dapBegin(c.Open(), "attach", debuggedSource("simple-comm.c"), M{"job": id})
	s.runTo()
	s.stops("pause", 0, 1)
	assert.Equal(t, "0-1: 1", s.console("'main'::wait_for_dbx"))
	s.Do("disconnect", M{"terminateDebuggee": true})
	assert.Equal(t, "cancelled", c.Wait(id).State)
	debuggedLeavesNothing(c)
	left, _ := os.ReadDir(c.State + "/jobs")
	assert.Len(t, left, 1)
}

func TestAttachOpensAPidAndACoreFile(t *testing.T) {
	c := serve(t)
	program, source := debuggedProgram(t, "mpich", "simple-comm.c"), debuggedSource("simple-comm.c")
	id := debuggedWaiting(c, M{"program": program}, 1)
	pid := st.Call[struct{ Processes []struct{ PID int } }](c, "job/processes", M{"id": id}).Processes[0].PID
	output, err := exec.Command("gdb", "-nx", "-batch", "-p", fmt.Sprint(pid), "-ex", "gcore "+c.Path("core")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.Rename(c.Path("core"), c.Path("its core")))

	s := dapBegin(c.Adapter(), "attach", source, M{"program": program, "core": "its core"})
	s.Do("configurationDone", nil)
	st.Event[dap.StoppedEventBody](s.Adapter, "stopped", nil)
	assert.Equal(t, "1", s.variables(s.locals(s.stack(1)[0]))["wait_for_dbx"].Value)
	s.Do("continue", M{"threadId": 1})
	st.Event[dap.StoppedEventBody](s.Adapter, "stopped", nil)
	s.Do("disconnect", nil)

	a := c.Adapter()
	for words, arguments := range map[string]M{
		"only one of them": {"pid": pid, "job": id}, "program: is required": {"core": "its core"}, "no job": {"job": "absent"},
		"absent.core": {"program": program, "core": "absent.core"}, "give its path in debug.gdb": {"pid": pid, "debug": M{"gdb": "no-such-gdb"}},
	} {
		assert.Contains(t, a.Fail("attach", arguments), words)
	}
	s = dapBegin(a, "attach", source, M{"program": program, "pid": fmt.Sprint(pid), "set": M{"wait_for_dbx": "0"}})
	s.runTo("released")
	s.stops("breakpoint", 0)
	assert.Equal(t, "0", s.console("rank"))
	s.Do("continue", M{"threadId": 1})
	assert.Zero(t, s.ends())
	assert.Equal(t, "completed 0", c.Wait(id).End())
}

type debuggedStacks struct {
	Groups []struct {
		Ranks, Crash string
		Frames       []struct {
			Function, File string
			Line           int
		}
	}
	Recorded string
	Warnings []string
}

// brief gives a line for each group, with the functions of the source and the call that leaves it.
func (s debuggedStacks) brief(source string) (lines []string) {
	for _, group := range s.Groups {
		line := strings.TrimSpace(group.Ranks + " " + group.Crash)
		for _, frame := range group.Frames {
			if frame.File == source {
				line += fmt.Sprintf(" %s:%d", frame.Function, frame.Line)
			} else if strings.HasSuffix(frame.Function, "MPI_Barrier") {
				line += " barrier"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// debuggedHang returns what brief gives for ranks.c while it hangs, with the others in the barrier.
func debuggedHang(t testing.TB, others string) []string {
	source := debuggedSource("ranks.c")
	barrier := debuggedLine(t, source, "barrier")
	return []string{fmt.Sprintf("%s barrier main:%d", others, barrier), fmt.Sprintf("1 linger:%d main:%d", debuggedLine(t, source, "linger"), barrier-1)}
}

// debuggedHangs waits until a job's stacks are those.
func debuggedHangs(c *st.Client, id, source, others string) {
	c.T.Helper()
	c.Sees(id, "rank 1 of")
	var stacks debuggedStacks
	defer func() {
		if c.T.Failed() {
			c.T.Logf("%+v", stacks)
		}
	}()
	st.Until(c.T, "the ranks to hang", func() bool {
		stacks = st.Call[debuggedStacks](c, "debug/stacks", M{"id": id})
		return assert.ObjectsAreEqual(debuggedHang(c.T, others), stacks.brief(source)) && len(stacks.Warnings) == 0
	})
}

func TestStacksShowWhereAHungJobIsAndLetItRunOn(t *testing.T) {
	for name, debug := range map[string]M{"plain": nil, "partly unattended": {"mode": "unattended", "ranks": "1-2"}} {
		t.Run(name, func(t *testing.T) {
			c := serve(t)
			id := c.Submit(debuggedLaunch(t, "mpich", "ranks.c", 4, M{"args": []string{"hang"}, "labelOutput": true, "debug": debug})).ID
			debuggedHangs(c, id, debuggedSource("ranks.c"), "0,2-3")
			printed := c.Run("stacks", "--ranks", "0,2", id)
			assert.Regexp(t, `^ranks 0,2:\n  P?MPI_Barrier in libmpich\S+\n  main at \S+/ranks.c:\d+\n$`, printed.Stdout, printed.Stderr)
			assert.Greater(t, len(st.Call[debuggedStacks](c, "debug/stacks", M{"id": id, "ranks": "0", "full": true}).Groups[0].Frames), 2)
			c.Write("go", "")
			assert.Equal(t, "completed 0", c.Wait(id).End())
			c.Fail("notFound", "debug/stacks", M{"id": id})
			debuggedLeavesNothing(c)
		})
	}
}

func TestUnattendedRecordsACrashWhileSlipwayIsClosed(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi"} {
		t.Run(mpi, func(t *testing.T) {
			c := serve(t)
			source := debuggedSource("ranks.c")
			job := c.Submit(debuggedLaunch(t, mpi, "ranks.c", 3, M{"args": []string{"crash"}, "debug": M{"mode": "unattended"}}))
			assert.Contains(t, strings.Join(job.Warnings, "\n"), "only on a crash")
			c.Kill()
			st.Until(t, "the job's end", func() bool { return strings.Contains(read(job.Directory+"/journal"), "@end") })
			c = c.Serve()
			assert.Equal(t, "failed", c.Wait(job.ID).State)
			stacks := st.Call[debuggedStacks](c, "debug/stacks", M{"id": job.ID})
			assert.Equal(t, "crash", stacks.Recorded)
			assert.Empty(t, stacks.Warnings)
			assert.Equal(t, fmt.Sprintf("1 SIGSEGV spoil:%d main:%d", debuggedLine(t, source, "crash"), debuggedLine(t, source, "spoil")), stacks.brief(source)[0])
			assert.True(t, strings.HasPrefix(stacks.Groups[1].Ranks, "0"))
			assert.Contains(t, c.Run("stacks", job.ID).Stdout, "rank 1, crashed with SIGSEGV:\n  spoil at ")
			assert.Contains(t, c.Run("logs", job.ID).Stderr, "slipway stacks "+job.ID)
		})
	}
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestUnattendedRecordsStacksBeforeWalltime(t *testing.T) {
	c := serve(t)
	job := c.RunJob(M{"program": "sleep", "args": []string{"1000"}, "array": "4", "resources": M{"walltime": "20s"}, "debug": M{"mode": "unattended", "beforeWalltime": "10s"}}).Job
	assert.Equal(t, "timeout", c.Do("job/get", M{"id": job.ID, "task": 4}).Reason)
	c.Fail("invalid", "debug/stacks", M{"id": job.ID})
	stacks := st.Call[debuggedStacks](c, "debug/stacks", M{"id": job.ID, "task": 4, "full": true})
	assert.Equal(t, "walltime", stacks.Recorded)
	assert.Contains(t, stacks.Groups[0].Frames[0].Function, "nanosleep")
}

func TestUnattendedPassesSignalsOn(t *testing.T) {
	st.Need(t, "gdb")
	c := serve(t)
	id := c.Submit(st.Shell(`trap 'echo usr1' USR1; trap 'echo saved; exit 0' TERM; `+untilGo, M{"debug": M{"mode": "unattended"}})).ID
	c.Sees(id, "ready")
	c.Do("job/suspend", M{"id": id})
	c.Do("job/resume", M{"id": id})
	c.Do("job/signal", M{"id": id, "signal": "USR1"})
	c.Sees(id, "usr1")
	c.Do("job/cancel", M{"id": id})
	assert.Equal(t, "cancelled", c.Wait(id).State)
	assert.Equal(t, "ready\nusr1\nsaved\n", c.Sees(id, "saved"))
	debuggedLeavesNothing(c)
}
