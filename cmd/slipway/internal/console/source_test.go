package console

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileOfCommandsMayBeSavedOnWindows(t *testing.T) {
	for _, text := range []string{"\ufeffbt\r\nend\r\n", "\xff\xfeb\x00t\x00\r\x00\n\x00e\x00n\x00d\x00"} {
		file := filepath.Join(t.TempDir(), "commands")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		// A breakpoint's list takes the commands, so that they need no debugger.
		var b breakpoint
		c := &Console{actions: actions{recording: &recording{breakpoints: []*breakpoint{&b}}}}
		require.NoError(t, c.source(invocation{text: file}))
		assert.Equal(t, []string{"bt"}, b.actions)
	}
}
