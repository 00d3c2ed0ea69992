package description_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
)

func TestChangesAndAModeAreLaidOverASavedLaunch(t *testing.T) {
	e := launchtest.New(t)
	e.Write(description.ProjectFile, `
[launch]
plain = {manager = "m", args = ["1"], hold = true, env = {A = "1", B = "2"}}
tools = {profile = {tool = "perf", Frequency = 9}, debug = {mode = "server", grace = "1m"}}
watched = {debug = {mode = "unattended"}}
batch = {script = "job.sh"}
`)
	for _, c := range []struct {
		saved         string
		mode          description.Mode
		changes, want string
	}{
		{"plain", "", `{"args": [], "Hold": false, "manager": null, "env": {"a": "3", "B": null}}`,
			`{"name": "plain", "env": {"A": "1", "a": "3"}}`},
		{"plain", "", `{"within": "a1", "name": "x", "env": null}`,
			`{"name": "x", "within": "a1", "args": ["1"], "hold": true}`},
		{"batch", "", `{"sync": {"isolate": true}}`, `{"script": "job.sh", "sync": {"isolate": true, "copy": false}}`},
		{"batch", "profile", `{}`, `{"script": "job.sh", "profile": {}}`},
		{"tools", "", `{}`, `{"name": "tools"}`},
		{"tools", "run", `{}`, `{"name": "tools"}`},
		{"watched", "run", `{}`, `{"name": "watched", "debug": {"mode": "unattended"}}`},
		{"tools", "profile", `{"profile": {"frequency": 99}}`,
			`{"name": "tools", "profile": {"tool": "perf", "Frequency": 99}}`},
		{"tools", "profile", `{"profile": {"tool": "tau"}}`, `{"name": "tools", "profile": {"tool": "tau"}}`},
		{"tools", "debug", `{"debug": {"tool": "dbx"}}`, `{"name": "tools", "debug": {"mode": "server", "tool": "dbx"}}`},
	} {
		var request description.Keys
		require.Empty(t, document.DecodeJSON([]byte(`{"launch": `+c.changes+`}`), &request))
		d, err := description.Selection{Saved: c.saved, Mode: c.mode}.Select(e.Dir, request.Table("launch"))
		require.NoError(t, err, c)
		got, err := json.Marshal(d)
		require.NoError(t, err)
		assert.JSONEq(t, c.want, string(got), c)
	}
}
