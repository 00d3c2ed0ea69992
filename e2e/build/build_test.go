//go:build linux

package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestSyncBuildRunAndFetch(t *testing.T) {
	st.Need(t, "make", "cc")
	l := remotetest.OverSSH(t, sshtest.Options{Gateways: 1, Shell: "tcsh"})
	for name, text := range map[string]string{
		"Makefile":      "all:\n\t$(MAKE) -C src hello\n",
		"src/hello.c":   st.GreeterSource,
		".gitignore":    "*.log\n",
		"big.log":       "",
		"notes/private": "",
		"run.sh":        "#!/bin/sh\nmkdir -p out; link/hello >out/a.txt; cat out/a.txt\n",
	} {
		l.Write("project/"+name, text)
	}
	require.NoError(t, os.Symlink("src", l.Path("project/link")))
	// Compilers name the folder behind a link.
	l.Put("scratch/theirs", "kept")
	require.NoError(t, os.Symlink("scratch", filepath.Join(l.Chain.Home, "work")))
	request := M{"directory": l.Path("project"), "launch": M{
		"manager": "forge",
		"cwd":     "work",
		"script":  "run.sh",
		"sync":    M{"exclude": []string{"notes"}},
		"build":   M{"flags": []string{`-DGREETING="it's me"`}},
	}}
	ran := st.Call[st.Ran](l.Client, "job/run", request)
	assert.Equal(t, "completed 0", ran.Job.End(), ran.Build)
	assert.Equal(t, "it's me\n", ran.Stdout, ran.Build)
	assert.Contains(t, ran.Build, "hello.c")
	assert.False(t, l.Exists("work/big.log"))
	assert.False(t, l.Exists("work/notes"))
	assert.Equal(t, "kept", l.Get("work/theirs"))
	var reasons []string
	for _, job := range st.Notifications[st.Job](l.Client, "job/changed") {
		if job.State == "submitting" && job.Reason != "" {
			reasons = append(reasons, job.Reason)
		}
	}
	assert.Equal(t, []string{"sync", "build"}, reasons)

	fetched := st.Call[struct{ Files []string }](l.Client, "job/fetch", M{
		"id":    ran.Job.ID,
		"paths": []string{"out/*.txt", "~/scratch/theirs"},
		"to":    "results",
	})
	assert.ElementsMatch(t, []string{l.Path("results/out/a.txt"), l.Path("results/theirs")}, fetched.Files)
	assert.Equal(t, "it's me\n", l.Read("results/out/a.txt"))
	l.Fail("notFound", "job/fetch", M{"id": ran.Job.ID, "paths": []string{"absent"}, "to": "results"})
	assert.Equal(t, l.Path("again/out/a.txt")+"\n", l.Run("fetch", ran.Job.ID, "out", "--to", "again").Stdout)

	l.Write("project/src/hello.c", strings.Replace(st.GreeterSource, "GREETING", "missing", 1))
	failed := l.Do("job/submit", request)
	assert.Equal(t, "failed 2 build", failed.End())
	assert.Empty(t, failed.NativeID)
	require.NotEmpty(t, failed.Messages)
	assert.Equal(t, l.Path("project/src/hello.c"), failed.Messages[0].File)
	assert.Equal(t, 3, failed.Messages[0].Line)
	assert.Equal(t, "error", failed.Messages[0].Severity)
	assert.Contains(t, failed.Messages[0].Message, "missing")
	assert.NoFileExists(t, filepath.Join(failed.Directory, "job.sh"))
}

func TestABuildHasTheLaunchsSurroundingsAndMayBeAll(t *testing.T) {
	c := st.Serve(t)
	ran := c.RunJob(M{
		"setup": "export A=setup B=setup",
		"env":   M{"B": "$env"},
		"array": "1-3",
		"build": M{"command": []string{`echo "$A $B $PWD"`, "echo more >/dev/stderr"}, "only": true},
	})
	assert.Equal(t, "completed 0", ran.Job.End())
	assert.Equal(t, "setup $env "+c.Dir+"\nmore\n", ran.Build)
	assert.Empty(t, ran.Job.NativeID)

	ran = c.RunJob(st.Shell("touch ran", M{"array": "1-2", "build": M{"command": "sh -c 'exit 9'\necho went on"}}))
	assert.Equal(t, "failed 9 build", ran.Job.End())
	assert.Empty(t, ran.Build)
	assert.NoFileExists(t, c.Path("ran"))
	assert.Equal(t, "failed dependency", c.RunJob(st.Shell("true", M{"after": []M{{"id": ran.Job.ID}}})).Job.End())
	assert.Contains(t, c.RunJob(st.Shell("true", M{"cwd": "absent", "build": M{}})).Build, "cannot enter the folder")
}

func TestABuildStreamsAndEndsWithItsJobOrSlipway(t *testing.T) {
	c := st.Serve(t)
	start := func(id string) (request, pid int) {
		request = c.Send("job/submit", M{
			"id":     id,
			"launch": st.Shell("touch ran", M{"build": M{"command": "[ -e go ] || sh -c 'echo $$; exec sleep 600'"}}),
		})
		text := st.Call[st.Page](c, "job/output", M{"id": id, "stream": "build", "follow": true}).Text
		if text == "" {
			page, _ := st.Notified(c, "job/outputted", func(page st.Page) bool { return page.ID == id })
			text = page.Text
		}
		_, err := fmt.Sscan(text, &pid)
		require.NoError(t, err)
		return request, pid
	}
	gone := func(pid int) {
		st.Until(t, "the build's end", func() bool {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			return len(line) == 0
		})
	}
	request, pid := start("cancelled")
	assert.Zero(t, c.Run("cancel", "cancelled").Code)
	assert.Equal(t, "cancelled", st.Result[st.Job](c, request).End())
	gone(pid)

	_, pid = start("killed")
	c.Kill()
	gone(pid)
	assert.NoFileExists(t, c.Path("ran"))
	c = c.Serve()
	assert.Equal(t, "submitting interrupted", c.Wait("killed").End())
	c.Write("go", "")
	c.Do("job/run", M{"id": "killed", "launch": c.Do("job/get", M{"id": "killed"}).Launch})
	assert.FileExists(t, c.Path("ran"))
}

func TestASyncThatFailsEndsItsJob(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Put("file", "")
	failure := l.Fail("conflict", "job/submit", M{
		"id":     "j",
		"launch": remotetest.Shell("true", M{"cwd": "file/below", "sync": M{}}),
	})
	assert.NotContains(t, failure.Message, "interrupted")
	job := l.Wait("j")
	assert.Equal(t, "failed sync", job.End())
	require.Len(t, job.Messages, 1)
	assert.Contains(t, job.Messages[0].Message, "Not a directory")
}

func TestBuildsOfSeveralProcessesTakeTurnsInAFolder(t *testing.T) {
	c := st.Serve(t)
	launch := M{"launch": M{"build": M{"command": "mkdir busy; sleep 0.5; rmdir busy", "only": true}}}
	other := c.Serve()
	first, second, third := c.Send("job/submit", launch), c.Send("job/submit", launch), other.Send("job/submit", launch)
	for _, job := range []st.Job{
		st.Result[st.Job](c, first), st.Result[st.Job](c, second), st.Result[st.Job](other, third),
	} {
		assert.Equal(t, "completed 0", job.End())
	}
}

func TestMistakesInASyncOrBuildAreFoundBeforeALogin(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "forge", "definition": "local", "host": "forge", "sshConfig": "absent"})
	var keys []string
	launch := M{"manager": "forge", "sync": M{"from": "absent"}, "build": M{"flags": "-O2 -D$(x)"}}
	for _, problem := range c.Fail("invalid", "job/submit", M{"launch": launch}).Data.Problems {
		keys = append(keys, problem.Key)
	}
	assert.ElementsMatch(t, []string{"launch.program", "launch.build.flags", "launch.sync.from", "launch.cwd"}, keys)
}

func TestTheCommandLineSyncsAndBuilds(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	l.Write("text", "echo built and ran")
	outcome := l.Run("run", "-m", "forge", "--sync", ".", "-C", "copy",
		"--build", "echo building; cp text program", "sh", "program")
	assert.Zero(t, outcome.Code)
	assert.Equal(t, "built and ran\n", outcome.Stdout)
	// On a slow machine, Slipway also says what it is waiting for.
	assert.Regexp(t, `^(slipway: .*\n)*building\n(slipway: .*\n)*$`, outcome.Stderr)
	outcome = l.Run("run", "-m", "forge", "--build", "echo broken; exit 2", "--build-only")
	assert.Equal(t, 2, outcome.Code)
	assert.Regexp(t, `(?m)^broken$`, outcome.Stderr)
	assert.Regexp(t, `\nslipway: job \w+ is failed \(build, exit code 2\)\n$`, outcome.Stderr)
	outcome = l.Run("submit", "-m", "forge", "--id", "b", "--build", "echo broken; false", "true")
	assert.Equal(t, 1, outcome.Code)
	assert.Equal(t, "b\n", outcome.Stdout)
	assert.Equal(t, "broken\n", l.Run("logs", "--stream", "build", "b").Stdout)
}

func TestFlagsAreAddedToWhatSetupExports(t *testing.T) {
	t.Parallel()
	ran := st.NewHome(t).Serve().RunJob(M{
		"setup": "export CFLAGS=-Dsetup; unset FFLAGS", "env": M{"CXXFLAGS": "-Denv"},
		"build": M{"only": true, "flags": "-O3", "command": `echo "$CFLAGS,$CXXFLAGS,$FFLAGS"`},
	})
	assert.Equal(t, "-Dsetup -O3,-Denv -O3,-O3\n", ran.Build)
}
