package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

func TestMistakesInAnException(t *testing.T) {
	const whole = "[relay.exceptions.mesh]\ncause = 'mesh error'\nfunctions = ['mesh_fail']\n"
	for text, want := range map[string]string{
		"[relay.exceptions.mesh]\ncause = 'mesh error'": "needs both functions and cause",
		whole + "filter = 'mesh'":                       "there is no such filter",
		whole + "until = ['exit']":                      "goes only with prints",
		whole + "prints = true":                         "needs match",
		whole + "prints = true\nmessage = ['echo']":     "cannot have both prints and message",
		"remove = ['relay.traps.disable']":              "needs filter, cause, enabled, disable and code",
	} {
		problems, err := definitions.NewCatalog(nil).Validate("", []byte("extends = 'gdb'\n"+text))
		require.NoError(t, err)
		assert.ErrorContains(t, problems.Err(), want)
	}
}
