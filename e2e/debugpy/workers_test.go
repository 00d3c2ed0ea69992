package debugpy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// beginWorkers begins a session on workers.py, which is not executable.
func beginWorkers(c *st.Client, method string, more ...M) *debugtest.Session {
	c.T.Helper()
	source := debugtest.Source("workers.py")
	return debugtest.Begin(c.Adapter(), "launch", source, launchOf(c.T, []string{source, method}, more...))
}

func TestTheWorkersOfMultiprocessingJoin(t *testing.T) {
	for _, method := range []string{"fork", "spawn", "forkserver"} {
		t.Run(method, func(t *testing.T) {
			c := st.Serve(t)
			s := beginWorkers(c, method)
			s.RunTo("work")
			s.Stops("breakpoint", 1, 2)
			assert.Equal(t, "0: (running)\n1-2: 7", s.Console("number"))
			s.Console("[2] number = 99")
			s.Do("continue", M{"threadId": 2})
			s.Stops("exception", 2)
			s.IsAt("raise", 2)
			s.Do("continue", M{"threadId": 3})
			s.Stops("breakpoint", 0)
			s.Do("continue", M{"threadId": 1})
			assert.Equal(t, 0, s.Ends())
			assert.Contains(t, s.Output("stdout"), "joined [0, 1]")
			debugtest.UntilNoProcessIsLeft(c)
		})
	}
}

func TestWorkersCanBeLeftOut(t *testing.T) {
	s := beginWorkers(st.Serve(t), "spawn", M{"debug": M{"workers": false}})
	s.RunTo("work")
	s.Stops("breakpoint", 0)
	s.Sees("square 49\n")
	assert.Equal(t, "[0, 0]", s.Console("[worker.exitcode for worker in workers]"))
}

func TestWorkersWithRanksTakeThePlaceOfTheirLauncher(t *testing.T) {
	c := st.Serve(t)
	source := debugtest.Source("workers.py")
	launch := launchOf(t, []string{"python", debugtest.Source("elastic.py"), "3", source, "ranked"})
	s := debugtest.Begin(c.Adapter(), "launch", source, launch)
	atWork := func() {
		s.Stops("breakpoint", 0, 1, 2)
		assert.Equal(t, "0: 0\n1: 1\n2: 2", s.Console("number"))
		assert.Len(t, s.Threads(), 3)
	}
	s.RunTo("work")
	atWork()
	s.Do("restart", nil)
	atWork()
	s.Kill()
	s = debugtest.Begin(c.Open(), "attach", source, M{"job": s.Job})
	s.Do("configurationDone", nil)
	atWork()
	s.Do("disconnect", M{"terminateDebuggee": false})
	assert.Equal(t, "completed 0", c.Wait(s.Job).End())
	debugtest.UntilNoProcessIsLeft(c)
}

func TestWorkersGetTheExceptionFiltersThatWereChosen(t *testing.T) {
	s := beginWorkers(st.Serve(t), "fork")
	s.Do("setExceptionBreakpoints", M{"filters": []string{"mpi"}})
	s.RunTo("work")
	s.Stops("breakpoint", 1, 2)
	s.Console("[1-2] number = 99")
	s.Do("continue", M{"threadId": 2})
	s.Stops("breakpoint", 0)
	assert.Equal(t, "0: [1, 1]", s.Console("[worker.exitcode for worker in workers]"))
}

func TestNoPortIsOpenAndOtherUsersAreTurnedAway(t *testing.T) {
	s := beginWorkers(st.Serve(t), "spawn")
	s.RunTo("work")
	s.Stops("breakpoint", 1, 2)
	s.Do("pause", M{"threadId": 1})
	s.Stops("pause", 0)
	for _, rank := range []string{"0", "1", "2"} {
		process := "/proc/" + strings.TrimPrefix(s.Console("["+rank+"] os.getpid()"), rank+": ")
		descriptors, _ := filepath.Glob(process + "/fd/*")
		var sockets []string
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
				sockets = append(sockets, strings.TrimSuffix(inode, "]"))
			}
		}
		require.Len(t, sockets, 1, "rank %s", rank)
		assert.Regexp(t, `(?m) `+sockets[0]+`$`, st.ReadFile(process+"/net/unix"), "a Unix socket with no name of its own")
	}

	if os.Geteuid() != 0 {
		st.Missing(t, "another user's connection needs root")
	}
	name := strings.Trim(strings.TrimPrefix(s.Console("[0] os.environ['SLIPWAY_ADAPTER']"), "0: "), "'")
	greetAs := func(user string) string {
		greeter := exec.Command(filepath.Join(environment(t), "python"), debugtest.Source("greet.py"), name, user)
		output, err := greeter.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	assert.Equal(t, "closed\n", greetAs("65534"))
	assert.Equal(t, "answered\n", greetAs("0"))
}
