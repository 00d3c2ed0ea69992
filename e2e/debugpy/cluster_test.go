//go:build linux

package debugpy

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// The cluster's account may not be able to read the tests' environment. So this runs the system's Python, and syncs
// debugpy along with the program. On Debian 12, that also covers a Python before 3.12, which is traced in another way.
func TestPythonOnTwoSlurmNodesOverSSH(t *testing.T) {
	st.Need(t, "/usr/bin/python3")
	installed, _ := filepath.Glob(environment(t) + "/../lib/python3*/site-packages/debugpy")
	require.NotEmpty(t, installed)
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm", "launcher": "srun", "pollInterval": "500ms"})
	source := l.Write("project/workers.py", st.ReadFile(debugtest.Source("workers.py")))
	require.NoError(t, os.Mkdir(l.Path("project/site-packages"), 0o700))
	require.NoError(t, exec.Command("cp", "-R", installed[0], l.Path("project/site-packages")).Run())

	s := debugtest.Begin(l.Open(), "launch", source, M{
		"manager":   "forge",
		"sync":      M{"from": "project", "exclude": []string{"*.so", "*.c", "*.pyc", "pydevd_attach_to_process"}},
		"cwd":       "work",
		"setup":     `export PYTHONPATH="$HOME/work/site-packages"`,
		"program":   "workers.py",
		"args":      []string{"fork"},
		"resources": M{"nodes": 2, "ranksPerNode": 1},
		"debug":     M{"python": "/usr/bin/python3"},
	})
	s.RunTo("work")
	s.Stops("breakpoint", 2, 3, 4, 5)
	s.IsAt("work", 2, 5)
	assert.Contains(t, s.Threads(), dap.Thread{Id: 2, Name: "rank 1 on n2"})

	chain.Cut()
	s.Sees("the ranks can be reached again")
	assert.Equal(t, "0-1: (running)\n2-5: 7", s.Console("number"))
	s.Do("continue", M{"threadId": 3})
	s.Stops("breakpoint", 0, 1)
	s.IsAt("joined", 0, 1)
	s.Do("continue", M{"threadId": 1})
	assert.Zero(t, s.Ends())
}

func TestPythonInAContainer(t *testing.T) {
	st.Need(t, "bwrap")
	c := st.Serve(t)
	wrapper := []string{
		"bwrap", "--unshare-pid", "--bind", "/", "/", "--dev-bind", "/dev", "/dev", "--proc", "/proc",
		"--clearenv", "--setenv", "PATH", environment(t) + ":/usr/bin:/bin",
	}
	source := debugtest.Source("workers.py")
	launch := M{"program": "python", "args": []string{"-B", source, "fork"}, "wrapper": wrapper}
	s := debugtest.Begin(c.Adapter(), "launch", source, launch)
	s.RunTo("work")
	s.Stops("breakpoint", 1, 2)
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
	debugtest.UntilNoProcessIsLeft(c)
}
