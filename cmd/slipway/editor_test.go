package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

func TestAFormIsToldItsToolsAndShownAnOutline(t *testing.T) {
	c := serve(t)
	c.Do("manager/add", M{"name": "site", "definition": "slurm", "launcher": "srun", "attributes": M{"mpi": "pmix"}})
	for launcher, want := range map[string]any{"": "srun", "MPICH": "mpich", "none": nil} {
		tools := st.Call[M](c, "launch/tools", M{"launch": M{"manager": "site", "launcher": launcher}})
		assert.Equal(t, []any{"slurm", want, M{"mpi": "pmix"}}, []any{tools["scheduler"], tools["launcher"], tools["defaults"]})
	}
	form := st.Call[struct{ Form struct{ Properties M } }](c, "definition/describe", M{"name": "gdb"}).Form
	assert.Contains(t, form.Properties, "mode")

	preview := st.Call[struct{ Script, Outline string }](c, "job/preview", M{"launch": M{"manager": "site", "program": "solver", "resources": M{"queue": "long"}}})
	assert.True(t, strings.HasPrefix(preview.Script, preview.Outline))
	assert.Regexp(t, `(?s)--partition=long.*solver`, preview.Outline)
	assert.NotContains(t, preview.Outline, "slipway_supervise")
}

func TestProgressComesUnderTheClientsOwnToken(t *testing.T) {
	c := serve(t)
	run := c.Send("job/run", M{"workDoneToken": "mine", "launch": st.Shell("until [ -e go ]; do sleep 0.05; done")})
	st.Notified(c, "$/progress", func(p struct{ Token string }) bool { return p.Token == "mine" })
	c.Write("go", "")
	assert.Equal(t, "completed 0", st.Result[st.Ran](c, run).Job.End())
}

func TestEveryProcessHearsOfAJobThatIsForgotten(t *testing.T) {
	c := serve(t)
	other := c.Serve()
	other.Do("initialize", nil)
	id := c.RunJob(st.Shell("true")).Job.ID
	c.Do("job/forget", M{"id": id})
	for _, client := range []*st.Client{c, other} {
		forgotten, _ := st.Notified(client, "job/forgotten", func(M) bool { return true })
		assert.Equal(t, M{"id": id}, forgotten)
	}
}
