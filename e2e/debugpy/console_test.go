package debugpy

import (
	"fmt"
	"os"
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
	commands := fmt.Sprintf("continue\nbreak %d\ncontinue\nprint number * 2\ncontinue\n", debugtest.Line(t, source, "work"))
	said := h.Pipe(commands, "debug", "python", debugtest.Source("elastic.py"), "3", source, "ranked")
	assert.Regexp(t, `\nranks 0-2: <module> at workers.py:\d+\n`, said.Stdout)
	assert.Contains(t, said.Stdout, "ranks 0-2: breakpoint 1, work at workers.py")
	assert.Contains(t, said.Stdout, "0: 0\n1: 2\n2: 4\n")
	assert.Zero(t, said.Code, said.Stderr)
}
