package prunetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// SparesWhatIsInUse checks that job/prune keeps all that jobs or the user need. The manager's directory, work, is
// also the user's own, with folders named jobs and files. own gives the files there to the manager's account.
func SparesWhatIsInUse(t *testing.T, c *st.Client, manager, work string, own func()) {
	on := func(code string, more ...st.M) st.M {
		return st.Shell(code, append([]st.M{{"manager": manager, "cwd": work}}, more...)...)
	}
	users := []string{
		"result",
		"archive/stdout",
		"jobs/notes.txt",
		"jobs/my.experiment/stdout",
		"files/0123456789ab/mesh",
		"files/data/x.sh",
		"relays/readme",
	}
	for _, name := range users {
		c.Write(filepath.Join(work, name), "mine")
	}
	own()
	named := EndedJob(c, "named", on("echo kept", st.M{"stdout": "out.txt"}))
	linking := EndedJob(c, "linking", on("true"))
	parent := EndedJob(c, "parent", on("true"))
	input := EndedJob(c, "input", on("echo 1"))
	require.NoError(t, os.Symlink(filepath.Join(work, "archive"), linking.Directory+"/profile"))
	annotated := EndedJob(c, "annotated", on("true"))
	moved := EndedJob(c, "moved", on("true"))
	host := EndedJob(c, "host", on("true"))
	c.Write(annotated.Directory+"/plot.png", "mine")
	require.NoError(t, os.Rename(moved.Directory, filepath.Join(work, "moved")))
	require.NoError(t, os.Symlink(filepath.Join(work, "moved"), moved.Directory))
	EndedJob(c, "guest", on("echo mine", st.M{"stdout": host.Directory + "/build"}))
	damaged := EndedJob(c, "damaged", on("true"))
	c.Write(st.RecordPath(c.Home, "damaged"), "{")
	c.Do("job/submit", st.M{
		"id":     "held",
		"launch": on("cat", st.M{"hold": true, "after": []st.M{{"id": "parent"}}, "stdin": input.Stdout}),
	})
	c.Do("job/submit", st.M{"id": "running", "launch": on(st.UntilGo)})
	c.Do("job/wait", st.M{"id": "running", "until": "running"})
	Backdate(t, work)

	params := st.M{"manager": manager, "olderThan": "0s", "unrecorded": true, "dryRun": true}
	preview := Prune(c, params)
	params["dryRun"] = false
	outcome := Prune(c, params)
	assert.Equal(t, preview, outcome)
	assert.Empty(t, outcome.Warnings)
	assert.Equal(t, []string{"named", "linking"}, outcome.Removed)
	assert.Contains(t, outcome.Kept["damaged"], "is damaged")
	delete(outcome.Kept, "damaged")
	const foreign = "it is not Slipway's"
	assert.Equal(t, map[string]string{
		"held":          "it is held",
		"running":       "it is running",
		"parent":        "the live job held depends on it",
		"input":         "the live job held names its folder",
		"annotated":     `its folder holds "plot.png", which Slipway did not put there`,
		"moved":         "its folder has been replaced, as by a link",
		"host":          "job guest was told to write in its folder",
		"guest":         "its files are in the folder of job host",
		"notes.txt":     foreign,
		"my.experiment": foreign,
		"0123456789ab":  foreign,
		"data":          foreign,
		"readme":        foreign,
	}, outcome.Kept)
	assert.Empty(t, Prune(c, params).Removed, "what was kept stays")
	for _, name := range users {
		assert.Equal(t, "mine", st.ReadFile(filepath.Join(work, name)), name)
	}
	assert.Equal(t, "kept\n", st.ReadFile(filepath.Join(work, "out.txt")))
	assert.NoDirExists(t, named.Directory)
	assert.NoDirExists(t, linking.Directory)
	for _, job := range []st.Job{parent, input, annotated, moved, host, damaged} {
		assert.FileExists(t, job.Directory+"/journal")
	}
	c.Do("job/release", st.M{"id": "held"})
	c.Sees("held", "1\n")
	c.Write(filepath.Join(work, "go"), "")
	assert.Equal(t, "completed 0", c.Wait("running").End())
}

// ForgetKeepsWhatPruneKeeps checks that job/forget leaves a job's folder if others have a use for it, and says why.
func ForgetKeepsWhatPruneKeeps(t *testing.T, c *st.Client, manager string) {
	on := func(code string, more ...st.M) st.M {
		return st.Shell(code, append([]st.M{{"manager": manager}}, more...)...)
	}
	forget := func(job st.Job, reason string) {
		t.Helper()
		warnings := c.Do("job/forget", st.M{"id": job.ID}).Warnings
		c.Fail("notFound", "job/get", st.M{"id": job.ID})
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

	workplace := EndedJob(c, "workplace", on("true"))
	worker := EndedJob(c, "worker", on("echo result >result", st.M{"cwd": workplace.Directory}))
	forget(workplace, "job worker was told to run in its folder")
	forget(worker, "")
	assert.Equal(t, "result\n", st.ReadFile(workplace.Directory+"/result"))

	// These files have names of Slipway's own, so the order in which the jobs go must not matter.
	first, second := EndedJob(c, "first", on("true")), EndedJob(c, "second", on("true"))
	guest := EndedJob(c, "guest", on("echo out; echo err >&2", st.M{
		"stdout": first.Directory + "/build",
		"stderr": second.Directory + "/stderr.1",
	}))
	forget(first, "job guest was told to write in its folder")
	forget(guest, "")
	forget(second, "another job has written in its folder")
	Backdate(t, filepath.Dir(first.Directory))
	assert.Empty(t, Prune(c, st.M{"manager": manager, "olderThan": "0s", "unrecorded": true}).Removed)
	assert.Equal(t, "out\n", st.ReadFile(first.Directory+"/build"))
	assert.Equal(t, "err\n", st.ReadFile(second.Directory+"/stderr.1"))

	// Slipway's own subfolders may hold any name, so only the other job's record tells whose these files are.
	profiled, tooled := EndedJob(c, "profiled", on("true")), EndedJob(c, "tooled", on("true"))
	folders := []string{"-p", profiled.Directory + "/profile/a/b", tooled.Directory + "/tool/c"}
	forget(EndedJob(c, "mkdir", st.M{"manager": manager, "program": "mkdir", "args": folders}), "")
	deep := EndedJob(c, "deep", on("echo result >result; echo out", st.M{
		"cwd":    profiled.Directory + "/profile/a/b",
		"stdout": "../../../../" + filepath.Base(tooled.Directory) + "/tool/c/log",
	}))
	forget(profiled, "job deep was told to")
	forget(deep, "")
	forget(tooled, "another job has written in its folder")
	assert.Equal(t, "result\n", st.ReadFile(profiled.Directory+"/profile/a/b/result"))
	assert.Equal(t, "out\n", st.ReadFile(tooled.Directory+"/tool/c/log"))

	annotated, moved := EndedJob(c, "annotated", on("true")), EndedJob(c, "moved", on("true"))
	c.Write(annotated.Directory+"/.notes", "mine")
	forget(annotated, `its folder holds ".notes"`)
	elsewhere := filepath.Join(moved.Directory, "../../elsewhere")
	require.NoError(t, os.Rename(moved.Directory, elsewhere))
	require.NoError(t, os.Symlink(elsewhere, moved.Directory))
	forget(moved, "as by a link")

	input := EndedJob(c, "input", on("echo 1"))
	reader := c.Submit(on("cat", st.M{"hold": true, "stdin": input.Stdout}))
	forget(input, "the live job "+reader.ID+" names its folder")
	c.Do("job/release", st.M{"id": reader.ID})
	c.Sees(reader.ID, "1\n")

	forget(EndedJob(c, "plain", on("true", st.M{"array": "1-2", "labelOutput": true, "build": st.M{"command": "true"}})), "")
}
