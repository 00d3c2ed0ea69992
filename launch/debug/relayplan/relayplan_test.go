package relayplan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

func TestStacksAreRecordedShortlyBeforeTheWalltime(t *testing.T) {
	assert.Equal(t, 59*time.Minute, Deadline(time.Hour, 0))
	assert.Equal(t, 90*time.Second, Deadline(100*time.Second, 0))
	assert.Equal(t, 15*time.Second, Deadline(20*time.Second, 0))
	assert.Equal(t, 30*time.Minute, Deadline(time.Hour, 2*time.Hour))
}

func TestAHomeFolderIsNotTheUsersOwnCode(t *testing.T) {
	site := &resourcemgr.Site{
		Config: resourcemgr.Config{Host: "forge"},
		Home:   "/home/ada",
		Getenv: func(string) string { return "" },
	}
	d := &description.Description{Debug: map[string]any{}, SourceMap: map[string]string{"/opt/lib": "lib"}}
	debugger, err := tool.Load(definitions.NewCatalog(nil), d)
	require.NoError(t, err)
	parts := definitions.RelayParts{GDB: shell.Words("gdb")}

	plan, err := New(d, debugger, site, parts)
	require.NoError(t, err)
	assert.Equal(t, []string{"/opt/lib"}, plan.Options.Own)
	d.Cwd = "app"
	plan, err = New(d, debugger, site, parts)
	require.NoError(t, err)
	assert.Equal(t, []string{"/home/ada/app", "/opt/lib"}, plan.Options.Own)

	debugger.Mode = relay.Server
	_, err = New(d, debugger, site, parts)
	assert.ErrorContains(t, err, "cannot drive gdb itself in the mode server")
}
