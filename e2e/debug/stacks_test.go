//go:build linux

package debug

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

type jobStacks struct {
	Groups []struct {
		Ranks, Crash string
		Frames       []struct {
			Function, File string
			Line           int
		}
	}
	Missing  string
	Recorded string
	Warnings []string
}

// brief gives a line for each group, with the functions of the source and the call that leaves it.
func (s jobStacks) brief(source string) (lines []string) {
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

// hungStacks returns what brief gives for ranks.c while it hangs, with the others in the barrier.
func hungStacks(t testing.TB, others string) []string {
	source := debugtest.Source("ranks.c")
	barrier := debugtest.Line(t, source, "barrier")
	return []string{
		fmt.Sprintf("%s barrier main:%d", others, barrier),
		fmt.Sprintf("1 linger:%d main:%d", debugtest.Line(t, source, "linger"), barrier-1),
	}
}

// untilHung waits until a job's stacks are those.
func untilHung(c *st.Client, id, source, others string) {
	c.T.Helper()
	c.Sees(id, "rank 1 of")
	var stacks jobStacks
	defer func() {
		if c.T.Failed() {
			c.T.Logf("%+v", stacks)
		}
	}()
	st.Until(c.T, "the ranks to hang", func() bool {
		stacks = st.Call[jobStacks](c, "debug/stacks", M{"id": id})
		return assert.ObjectsAreEqual(hungStacks(c.T, others), stacks.brief(source)) && len(stacks.Warnings) == 0
	})
}

func TestStacksShowWhereAHungJobIsAndLetItRunOn(t *testing.T) {
	for name, debug := range map[string]M{"plain": nil, "partly unattended": {"mode": "unattended", "ranks": "1-2"}} {
		t.Run(name, func(t *testing.T) {
			c := st.Serve(t)
			id := c.Submit(debugtest.Launch(t, "mpich", "ranks.c", 4, M{
				"args":        []string{"hang"},
				"labelOutput": true,
				"debug":       debug,
			})).ID
			untilHung(c, id, debugtest.Source("ranks.c"), "0,2-3")
			printed := c.Run("stacks", "--ranks", "0,2", id)
			pattern := `^ranks 0,2:\n  P?MPI_Barrier in libmpich\S+\n  main at \S+/ranks.c:\d+\n$`
			assert.Regexp(t, pattern, printed.Stdout, printed.Stderr)
			printed = c.Run("stacks", "--variables", "--ranks", "0,2", id)
			assert.Contains(t, printed.Stdout, "    rank =\n      0: 0\n      2: 2\n    size = 4\n", printed.Stderr)
			frames := st.Call[jobStacks](c, "debug/stacks", M{"id": id, "ranks": "0", "full": true}).Groups[0].Frames
			assert.Greater(t, len(frames), 2)
			c.Write("go", "")
			assert.Equal(t, "completed 0", c.Wait(id).End())
			c.Fail("notFound", "debug/stacks", M{"id": id})
			debugtest.UntilNoProcessIsLeft(c)
		})
	}
}

func TestUnattendedRecordsACrashWhileSlipwayIsClosed(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi"} {
		t.Run(mpi, func(t *testing.T) {
			c := st.Serve(t)
			source := debugtest.Source("ranks.c")
			job := c.Submit(debugtest.Launch(t, mpi, "ranks.c", 3, M{
				"args":  []string{"crash"},
				"debug": M{"mode": "unattended"},
			}))
			assert.Contains(t, strings.Join(job.Warnings, "\n"), "only on a crash")
			c.Kill()
			st.Until(t, "the job's end", func() bool {
				return strings.Contains(st.ReadFile(job.Directory+"/journal"), "@end")
			})
			c = c.Serve()
			assert.Equal(t, "failed", c.Wait(job.ID).State)
			stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": job.ID})
			assert.Equal(t, "crash", stacks.Recorded)
			assert.Empty(t, stacks.Warnings)
			crashed := fmt.Sprintf("1 SIGSEGV spoil:%d main:%d",
				debugtest.Line(t, source, "crash"), debugtest.Line(t, source, "spoil"))
			assert.Equal(t, crashed, stacks.brief(source)[0])
			assert.True(t, strings.HasPrefix(stacks.Groups[1].Ranks, "0"))
			assert.Contains(t, c.Run("stacks", job.ID).Stdout, "rank 1, crashed with SIGSEGV:\n  spoil at ")
			assert.NotContains(t, c.Run("stacks", job.ID).Stdout, "variables of")
			assert.Contains(t, c.Run("stacks", "--variables", job.ID).Stdout, "    nowhere = 0x0\n")
			assert.Contains(t, c.Run("logs", job.ID).Stderr, "slipway stacks "+job.ID)
		})
	}
}

func TestUnattendedRecordsStacksBeforeWalltime(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	job := c.RunJob(M{
		"program":   "sleep",
		"args":      []string{"1000"},
		"array":     "4",
		"resources": M{"walltime": "60s"},
		"debug":     M{"mode": "unattended", "beforeWalltime": "30s"},
	}).Job
	assert.Equal(t, "timeout", c.Do("job/get", M{"id": job.ID, "task": 4}).Reason)
	c.Fail("invalid", "debug/stacks", M{"id": job.ID})
	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": job.ID, "task": 4, "full": true})
	assert.Equal(t, "walltime", stacks.Recorded)
	assert.Contains(t, stacks.Groups[0].Frames[0].Function, "nanosleep")
}

func TestUnattendedPassesSignalsOn(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	// Unlike a sleep in the foreground, wait lets a trap run at once, so that two signals seldom count as one.
	program := "trap 'echo usr1' USR1; trap 'echo saved' TERM; echo ready; until [ -e go ]; do sleep 0.05 & wait; done"
	id := c.Submit(st.Shell(program, M{"debug": M{"mode": "unattended"}, "attributes": M{"killWait": 240}})).ID
	c.Sees(id, "ready")
	c.Do("job/suspend", M{"id": id})
	c.Do("job/resume", M{"id": id})
	c.Do("job/signal", M{"id": id, "signal": "USR1"})
	c.Sees(id, "usr1")
	c.Do("job/cancel", M{"id": id})
	c.Sees(id, "saved")
	c.Write("go", "")
	assert.Equal(t, "cancelled", c.Wait(id).State)
	assert.Equal(t, "ready\nusr1\nsaved\n", c.Sees(id, "saved"))
	debugtest.UntilNoProcessIsLeft(c)
}

func TestUnattendedPassesOnACancelFromBeforeItsProgramStarted(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	slow := c.Write("slow-gdb", `#!/bin/sh
case $* in *--interpreter*) trap '' TERM; true >loading; until [ -e go ]; do sleep 0.05; done ;; esac
exec gdb "$@"
`)
	id := c.Submit(M{
		"program":    "sleep",
		"args":       []string{"1000"},
		"debug":      M{"mode": "unattended", "gdb": slow},
		"attributes": M{"killWait": 120},
	}).ID
	st.Until(t, "gdb to start", func() bool { return os.Remove(c.Path("loading")) == nil })
	c.Do("job/cancel", M{"id": id})
	c.Write("go", "")
	job := c.Wait(id)
	assert.Equal(t, "cancelled TERM", job.State+" "+job.Signal)
	debugtest.UntilNoProcessIsLeft(c)
}

func TestStacksComeFromTheRanksThatARestartHasMade(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"hang"}})
	s.RunTo("first")
	s.Stops("breakpoint", 0, 1)
	s.Do("restart", nil)
	s.Stops("breakpoint", 0, 1)
	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": s.Job})
	assert.Empty(t, stacks.Warnings)
	assert.Equal(t, []string{fmt.Sprint("0-1 main:", debugtest.Line(t, s.Source, "first"))}, stacks.brief(s.Source))
}
