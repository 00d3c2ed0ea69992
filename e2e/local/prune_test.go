//go:build linux

package local

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/prunetest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestPruneGoesByAgeAndManager(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "other", "definition": "local", "directory": c.Path("other")})
	old, young := prunetest.EndedJob(c, "old", st.Shell("exit 3")), prunetest.EndedJob(c, "young", st.Shell("true"))
	others := prunetest.EndedJob(c, "others", st.Shell("true", M{
		"manager": "other",
		"array":   "1-2",
		"build":   M{"command": "true"},
	}))
	for _, job := range []st.Job{old, others} {
		st.EditRecord(c.Home, job.ID, `"ended":"`+job.Ended.Format("2006"), `"ended":"2001`)
	}

	preview := c.Run("prune", "--dry-run")
	assert.Regexp(t, `^would remove +job +local +old\nwould remove +job +other +others\n$`, preview.Stdout)
	assert.Equal(t, "slipway: would remove 2, and kept 0; jobs too young to prune: 1\n", preview.Stderr)
	assert.DirExists(t, old.Directory)
	assert.Empty(t, prunetest.Prune(c, M{"olderThan": "9999d 12H"}).Removed)

	assert.Regexp(t, `^removed +job +local +old\n$`, c.Run("prune", "-m", "LOCAL", "--older-than", "7d").Stdout)
	st.Notified(c, "job/forgotten", func(job st.Job) bool { return job.ID == "old" })
	c.Fail("notFound", "job/get", M{"id": "old"})
	assert.NoDirExists(t, old.Directory)
	assert.DirExists(t, others.Directory)

	c.Do("manager/remove", M{"name": "other"})
	want := prunetest.Outcome{Removed: []string{"others"}, Kept: map[string]string{}, Younger: 1}
	assert.Equal(t, want, prunetest.Prune(c, nil))
	assert.NoDirExists(t, others.Directory)
	assert.DirExists(t, young.Directory)
	assert.Equal(t, []string{"young"}, prunetest.Prune(c, M{"olderThan": "0s"}).Removed)

	c.Fail("notFound", "job/prune", M{"manager": "nowhere"})
	for _, age := range []any{30, "30", "0", "", "-1h", "1d-25h", "1w", "1 2d", "6M", "99999999d"} {
		c.Fail("invalid", "job/prune", M{"olderThan": age})
	}
	assert.Equal(t, 2, c.Run("prune", "--older-than", "30").Code)
}

func TestPruneSparesWhatIsInUse(t *testing.T) {
	c := st.Serve(t)
	work := c.Path("it's [my] work")
	c.Do("manager/add", M{"name": "here", "definition": "local", "directory": work})
	prunetest.SparesWhatIsInUse(t, c, "here", work, func() {})
}

func TestPruneKeepsAllThatItCannotList(t *testing.T) {
	t.Parallel()
	for name, find := range map[string]string{
		"find lacks an option": "exit 1",
		"find is killed":       `[ "$2" = . ] || kill -9 $$`,
	} {
		t.Run(name, func(t *testing.T) {
			h := st.NewHome(t)
			h.Write("bin/find", "#!/bin/sh\n"+find)
			h.Env = append(h.Env, "PATH="+h.Path("bin")+":"+os.Getenv("PATH"))
			c := h.Serve()
			job := prunetest.EndedJob(c, "a", st.Shell("true"))
			outcome := prunetest.Prune(c, M{"olderThan": "0s"})
			assert.Equal(t, map[string]string{"a": "its folder could not be looked into"}, outcome.Kept)
			assert.NotEmpty(t, outcome.Warnings)
			assert.DirExists(t, job.Directory)
		})
	}
}
