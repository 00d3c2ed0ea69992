//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func forgetKeepsWhatPruneKeeps(t *testing.T, c *st.Client, manager string) {
	on := func(code string, more ...M) M { return st.Shell(code, append([]M{{"manager": manager}}, more...)...) }
	forget := func(job st.Job, reason string) {
		t.Helper()
		warnings := c.Do("job/forget", M{"id": job.ID}).Warnings
		c.Fail("notFound", "job/get", M{"id": job.ID})
		if reason == "" {
			assert.Empty(t, warnings)
			assert.NoDirExists(t, job.Directory)
			return
		}
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], job.Directory)
		assert.Contains(t, warnings[0], reason)
		assert.FileExists(t, job.Directory+"/journal")
	}

	workplace := endedJob(c, "workplace", on("true"))
	worker := endedJob(c, "worker", on("echo result >result", M{"cwd": workplace.Directory}))
	forget(workplace, "job worker was told to run in its folder")
	forget(worker, "")
	assert.Equal(t, "result\n", read(workplace.Directory+"/result"))

	// These files have names of Slipway's own, so the order in which the jobs go must not matter.
	first, second := endedJob(c, "first", on("true")), endedJob(c, "second", on("true"))
	guest := endedJob(c, "guest", on("echo out; echo err >&2", M{"stdout": first.Directory + "/build", "stderr": second.Directory + "/stderr.1"}))
	forget(first, "job guest was told to write in its folder")
	forget(guest, "")
	forget(second, "another job has written in its folder")
	backdate(t, filepath.Dir(first.Directory))
	assert.Empty(t, prune(c, M{"manager": manager, "olderThan": "0s", "unrecorded": true}).removed)
	assert.Equal(t, "out\n", read(first.Directory+"/build"))
	assert.Equal(t, "err\n", read(second.Directory+"/stderr.1"))

	// Slipway's own subfolders may hold any name, so only the other job's record tells whose these files are.
	profiled, tooled := endedJob(c, "profiled", on("true")), endedJob(c, "tooled", on("true"))
	folders := []string{"-p", profiled.Directory + "/profile/a/b", tooled.Directory + "/tool/c"}
	forget(endedJob(c, "mkdir", M{"manager": manager, "program": "mkdir", "args": folders}), "")
	deep := endedJob(c, "deep", on("echo result >result; echo out", M{
		"cwd":    profiled.Directory + "/profile/a/b",
		"stdout": "../../../../" + filepath.Base(tooled.Directory) + "/tool/c/log",
	}))
	forget(profiled, "job deep was told to")
	forget(deep, "")
	forget(tooled, "another job has written in its folder")
	assert.Equal(t, "result\n", read(profiled.Directory+"/profile/a/b/result"))
	assert.Equal(t, "out\n", read(tooled.Directory+"/tool/c/log"))

	annotated, moved := endedJob(c, "annotated", on("true")), endedJob(c, "moved", on("true"))
	c.Write(annotated.Directory+"/.notes", "mine")
	forget(annotated, `its folder holds ".notes"`)
	elsewhere := filepath.Join(moved.Directory, "../../elsewhere")
	require.NoError(t, os.Rename(moved.Directory, elsewhere))
	require.NoError(t, os.Symlink(elsewhere, moved.Directory))
	forget(moved, "as by a link")

	input := endedJob(c, "input", on("echo 1"))
	reader := c.Submit(on("cat", M{"hold": true, "stdin": input.Stdout}))
	forget(input, "the live job "+reader.ID+" names its folder")
	c.Do("job/release", M{"id": reader.ID})
	c.Sees(reader.ID, "1\n")

	forget(endedJob(c, "plain", on("true", M{"array": "1-2", "labelOutput": true, "build": M{"command": "true"}})), "")
}

func TestForgetKeepsWhatPruneKeeps(t *testing.T) {
	forgetKeepsWhatPruneKeeps(t, serve(t), "local")
}

func TestForgetKeepsWhatPruneKeepsOverSSH(t *testing.T) {
	l := overSSH(t, sshtest.Options{Shell: "tcsh"}, M{"directory": "~/it's [my] work"})
	forgetKeepsWhatPruneKeeps(t, l.Client, "forge")
}

func TestForgetSaysWhatItKeptEvenWithForce(t *testing.T) {
	c := serve(t)
	parent := endedJob(c, "parent", st.Shell("true"))
	child := c.Submit(st.Shell("true", M{"hold": true, "after": []M{{"id": "parent"}}}))
	said := "slipway: job parent is forgotten, but " + parent.Directory + " is kept: the live job " + child.ID + " depends on it\n"
	assert.Equal(t, st.Outcome{Stderr: said}, c.Run("forget", "--force", "parent"))
	assert.DirExists(t, parent.Directory)
}

func TestPruneKnowsTheFilesOfTools(t *testing.T) {
	c := serve(t)
	c.Do("manager/add", M{"name": "site", "definition": "local", "setup": standInTAU(c.Home)})
	c.Do("definition/choices", M{"name": "tau", "manager": "site"})
	present, _ := filepath.Glob(c.State + "/files/*/tau.sh")
	require.Len(t, present, 1)
	const older = "0123456789ab"
	c.Write(filepath.Join(c.State, "files", older, "tau.sh"), "an older version")
	backdate(t, c.State+"/files")

	assert.Equal(t, pruneOutcome{removed: []string{older}, kept: map[string]string{}}, prune(c, nil))
	assert.FileExists(t, present[0])
}
