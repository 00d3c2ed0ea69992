package protocol

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAFormIsToldItsToolsAndShownAnOutline(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "site", "definition": "slurm", "launcher": "srun", "attributes": M{"mpi": "pmix"}})
	for launcher, want := range map[string]any{"": "srun", "MPICH": "mpich", "none": nil} {
		tools := st.Call[M](c, "launch/tools", M{"launch": M{"manager": "site", "launcher": launcher}})
		assert.Equal(t, "slurm", tools["scheduler"])
		assert.Equal(t, want, tools["launcher"])
		assert.Equal(t, M{"mpi": "pmix"}, tools["defaults"])
	}
	form := st.Call[struct{ Form struct{ Properties M } }](c, "definition/describe", M{"name": "gdb"}).Form
	assert.Contains(t, form.Properties, "mode")

	preview := st.Call[struct{ Script, Outline string }](c, "job/preview", M{"launch": M{
		"manager":   "site",
		"program":   "solver",
		"resources": M{"queue": "long"},
	}})
	assert.True(t, strings.HasPrefix(preview.Script, preview.Outline))
	assert.Regexp(t, `(?s)--partition=long.*solver`, preview.Outline)
	assert.NotContains(t, preview.Outline, "slipway_main")
}

func TestProgressComesUnderTheClientsOwnToken(t *testing.T) {
	c := st.Serve(t)
	run := c.Send("job/run", M{"workDoneToken": "mine", "launch": st.Shell("until [ -e go ]; do sleep 0.05; done")})
	type progress struct {
		Token string
		Value struct{ Title string }
	}
	st.Notified(c, "$/progress", func(p progress) bool { return p.Token == "mine" && p.Value.Title == "Running the job" })
	c.Write("go", "")
	assert.Equal(t, "completed 0", st.Result[st.Ran](c, run).Job.End())
}

func TestEveryProcessHearsOfAJobThatIsForgotten(t *testing.T) {
	c := st.Serve(t)
	other := c.Serve()
	other.Do("initialize", nil)
	id := c.RunJob(st.Shell("true")).Job.ID
	c.Do("job/forget", M{"id": id})
	for _, client := range []*st.Client{c, other} {
		forgotten, _ := st.Notified(client, "job/forgotten", func(M) bool { return true })
		assert.Equal(t, M{"id": id}, forgotten)
	}
}

// sent returns the output of a job that the client has been notified of.
func sent(c *st.Client, id string) (text string) {
	for _, page := range st.Notifications[st.Page](c, "job/outputted") {
		if page.ID == id {
			text += page.Stream + ": " + page.Text
		}
	}
	return text
}

func TestFollowingAJobThatNeverRunsEndsWithItsBuildsOutput(t *testing.T) {
	c := st.Serve(t)
	c.Do("job/run", M{
		"id":     "broken",
		"follow": true,
		"launch": st.Shell("true", M{"build": M{"command": "echo no; exit 1"}}),
	})
	assert.Equal(t, "build: no\n", sent(c, "broken"))

	array := c.Submit(st.Shell("true", M{"array": "1-3", "hold": true})).ID
	follow := c.Send("job/follow", M{"id": array})
	c.Do("job/cancel", M{"id": array})
	assert.Equal(t, "cancelled", st.Result[st.Job](c, follow).State)

	dying := c.Serve()
	dying.Send("job/run", M{
		"id":     "cut",
		"follow": true,
		"launch": st.Shell("true", M{"build": M{"command": "echo half; until [ -e go ]; do sleep 0.05; done"}}),
	})
	st.Notified(dying, "job/outputted", func(page st.Page) bool { return page.Text == "half\n" })
	dying.Kill()
	defer c.Write("go", "")
	assert.Equal(t, "submitting interrupted", c.Do("job/follow", M{"id": "cut"}).End())
	assert.Equal(t, "build: half\n", sent(c, "cut"))
}

func TestOneRequestFollowsAllOfAJobsOutput(t *testing.T) {
	c := st.Serve(t)
	build := M{"build": M{"command": "echo building; until [ -e go ]; do sleep 0.05; done"}}
	run := c.Send("job/run", M{"id": "a", "follow": true, "launch": st.Shell("echo out; kill -s KILL $$", build)})
	st.Notified(c, "job/outputted", func(page st.Page) bool { return page.Text == "building\n" })
	c.Write("go", "")
	assert.EqualValues(t, 137, st.Result[struct{ Job M }](c, run).Job["exitStatus"])
	assert.Equal(t, "build: building\nstdout: out\n", sent(c, "a"))

	c.Do("job/run", M{"id": "b", "launch": st.Shell("echo 12345 >&2; exit 3")})
	assert.Equal(t, "failed 3", c.Do("job/follow", M{"id": "b", "offsets": M{"stderr": -3}}).End())
	assert.Equal(t, "stderr: 45\n", sent(c, "b"))

	c.Send("job/submit", M{
		"id":     "c",
		"launch": st.Shell("echo task $SLIPWAY_TASK", M{"array": "1-3%1", "stdout": "shared"}),
	})
	assert.Equal(t, "completed", c.Do("job/follow", M{"id": "c"}).State)
	assert.Equal(t, "task 1\ntask 2\ntask 3\n", strings.ReplaceAll(sent(c, "c"), "stdout: ", ""))

	c.Fail("notFound", "job/follow", M{"id": "absent"})
	held := c.Submit(st.Shell("true", M{"hold": true})).ID
	follow := c.Send("job/follow", M{"id": held})
	c.Notify("$/cancelRequest", M{"id": follow})
	assert.Equal(t, "cancelled", c.Reply(follow).Error.Data.Kind)
}

func TestAJobThatWasListedAsStaleIsToldOfOnceItIsConfirmed(t *testing.T) {
	first := st.Serve(t)
	id := first.Submit(st.Shell("true", M{"hold": true})).ID
	first.Do("job/get", M{"id": id, "refresh": true})
	first.Close()
	c := first.Serve()
	listed := st.Call[struct{ Jobs []st.Job }](c, "job/list", M{"offline": true}).Jobs[0]
	assert.True(t, listed.Stale)
	c.Do("manager/start", M{"name": "local"})
	assert.False(t, c.Changed(id, func(job st.Job) bool { return job.Revision > listed.Revision }).Stale)
}
