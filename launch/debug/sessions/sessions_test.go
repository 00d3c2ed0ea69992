package sessions_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/sessions"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func TestMain(m *testing.M) { launchtest.Main(m) }

// watcher keeps the stops and the standard output of a session.
type watcher struct {
	job   string
	stops chan gdb.Stop
	// stdout may be read once the session is done.
	stdout strings.Builder
}

func newWatcher() *watcher { return &watcher{stops: make(chan gdb.Stop, 16)} }

func (w *watcher) Job(id string)                        { w.job = id }
func (w *watcher) Stopped(_ int, stop gdb.Stop, _ bool) { w.stops <- stop }
func (*watcher) Joined(int)                             {}
func (*watcher) Left(int, []gdb.Thread)                 {}
func (*watcher) Resumed([]debug.Rank, bool)             {}
func (*watcher) Placed(debug.Placement)                 {}
func (*watcher) AwaitsInput(int)                        {}
func (*watcher) Note(string)                            {}
func (*watcher) Progress(string)                        {}

func (w *watcher) Output(stream resourcemgr.Stream, text string) {
	if stream == resourcemgr.Stdout {
		w.stdout.WriteString(text)
	}
}

func (w *watcher) awaitStop(t *testing.T, s *sessions.Debugging) gdb.Stop {
	t.Helper()
	select {
	case stop := <-w.stops:
		return stop
	case <-s.Done():
		require.FailNow(t, "the session has ended", "%v", s.Ending())
		return gdb.Stop{}
	}
}

func console(t *testing.T, s *sessions.Debugging, line string) string {
	t.Helper()
	reply, err := s.Console(line, nil, gdb.Format{})(t.Context())
	require.NoError(t, err)
	return reply.Text
}

func TestASessionStopsRestartsAndEndsWithItsJob(t *testing.T) {
	e, w := launchtest.NewDebugging(t), newWatcher()
	s, err := e.Sessions.Launch(t.Context(), "", e.Request("program = './main'\ndebug = {}"), w)
	require.NoError(t, err)
	defer s.End(context.Background(), true) //nolint:errcheck // It is for a test that has failed.
	breakpoint := debug.Breakpoint{Source: filepath.Join(e.Dir, "main.c"), Line: launchtest.ReturnLine}
	s.SetBreakpoints("main.c", []debug.Breakpoint{breakpoint}, func([]debug.Placement) {})(t.Context())
	require.NoError(t, s.Start(debug.Start{})(t.Context()))
	assert.NotEmpty(t, w.awaitStop(t, s).Hit)
	assert.Equal(t, "4", console(t, s, "answer = 4"))

	require.True(t, s.Restarts())
	require.NoError(t, s.Restart(t.Context()))
	require.NoError(t, s.Start(debug.Start{})(t.Context()))
	assert.NotEmpty(t, w.awaitStop(t, s).Hit)
	assert.Equal(t, "3", console(t, s, "answer"))
	assert.Contains(t, console(t, s, "-stacks"), "main at "+breakpoint.Source)

	s.Resume(gdb.Continue, debug.Aim{Rank: -1}, func(bool) {})
	<-s.Done()
	assert.Equal(t, new(3), s.Ending().ExitCode)
	assert.Equal(t, 2, strings.Count(w.stdout.String(), "ready\n"))
}

func TestASessionThatIsEndedHasPassedOnTheOutputSoFar(t *testing.T) {
	e, w := launchtest.NewDebugging(t), newWatcher()
	s, err := e.Sessions.Launch(t.Context(), "", e.Request("program = './main'\nargs = ['wait']\ndebug = {}"), w)
	require.NoError(t, err)
	require.NoError(t, s.Start(debug.Start{})(t.Context()))
	e.AwaitOutput(w.job)
	require.NoError(t, s.End(t.Context(), true))
	assert.Contains(t, w.stdout.String(), "ready\n")
}

func TestAnAttachedJobGoesOnUnlessItIsTerminated(t *testing.T) {
	e := launchtest.NewDebugging(t)
	job := e.Submit("program = './main'\nargs = ['wait']")
	e.AwaitOutput(job.ID)
	for _, terminate := range []bool{false, true} {
		s, err := e.Sessions.Attach(t.Context(), &debug.Attachment{Job: job.ID}, newWatcher())
		require.NoError(t, err)
		assert.False(t, s.Restarts())
		assert.Equal(t, "3", console(t, s, "answer"))
		require.NoError(t, s.End(t.Context(), terminate))
	}
	assert.Equal(t, lifecycle.Cancelled, e.Wait(job.ID).State)

	_, err := e.Sessions.Attach(t.Context(), &debug.Attachment{Job: job.ID}, newWatcher())
	assert.ErrorContains(t, err, "there is nothing to attach to")
}

func TestALaunchThatCannotHaveASessionSaysWhy(t *testing.T) {
	e := launchtest.New(t)
	_, err := e.Sessions.Launch(t.Context(), "", e.Request("program = 'a'\ndebug.mode = 'server'"), newWatcher())
	assert.Equal(t, []string{"debug.mode"}, launchtest.Keys(err))

	failing := e.Request("program = 'a'\nbuild.command = 'echo a.c:3:1: error: no; false'")
	_, err = e.Sessions.Launch(t.Context(), "", failing, newWatcher())
	assert.ErrorContains(t, err, "is failed (build)\n"+e.Dir+"/a.c:3: no")
}
