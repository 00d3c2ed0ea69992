package debugpy

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestTheConsoleStartsWithAllRanksThatALauncherStarts(t *testing.T) {
	h := st.ParallelHome(t)
	h.Env = append(h.Env, "PATH="+environment(t)+":"+os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1")
	source := debugtest.Source("workers.py")
	// Unlike torchrun, this launcher is the user's own code, and so has the first stop.
	commands := fmt.Sprintf("continue\nbreak %d\ncontinue\nprint number * 2\nset var number = 5\nprint number\ncontinue\n",
		debugtest.Line(t, source, "work"))
	said := h.Pipe(commands, "debug", "python", debugtest.Source("elastic.py"), "3", source, "ranked")
	assert.Regexp(t, `\nranks 0-2: <module> at workers.py:\d+\n`, said.Stdout)
	assert.Contains(t, said.Stdout, "ranks 0-2: breakpoint 1, work at workers.py")
	assert.Contains(t, said.Stdout, "0: 0\n1: 2\n2: 4\n")
	assert.Contains(t, said.Stdout, "0-2: 5\n")
	assert.NotContains(t, said.Stdout, "0-2:\n")
	assert.Zero(t, said.Code, said.Stderr)
}

func TestStacksSayThatAPythonJobWaitsForItsSession(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "gdb")
	launch := launchOf(t, []string{"python", debugtest.Source("workers.py"), "fork"}, M{"debug": M{"tool": "debugpy"}})
	job := c.Submit(launch)
	st.Until(t, "stacks to say that the job waits", func() bool {
		return strings.Contains(c.Run("stacks", job.ID).Stderr, "has not started, and waits for a debug session")
	})
	c.Do("job/cancel", M{"id": job.ID})
}
