//go:build linux

package ssh

import (
	"bufio"
	"fmt"
	"io"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// stop suspends a service, as Ctrl-Z would, until the test ends or resume is called.
func stop(c *st.Client) (resume func()) {
	process := c.Process.Process
	require.NoError(c.T, process.Signal(syscall.SIGSTOP))
	st.Until(c.T, "the process to stop", func() bool { return st.ProcessState(fmt.Sprint(process.Pid)) == "T" })
	resume = func() { _ = process.Signal(syscall.SIGCONT) }
	c.T.Cleanup(resume)
	return resume
}

const untilReleased = "echo waiting; until [ -e released ]; do sleep 0.1; done"

func TestAStoppedProcessDoesNotKeepAJobsEndFromAnother(t *testing.T) {
	// No status query comes to the rescue.
	l := remotetest.OverSSH(t, sshtest.Options{}, M{"pollInterval": "1h"})
	job := l.Submit(remotetest.Shell(untilReleased))
	l.Changed(job.ID, func(j st.Job) bool { return j.State == "running" })
	other := l.Serve()
	other.Do("manager/start", M{"name": "forge"})
	other.Do("job/get", M{"id": job.ID})
	resume := stop(l.Client)

	l.Put("released", "")
	assert.Equal(t, "completed 0", other.Wait(job.ID).End())
	resume()
	assert.Equal(t, "completed 0", l.Wait(job.ID).End())
}

func TestASyncSaysWhichStoppedProcessItWaitsFor(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Write("project/input", "")
	first := l.Send("job/submit", M{"id": "first", "launch": remotetest.Shell("true", M{
		"cwd":   "project",
		"sync":  M{"from": l.Path("project")},
		"build": M{"command": "touch building; " + untilReleased},
	})})
	st.Until(t, "the build", func() bool { return l.Exists("project/building") })
	resume := stop(l.Client)

	second := l.Command("run", "-m", "forge", "--sync", "project", "--cwd", "project", "true")
	stderr, err := second.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, second.Start())
	notices := bufio.NewReader(stderr)
	line, _ := notices.ReadString('\n')
	assert.Equal(t, fmt.Sprintf("slipway: waiting for the sync or build of job first, whose process %d is stopped; "+
		"resume that with fg or kill -CONT %[1]d\n", l.Process.Process.Pid), line)

	l.Put("project/released", "")
	resume()
	st.Result[st.Job](l.Client, first)
	rest, _ := io.ReadAll(notices)
	assert.NoError(t, second.Wait(), "%s", rest)
}
