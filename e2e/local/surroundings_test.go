//go:build linux

package local

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// These tests change what Slipway is started with, and what it finds around it.

func TestExportedFunctionsReachTheProgram(t *testing.T) {
	h := st.ParallelHome(t)
	st.Need(t, "/bin/bash")
	h.Env = []string{"BASH_FUNC_tools%%=() { echo loaded $2; }", "odd.name=kept"}
	c := h.Serve()
	for _, more := range []M{{}, {"array": "1"}, {"setup": "true"}} {
		more["program"], more["args"] = "bash", []string{"-c", "tools load gcc; printenv odd.name"}
		require.Equal(t, "loaded gcc\nkept\n", c.RunJob(more).Stdout)
	}
}

func TestTheJobsVariablesDoNotSteerItsScript(t *testing.T) {
	c := st.Serve(t)
	ran := c.RunJob(M{
		"program": "/usr/bin/printenv",
		"args":    []string{"IFS"},
		"env":     M{"IFS": ":", "PATH": "/absent", "CDPATH": "/"},
	})
	require.Equal(t, "completed 0", ran.Job.End())
	require.Equal(t, ":\n", ran.Stdout)
	c.Fail("invalid", "job/run", M{"launch": st.Shell("true", M{"env": M{"PWD": "/"}})})
}

func TestTheManagersSetupRunsOnceInALocalJob(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "m", "definition": "local", "setup": "export TIMES=${TIMES}x"})
	require.Equal(t, "x\n", c.RunJob(st.Shell("echo $TIMES", M{"manager": "m"})).Stdout)
}

func TestAJobInheritsNoDescriptor(t *testing.T) {
	h := st.ParallelHome(t)
	read, write, err := os.Pipe()
	require.NoError(t, err)
	cmd := h.Command("submit", "sleep", "600")
	cmd.ExtraFiles = []*os.File{write, write, write}
	require.NoError(t, cmd.Run())
	require.NoError(t, write.Close())
	_, err = io.ReadAll(read)
	require.NoError(t, err)
	require.Contains(t, h.Run("jobs").Stdout, "running")
}

func TestNohupHoldsForSlipwayAndNotForItsJobs(t *testing.T) {
	h := st.ParallelHome(t)
	h.Prefix = []string{"/bin/sh", "-c", `trap '' HUP; exec "$@"`, "sh"}
	c := h.Serve()
	c.Do("initialize", nil)
	require.NoError(t, c.Process.Process.Signal(syscall.SIGHUP))
	require.Equal(t, "failed HUP", c.RunJob(st.Shell("kill -HUP $$")).Job.End())
}

func TestNoJobStartsThatCouldNotBeEnded(t *testing.T) {
	h := st.ParallelHome(t)
	require.NoError(t, os.Symlink("/bin/sh", h.Path("sh")))
	h.Env = []string{"PATH=" + h.Dir}
	require.Contains(t, h.Serve().Fail("unreachable", "job/run", M{"launch": st.Shell(": >ran")}).Message, " ps, ")
	require.NoFileExists(t, h.Path("ran"))
}

func TestMissingFilesAreNamed(t *testing.T) {
	c := st.Serve(t)
	require.NoError(t, os.WriteFile(c.Path("plain"), nil, 0o600))
	for want, launch := range map[string]M{
		"the program absent is not found":            {"program": "absent"},
		"./plain is not a program that you may run":  {"program": "plain"},
		"/tmp is a folder":                           {"program": "/tmp"},
		"cannot read the input file absent":          st.Shell("true", M{"stdin": "absent"}),
		"cannot write the output file /proc/version": st.Shell("true", M{"stdout": "/proc/version/out"}),
	} {
		require.Contains(t, c.RunJob(launch).Stderr, "slipway: "+want)
	}
	c.Fail("invalid", "job/run", M{"launch": st.Shell("true", M{"stdout": "/dev/stdout"})})
}

func TestARepeatFromAnotherFolderSaysSo(t *testing.T) {
	c := st.Serve(t)
	request := M{"id": "a", "launch": st.Shell("pwd")}
	require.Empty(t, st.Call[st.Ran](c, "job/run", request).Job.Warnings)
	request["directory"] = "/"
	again := st.Call[st.Ran](c, "job/run", request)
	require.Equal(t, c.Dir+"\n", again.Stdout)
	require.Contains(t, again.Job.Warnings[0], "already submitted, from "+c.Dir)
}

func TestAJobSurvivesAnEditOfItsManagersDirectory(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "m", "definition": "local"})
	id := c.Submit(st.Shell(st.UntilGo, M{"manager": "m"})).ID
	c.Sees(id, "ready")
	c.Close()
	c.Write(filepath.Join(c.Config, "managers/m.toml"), "definition = 'local'\ndirectory = '"+c.Path("moved")+"'\n")
	c = c.Serve()
	job := c.Do("job/get", M{"id": id, "refresh": true})
	require.Equal(t, "running", job.State)
	require.False(t, job.Stale)
	c.Do("job/cancel", M{"id": id})
	require.Equal(t, "cancelled TERM", c.Wait(id).End())
}

func TestAReadOnlyStateFolderStillTellsTheTruth(t *testing.T) {
	h := st.ParallelHome(t)
	ownDisk(h)
	require.Zero(t, h.Run("managers", "add", "m", "local", "--directory", h.Path("jobs")).Code)
	id := strings.TrimSpace(h.Run("submit", "-m", "m", "sh", "-c", st.UntilGo+"exit 3").Stdout)
	require.NoError(t, exec.Command("mount", "-o", "remount,ro", h.State).Run())
	h.Write("go", "")
	require.Equal(t, 3, h.Run("wait", id).Code)
}

func TestAJobThatAFullDiskKeepsFromStartingSaysSo(t *testing.T) {
	h := st.ParallelHome(t)
	ownDisk(h)
	c := h.Serve()
	id := c.Submit(st.Shell("true", M{"hold": true})).ID
	require.ErrorIs(t, os.WriteFile(filepath.Join(h.State, "filler"), make([]byte, 2<<20), 0o600), syscall.ENOSPC)
	c.Do("job/release", M{"id": id})
	require.Equal(t, "failed diskFull", c.Wait(id).End())
}
