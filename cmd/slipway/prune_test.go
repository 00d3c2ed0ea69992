//go:build linux

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

type pruneOutcome struct {
	// removed and kept are by a job's id, or else by the last element of the path.
	removed  []string
	kept     map[string]string
	younger  int
	warnings []string
}

func prune(c *st.Client, params M) pruneOutcome {
	c.T.Helper()
	type item struct{ ID, Path, Reason string }
	result := st.Call[struct {
		Removed, Kept []item
		Younger       int
		Warnings      []string
	}](c, "job/prune", params)
	name := func(i item) string {
		if i.ID != "" {
			return i.ID
		}
		return filepath.Base(i.Path)
	}
	outcome := pruneOutcome{kept: map[string]string{}, younger: result.Younger, warnings: result.Warnings}
	for _, i := range result.Removed {
		outcome.removed = append(outcome.removed, name(i))
	}
	for _, i := range result.Kept {
		outcome.kept[name(i)] = i.Reason
	}
	return outcome
}

// backdate makes all in a folder look unused for a year.
func backdate(t *testing.T, folder string) {
	then := time.Now().AddDate(-1, 0, 0)
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		// Live jobs go on meanwhile.
		if err == nil && entry.Type() != fs.ModeSymlink {
			_ = os.Chtimes(path, then, then)
		}
		return nil
	}))
}

func endedJob(c *st.Client, id string, launch M) st.Job {
	c.T.Helper()
	job := st.Call[st.Ran](c, "job/run", M{"id": id, "launch": launch}).Job
	st.Until(c.T, "the job's last file", func() bool { return read(job.Directory+"/local.ended") != "" })
	return job
}

func TestPruneGoesByAgeAndManager(t *testing.T) {
	c := serve(t)
	c.Do("manager/add", M{"name": "other", "definition": "local", "directory": c.Path("other")})
	old, young := endedJob(c, "old", st.Shell("exit 3")), endedJob(c, "young", st.Shell("true"))
	others := endedJob(c, "others", st.Shell("true", M{"manager": "other", "array": "1-2", "build": M{"command": "true"}}))
	for _, job := range []st.Job{old, others} {
		editRecord(c.Home, job.ID, `"ended":"`+job.Ended.Format("2006"), `"ended":"2001`)
	}

	preview := c.Run("prune", "--dry-run")
	assert.Regexp(t, `^would remove +job +local +old\nwould remove +job +other +others\n$`, preview.Stdout)
	assert.Equal(t, "slipway: would remove 2, and kept 0; jobs too young to prune: 1\n", preview.Stderr)
	assert.DirExists(t, old.Directory)
	assert.Empty(t, prune(c, M{"olderThan": "9999d 12H"}).removed)

	assert.Regexp(t, `^removed +job +local +old\n$`, c.Run("prune", "-m", "LOCAL", "--older-than", "7d").Stdout)
	st.Notified(c, "job/forgotten", func(job st.Job) bool { return job.ID == "old" })
	c.Fail("notFound", "job/get", M{"id": "old"})
	assert.NoDirExists(t, old.Directory)
	assert.DirExists(t, others.Directory)

	c.Do("manager/remove", M{"name": "other"})
	assert.Equal(t, pruneOutcome{removed: []string{"others"}, kept: map[string]string{}, younger: 1}, prune(c, nil))
	assert.NoDirExists(t, others.Directory)
	assert.DirExists(t, young.Directory)
	assert.Equal(t, []string{"young"}, prune(c, M{"olderThan": "0s"}).removed)

	c.Fail("notFound", "job/prune", M{"manager": "nowhere"})
	for _, age := range []any{30, "30", "0", "", "-1h", "1d-25h", "1w", "1 2d", "6M", "99999999d"} {
		c.Fail("invalid", "job/prune", M{"olderThan": age})
	}
	assert.Equal(t, 2, c.Run("prune", "--older-than", "30").Code)
}

// pruneSparesWhatIsInUse has the manager's directory be a folder of the user's, with a jobs and a files of its own.
func pruneSparesWhatIsInUse(t *testing.T, c *st.Client, manager, work string, own func()) {
	on := func(code string, more ...M) M {
		return st.Shell(code, append([]M{{"manager": manager, "cwd": work}}, more...)...)
	}
	users := []string{"result", "archive/stdout", "jobs/notes.txt", "jobs/my.experiment/stdout", "files/0123456789ab/mesh", "files/data/x.sh", "relays/readme"}
	for _, name := range users {
		c.Write(filepath.Join(work, name), "mine")
	}
	own()
	named := endedJob(c, "named", on("echo kept", M{"stdout": "out.txt"}))
	linking, parent, input := endedJob(c, "linking", on("true")), endedJob(c, "parent", on("true")), endedJob(c, "input", on("echo 1"))
	require.NoError(t, os.Symlink(filepath.Join(work, "archive"), linking.Directory+"/profile"))
	annotated, moved, host := endedJob(c, "annotated", on("true")), endedJob(c, "moved", on("true")), endedJob(c, "host", on("true"))
	c.Write(annotated.Directory+"/plot.png", "mine")
	require.NoError(t, os.Rename(moved.Directory, filepath.Join(work, "moved")))
	require.NoError(t, os.Symlink(filepath.Join(work, "moved"), moved.Directory))
	endedJob(c, "guest", on("echo mine", M{"stdout": host.Directory + "/build"}))
	damaged := endedJob(c, "damaged", on("true"))
	c.Write(recordPath(c.Home, "damaged"), "{")
	c.Do("job/submit", M{"id": "held", "launch": on("cat", M{"hold": true, "after": []M{{"id": "parent"}}, "stdin": input.Stdout})})
	c.Do("job/submit", M{"id": "running", "launch": on(farIdles)})
	c.Do("job/wait", M{"id": "running", "until": "running"})
	backdate(t, work)

	params := M{"manager": manager, "olderThan": "0s", "unrecorded": true, "dryRun": true}
	preview := prune(c, params)
	params["dryRun"] = false
	outcome := prune(c, params)
	assert.Equal(t, preview, outcome)
	assert.Empty(t, outcome.warnings)
	assert.Equal(t, []string{"named", "linking"}, outcome.removed)
	assert.Contains(t, outcome.kept["damaged"], "is damaged")
	delete(outcome.kept, "damaged")
	const foreign = "it is not Slipway's"
	assert.Equal(t, map[string]string{
		"held": "it is held", "running": "it is running", "parent": "the live job held depends on it", "input": "the live job held names its folder",
		"annotated": `its folder holds "plot.png", which Slipway did not put there`, "moved": "its folder has been replaced, as by a link",
		"host": "job guest was told to write in its folder", "guest": "its files are in the folder of job host",
		"notes.txt": foreign, "my.experiment": foreign, "0123456789ab": foreign, "data": foreign, "readme": foreign,
	}, outcome.kept)
	assert.Empty(t, prune(c, params).removed, "what was kept stays")
	for _, name := range users {
		assert.Equal(t, "mine", read(filepath.Join(work, name)), name)
	}
	assert.Equal(t, "kept\n", read(filepath.Join(work, "out.txt")))
	assert.NoDirExists(t, named.Directory)
	assert.NoDirExists(t, linking.Directory)
	for _, job := range []st.Job{parent, input, annotated, moved, host, damaged} {
		assert.FileExists(t, job.Directory+"/journal")
	}
	c.Do("job/release", M{"id": "held"})
	c.Sees("held", "1\n")
	c.Write(filepath.Join(work, "go"), "")
	assert.Equal(t, "completed 0", c.Wait("running").End())
}

func TestPruneSparesWhatIsInUse(t *testing.T) {
	c := serve(t)
	work := c.Path("it's [my] work")
	c.Do("manager/add", M{"name": "here", "definition": "local", "directory": work})
	pruneSparesWhatIsInUse(t, c, "here", work, func() {})
}

func TestPruneSparesWhatIsInUseOverSSH(t *testing.T) {
	l := overSSH(t, sshtest.Options{Shell: "tcsh"}, M{"directory": "~/it's [my] work"})
	work := filepath.Join(l.chain.Home, "it's [my] work")
	pruneSparesWhatIsInUse(t, l.Client, "forge", work, func() { l.chain.Own(work) })
}

func TestPruneKeepsAllThatItCannotList(t *testing.T) {
	t.Parallel()
	for name, find := range map[string]string{"find lacks an option": "exit 1", "find is killed": `[ "$2" = . ] || kill -9 $$`} {
		t.Run(name, func(t *testing.T) {
			h := st.NewHome(t)
			h.Write("bin/find", "#!/bin/sh\n"+find)
			h.Env = append(h.Env, "PATH="+h.Path("bin")+":"+os.Getenv("PATH"))
			c := h.Serve()
			job := endedJob(c, "a", st.Shell("true"))
			outcome := prune(c, M{"olderThan": "0s"})
			assert.Equal(t, map[string]string{"a": "its folder could not be looked into"}, outcome.kept)
			assert.NotEmpty(t, outcome.warnings)
			assert.DirExists(t, job.Directory)
		})
	}
}

func TestPruneKeepsAllOnAHostThatIsOutOfReach(t *testing.T) {
	l := overSSH(t, sshtest.Options{})
	ended, live := endedJob(l.Client, "ended", far("true")), l.running(far(farIdles))
	endedJob(l.Client, "here", st.Shell("true"))
	l.Close()
	l.chain.Refuse(true)
	defer l.chain.Refuse(false)
	outcome := l.Run("prune", "--older-than", "0s")
	assert.Equal(t, 1, outcome.Code)
	assert.Regexp(t, `^removed +job +local +here\nkept +job +forge +`+live+`: it was running when it was last confirmed\nkept +job +forge +ended: its folder could not`, outcome.Stdout)
	assert.Contains(t, outcome.Stderr, "the manager forge was not pruned")
	assert.FileExists(t, recordPath(l.Home, "ended"))
	assert.DirExists(t, ended.Directory)
}

func TestPruneSharesAnAccountWithAnotherLaptop(t *testing.T) {
	if testing.Short() {
		t.Skip("packing the debug relay takes minutes under the race detector")
	}
	st.Need(t, "gdb")
	l := overSSH(t, sshtest.Options{})
	other, directory := newLaptop(t, l.chain), filepath.Join(l.chain.Home, ".local/state/slipway")
	folder := func(job st.Job) string { return filepath.Base(job.Directory) }
	done := endedJob(other.Client, "done", far("true"))
	unseen := other.Do("job/get", M{"id": other.running(far(farIdles))})
	debugged := other.Submit(far("true", M{"hold": true, "debug": M{"mode": "unattended"}}))
	other.Close()
	st.Until(t, "the other's logout", func() bool { return !l.runs("sshd") && !l.runs("dd ibs") })
	l.put("go", "")
	st.Until(t, "the unseen end", func() bool { return read(unseen.Directory+"/local.ended") != "" })
	relays, _ := filepath.Glob(directory + "/relays/*")
	require.Len(t, relays, 1)
	relay := filepath.Base(relays[0])
	oldRelay, oldFiles, visit := relay[:len(relay)-12]+strings.Repeat("0", 12), strings.Repeat("a", 12), ".visit.abcdefghij"
	for _, name := range []string{"relays/" + oldRelay, "files/" + oldFiles + "/local-run.sh", "jobs/" + visit + "/debug/plan"} {
		l.put(".local/state/slipway/"+name, "old")
	}

	all := M{"olderThan": "0s", "unrecorded": true}
	outcome := prune(l.Client, all)
	assert.Empty(t, outcome.removed)
	assert.Equal(t, "it has been used lately", outcome.kept[folder(done)])

	backdate(t, directory)
	outcome = prune(l.Client, nil)
	assert.Equal(t, []string{visit, oldRelay}, outcome.removed)
	assert.Contains(t, outcome.kept[folder(done)], "give unrecorded")
	outcome = prune(l.Client, all)
	assert.Equal(t, []string{folder(done)}, outcome.removed)
	inUse := folder(debugged) + " is not known to have ended, and may use it"
	assert.Equal(t, map[string]string{
		folder(debugged): "its job has no record here, and may be live", relay: inUse, oldFiles: inUse,
		folder(unseen): "the Slipway that submitted its job has yet to learn of the end",
	}, outcome.kept)

	back := other.Serve()
	assert.Equal(t, "completed 0", back.Wait(unseen.ID).End())
	back.Do("job/release", M{"id": debugged.ID})
	assert.Equal(t, "completed 0", back.Wait(debugged.ID).End())
	st.Until(t, "the job's last file", func() bool { return read(debugged.Directory+"/local.ended") != "" })
	assert.ElementsMatch(t, []string{"done", unseen.ID, debugged.ID, oldFiles}, prune(back, all).removed)
	backdate(t, directory)
	assert.Equal(t, []string{relay}, prune(l.Client, nil).removed)
	assert.Equal(t, "completed 0", back.RunJob(far("true")).Job.End())
}

func TestPruneTakesAProfileAndWhatKilledProcessesLeft(t *testing.T) {
	st.Need(t, "valgrind")
	l := overSSH(t, sshtest.Options{})
	job := endedJob(l.Client, "measured", M{"manager": "forge", "program": "true", "profile": M{"tool": "callgrind"}})
	l.Do("profile/report", M{"id": job.ID})
	require.DirExists(t, filepath.Join(l.State, "kept/measured"))
	l.Write(filepath.Join(l.State, "kept/gone/gone.abcdefghij/profile/x"), "")
	l.Write(filepath.Join(l.State, "records/.new-abcdefghij"), "{")
	backdate(t, l.State)
	l.Write(filepath.Join(l.State, "records/.new-beingwrote"), "{")
	outcome := prune(l.Client, M{"olderThan": "0s"})
	assert.Equal(t, []string{"measured", ".new-abcdefghij", "gone"}, outcome.removed, outcome.kept)
	left, _ := filepath.Glob(l.State + "/[kr]*/*")
	assert.Equal(t, []string{filepath.Join(l.State, "records/.new-beingwrote")}, left)
}

func TestPruneWaitsForSlurmToLetGo(t *testing.T) {
	t.Parallel()
	_, chain := hiddenCluster(t)
	l := newLaptop(t, chain, M{"definition": "slurm"})
	array, held := l.RunJob(far("true", M{"array": "1-2"})).Job, l.Submit(far("true", M{"hold": true}))
	st.Until(t, "the array to be pruned", func() bool {
		outcome := prune(l.Client, M{"olderThan": "0s"})
		require.Equal(t, "it is held", outcome.kept[held.ID])
		require.Contains(t, []string{"", "the scheduler is still clearing up after it"}, outcome.kept[array.ID])
		return len(outcome.removed) == 1
	})
	assert.NoDirExists(t, array.Directory)
	assert.DirExists(t, held.Directory)
}
