package relay

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAToolGetsNoVariableThatIsMeantForTheProgram(t *testing.T) {
	t.Setenv("SHELL", "/bin/tcsh")
	t.Setenv("PYTHONUNBUFFERED", "1")
	started, err := startTool([]string{"sh", "-c", `echo "$SHELL:$PYTHONUNBUFFERED"`}, true)
	require.NoError(t, err)
	defer started.stop()
	said, err := io.ReadAll(started.out)
	require.NoError(t, err)
	assert.Equal(t, "/bin/sh:\n", string(said))
}
