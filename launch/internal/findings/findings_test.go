package findings

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
)

func TestStoredFindingsOpenWhole(t *testing.T) {
	const stored = `{"profile":{"tool":"t"},"variant":"v","program":"./b/p","folder":"b","digest":"d","libraries":["l"],"caveats":["c"],
		"paths":{"/a":"/b"},"missing":"m","viewer":"w","relays":{"hub":"h","ranks":"r"},"protocol":"1",
		"isolated":{"cwd":"/c","seed":"/s","program":"p","script":"s","stdin":"i","sourceMap":{"/c":"/s"}}}`
	found, err := Read([]byte(stored))
	require.NoError(t, err)
	encoded, err := json.Marshal(found)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(encoded))
}

func TestIsolationMovesACopyOfTheLaunch(t *testing.T) {
	d := &description.Description{Program: "/app/a", Stdin: "in", SourceMap: map[string]string{"/app": "mine"}}
	isolation := &Isolation{Cwd: "/app.1", Program: "/app.1/a", SourceMap: map[string]string{"/app": "x", "/app.1": "x"}}
	assert.Equal(t, &description.Description{
		Cwd:       "/app.1",
		Program:   "/app.1/a",
		Stdin:     "in",
		SourceMap: map[string]string{"/app": "mine", "/app.1": "x"},
	}, isolation.Apply(d))
	assert.Equal(t, "/app/a", d.Program)
}
