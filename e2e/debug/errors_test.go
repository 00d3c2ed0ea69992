//go:build linux

package debug

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// raised waits for an exception in a rank, expects an editor to show a marked line, and returns the description.
func raised(s *debugtest.Session, rank int, mark string) string {
	s.T.Helper()
	stop := s.Stops("exception", rank)[rank]
	frames := s.Stack(stop.ThreadId)
	shown := slices.IndexFunc(frames, func(f dap.StackFrame) bool { return f.PresentationHint != "subtle" })
	require.GreaterOrEqual(s.T, shown, 0, "%+v", frames)
	assert.Equal(s.T, s.IsAt(mark, rank).Line, frames[shown].Line, "%+v", frames)
	info := st.Ask[dap.ExceptionInfoResponseBody](s.Adapter, "exceptionInfo", M{"threadId": stop.ThreadId})
	assert.Contains(s.T, info.Description, stop.Text)
	return info.Description
}

func errorsProgram(t *testing.T, option string) string {
	t.Helper()
	st.Need(t, "gdb", "g++")
	return st.Build(t, "errors"+option, "g++", "-g", option, "-o", "OUT", debugtest.Source("errors.cpp"))
}

func launchOfMVAPICH(t *testing.T) M {
	t.Helper()
	prefix := os.Getenv("SLIPWAY_TEST_MVAPICH")
	if prefix == "" {
		st.Missing(t, "SLIPWAY_TEST_MVAPICH does not name the folder of an MVAPICH")
	}
	st.Need(t, "gdb", "gcc")
	source := debugtest.Source("errors.c")
	return M{
		"program":   st.Build(t, "errors-mvapich", "env", "MPICH_CC=gcc", prefix+"/bin/mpicc", "-g", "-o", "OUT", source),
		"launcher":  "mvapich",
		"resources": M{"ranks": 2},
		"setup":     "PATH=" + prefix + "/bin:$PATH",
	}
}

func TestAFatalMPIErrorStopsAndAHandledOneDoesNot(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi", "mvapich"} {
		t.Run(mpi, func(t *testing.T) {
			c := st.Serve(t)
			var launch M
			if mpi == "mvapich" {
				launch = launchOfMVAPICH(t)
			} else {
				launch = debugtest.Launch(t, mpi, "errors.c", 2)
			}
			launch["args"] = []string{"fatal"}
			s := debugtest.Begin(c.Adapter(), "launch", debugtest.Source("errors.c"), launch)
			s.RunTo()
			message := raised(s, 1, "receive")
			assert.Regexp(t, `^rank 1: MPI error, Fatal error in \w+_Recv: [Mm]essage truncated`, message)
			assert.Regexp(t, `\n.*count=2|MPI_ERR_TRUNCATE`, message, "the further lines of MPICH's, or Open MPI's code")
			frames := s.Stack(2)
			assert.Equal(t, debugtest.Line(t, s.Source, "fatal"), frames[slices.IndexFunc(frames, isMain)].Line)
			s.Do("continue", M{"threadId": 2})
			assert.NotZero(t, s.Ends())
		})
	}
}

func isMain(f dap.StackFrame) bool { return f.Name == "main" }

func TestAnEditorsFiltersReplaceThoseOfTheLaunchAndOutlastARestart(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.Begin(c.Adapter(), "launch", debugtest.Source("errors.cpp"), M{
		"program": errorsProgram(t, "-fsanitize=address"),
		"args":    []string{"throw"},
		"debug":   M{"ignore": []string{"mpi"}},
	})
	var on []string
	offer := st.Event[dap.CapabilitiesEventBody](s.Adapter, "capabilities", nil)
	for _, filter := range offer.Capabilities.ExceptionBreakpointFilters {
		if filter.Default {
			on = append(on, filter.Filter)
		}
	}
	assert.Equal(t, []string{"fortran", "sanitizer"}, on)
	s.Do("setExceptionBreakpoints", M{"filters": []string{"throw", "of another debugger"}})
	s.RunTo()
	assert.Contains(t, raised(s, 0, "at"), "std::out_of_range")
	s.Do("restart", nil)
	raised(s, 0, "at")
	s.Do("setExceptionBreakpoints", M{"filters": []string{"sanitizer"}})
	s.Do("continue", M{"threadId": 1})
	// It would be 1 if LeakSanitizer had run.
	assert.Equal(t, 2, s.Ends())
}

func TestUnattendedRecordsAnErrorWithItsMessage(t *testing.T) {
	c := st.Serve(t)
	job := c.RunJob(debugtest.Launch(t, "mpich", "errors.c", 2, M{
		"args":  []string{"fatal"},
		"debug": M{"mode": "unattended"},
	})).Job
	assert.Equal(t, "failed", job.State)
	line := debugtest.Line(t, debugtest.Source("errors.c"), "receive")
	want := `^rank 1, crashed with MPI error:\n  \| Fatal error in \w+: Message truncated.*\n(  \| .*\n)+` +
		fmt.Sprintf(`  \w+ in libmpich.*\n  exchange at .*errors.c:%d\n.*\nrank 0:\n`, line)
	assert.Regexp(t, want, c.Run("stacks", job.ID).Stdout)
}

func TestUnattendedRecordsAnErrorThatIsSurvivedAndALaterCrash(t *testing.T) {
	c := st.Serve(t)
	place := func(mark string) string {
		return fmt.Sprint("errors.cpp:", debugtest.Line(t, debugtest.Source("errors.cpp"), mark))
	}
	launch := M{"program": errorsProgram(t, "-fsanitize=undefined"), "debug": M{"mode": "unattended"}}
	launch["args"] = []string{"signed"}
	job := c.RunJob(launch).Job
	assert.Equal(t, "completed 0", job.End())
	shown := c.Run("stacks", job.ID).Stdout
	assert.Contains(t, shown, "rank 0, stopped by UndefinedBehaviorSanitizer:\n  | signed integer overflow")
	assert.Contains(t, shown, place("signed"))

	launch["args"] = []string{"signed", "fail"}
	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": c.RunJob(launch).Job.ID})
	assert.Equal(t, "SIGABRT", stacks.Groups[0].Crash)
	require.Len(t, stacks.Warnings, 1)
	assert.Contains(t, stacks.Warnings[0], place("signed")+": UndefinedBehaviorSanitizer, signed integer overflow")
}

func TestASiteAddsAFilter(t *testing.T) {
	c := st.Serve(t)
	c.Define("gdb", `extends = "gdb"
[relay.filters.two]
default = true
[relay.exceptions.two]
filter = "two"
cause = "bad number"
functions = ["twice"]
libraries = ["libtwice"]
message = ['printf "twice has got %d", (int) $arg1']
match = '.* 2$'
`)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 1)
	s.RunTo()
	assert.Equal(t, "twice has got 2", s.Stops("exception", 0)[0].Text)
	s.IsAt("loop", 0)
	s.Do("setExceptionBreakpoints", M{"filters": []string{}})
	s.Do("continue", M{"threadId": 1})
	assert.Zero(t, s.Ends())
}
