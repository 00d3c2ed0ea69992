//go:build linux

package wrapper

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestASessionStopsInEveryWrappedRank(t *testing.T) {
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		launch := w.launch(M{"args": []string{"fail"}})
		s := debugtest.Begin(w.Adapter(), "launch", debugtest.Source("ranks.c"), launch)
		s.RunTo("second")
		s.Stops("breakpoint", 0, 1)
		s.Do("restart", nil)
		s.Do("configurationDone", nil)
		s.Stops("breakpoint", 0, 1)
		s.Do("next", M{"threadId": 1})
		s.Stops("step", 0, 1)
		s.Sees("rank 1 of 2")
		s.Do("setFunctionBreakpoints", M{"breakpoints": []M{{"name": "twice", "condition": "n == 2"}}})
		s.Do("continue", M{"threadId": 1})
		s.Stops("breakpoint", 0, 1)
		assert.Equal(t, "twice", s.Stack(2)[0].Name)
		s.Do("continue", M{"threadId": 1})
		assert.Equal(t, 3, s.Ends())
		assert.Equal(t, "failed 3", w.Wait(s.Job).End())
		if w.name == "forking" {
			assert.Contains(t, w.Run("logs", s.Job).Stdout, "[1] after 3\n")
		}
		debugtest.UntilNoProcessIsLeft(w.Client)
	})
}

func TestAWrappedRankStopsAtItsEntryAndCanBeLeft(t *testing.T) {
	w := newWrapping(t, "container")
	launch := M{"program": "/opt/ranks", "wrapper": w.wrapper, "stopOnEntry": true}
	s := debugtest.Begin(w.Adapter(), "launch", debugtest.Source("ranks.c"), launch)
	s.Do("configurationDone", nil)
	s.Stops("entry", 0)
	assert.Equal(t, "main", s.Stack(1)[0].Name)
	s.Do("disconnect", M{"terminateDebuggee": false})
	assert.Equal(t, "completed 0", w.Wait(s.Job).End())
}

// stacksOf gives each group's ranks, its crash, and its innermost function in ranks.c.
func stacksOf(c *st.Client, id string) (groups []string) {
	stacks := st.Call[struct {
		Groups []struct {
			Ranks, Crash string
			Frames       []struct{ Function, File string }
		}
	}](c, "debug/stacks", M{"id": id})
	for _, group := range stacks.Groups {
		for _, frame := range group.Frames {
			if frame.File == debugtest.Source("ranks.c") {
				groups = append(groups, fmt.Sprint(group.Ranks, " ", frame.Function, " ", group.Crash))
				break
			}
		}
	}
	return groups
}

func TestStacksAndAnAttachFindTheProgramBelowItsWrapper(t *testing.T) {
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		id := w.Submit(w.launch(M{"args": []string{"hang"}, "resources": M{"ranks": 3}})).ID
		st.Until(t, "the ranks to hang", func() bool {
			return w.Run("stacks", id).Code == 0 &&
				assert.ObjectsAreEqual([]string{"0,2 main ", "1 linger "}, stacksOf(w.Client, id))
		})
		s := debugtest.Begin(w.Adapter(), "attach", debugtest.Source("ranks.c"), M{"job": id})
		s.RunTo("last")
		s.Stops("pause", 0, 1, 2)
		w.Write("go", "")
		s.Do("continue", M{"threadId": 1})
		s.Stops("breakpoint", 0, 1, 2)
		assert.Equal(t, "0-2: 6", s.Console("sum"))
		s.Do("disconnect", nil)
		assert.Equal(t, "completed 0", w.Wait(id).End())
	})
}

func TestAWrappedRankRecordsItsCrash(t *testing.T) {
	underEachWrapper(t, func(t *testing.T, w wrapping) {
		ran := w.RunJob(w.launch(M{"args": []string{"crash"}, "debug": M{"mode": "unattended"}}))
		assert.Equal(t, "failed SEGV", ran.Job.End(), ran.Stderr)
		assert.Contains(t, stacksOf(w.Client, ran.Job.ID), "1 spoil SIGSEGV")
	})
}

func TestAnEditorsGDBReachesAWrappedRank(t *testing.T) {
	st.Need(t, "gdbserver")
	w := newWrapping(t, "forking")
	id := w.Submit(M{"program": w.program, "wrapper": w.wrapper, "debug": M{"mode": "server"}}).ID
	served := st.Call[struct{ Configurations []struct{ Argv []string } }](
		w.Client, "debug/configurations", M{"id": id, "format": "gdb"})
	argv := append(served.Configurations[0].Argv, "-batch", "-ex", "break twice", "-ex", "continue", "-ex", "detach")
	output, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "twice (n=0)")
	assert.Equal(t, "completed 0", w.Wait(id).End())
}

func TestADebuggerThatCannotFollowTheWrapperSaysWhy(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	unattended := M{"mode": "unattended"}
	ran := c.RunJob(M{"program": "absent", "wrapper": []string{"env"}, "debug": unattended})
	assert.Equal(t, "failed 127", ran.Job.End())
	assert.Equal(t, "slipway: the program absent is not found within the wrapper\n", ran.Stderr)

	reuses := []string{"sh", "-c", `exec 4>own 5>&4 6>&4 7>&4 8>&4; exec "$@"`, "sh"}
	ran = c.RunJob(M{"program": "true", "wrapper": reuses, "debug": unattended})
	assert.Contains(t, ran.Stderr, "does not pass on descriptor")
	assert.Empty(t, c.Read("own"))

	failure := c.Adapter().Fail("launch", M{"program": "true", "wrapper": []string{"false"}})
	assert.Contains(t, failure, "the wrapper has ended before it started the program, with exit code 1")
}

func TestASanitizedProgramStartsWithTheOptionsOfItsWrapper(t *testing.T) {
	st.Need(t, "gdb", "gcc", "stdbuf")
	c := st.Serve(t)
	program := st.Build(t, "sanitized", "gcc", "-fsanitize=address", "-o", "OUT", "testdata/programs/sanitized.c")
	launch := M{"program": program, "wrapper": []string{"env", "ASAN_OPTIONS=symbolize=0"}}
	s := debugtest.Begin(c.Adapter(), "launch", "", launch)
	s.Do("configurationDone", nil)
	s.Sees("[0] live\n")
}
