package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

func TestACommandForPythonFramesNeedsAnInterpreter(t *testing.T) {
	text := "extends = 'gdb'\nremove = ['relay.python.interpreter']"
	problems, err := definitions.NewCatalog(nil).Validate("", []byte(text))
	require.NoError(t, err)
	assert.ErrorContains(t, problems.Err(), "relay.python.interpreter: is required with command")
}
