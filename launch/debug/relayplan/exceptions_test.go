package relayplan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func TestALaunchTurnsFiltersOnAndOff(t *testing.T) {
	gdb, err := definitions.NewCatalog(nil).Load("gdb")
	require.NoError(t, err)
	c, err := Catching(&gdb.Relay, definitions.RelayParts{Catch: shell.Words("fpe"), Ignore: shell.Words("mpi")})
	require.NoError(t, err)
	want := map[string]bool{"mpi": false, "fortran": true, "sanitizer": true, "throw": false, "fpe": true}
	assert.Equal(t, want, c.Filters)

	_, err = Catching(&gdb.Relay, definitions.RelayParts{Catch: shell.Words("throws")})
	assert.ErrorContains(t, err, `debug.catch: "throws" is not an exception filter`)
}
