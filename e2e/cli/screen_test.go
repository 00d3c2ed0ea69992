//go:build unix

package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// controlCharacters holds a terminal's commands in both their forms, DEL, and two changes of direction.
const (
	controlCharacters = "\x1b\u009b\x7f\u202e\u2066"
	hostileName       = "odd" + controlCharacters + "name"
)

func TestNobodysTextSteersTheTerminal(t *testing.T) {
	h := st.ParallelHome(t)
	h.Config = strings.Replace(h.Config, "config", hostileName, 1)
	broken := h.Write(hostileName+".toml", "nonsense = 1")
	h.Define("site", "extends = 'local'\ntitle = \"odd\u202ename\"")
	require.Zero(t, h.Run("run", "--id", "a", "--name", hostileName, "--stdout", hostileName, "printf", hostileName).Code)

	for _, args := range [][]string{
		{"jobs"}, {"jobs", "a"}, {"jobs", "--json"}, {"call", "job/get", `{"id": "a"}`}, {"logs", "--json", "a"},
		{"__complete", "logs", ""}, {"__complete", "definitions", "describe", ""},
		{"definitions"}, {"definitions", "describe", "site"}, {"definitions", "validate", broken},
		{"jobs", "--" + hostileName}, {"nodes", "--color", hostileName}, {"report", "./" + hostileName + "/absent"},
		{"fetch", "a", hostileName, "--to", "fetched"},
	} {
		outcome := h.Run(args...)
		said := outcome.Stdout + outcome.Stderr
		assert.Contains(t, said, "odd", "%q", args)
		assert.False(t, strings.ContainsAny(said, controlCharacters), "%q says %q", args, said)
	}
	assert.Equal(t, hostileName, st.Decode[st.Job](t, []byte(h.Run("jobs", "--json", "a").Stdout)).Name)
	assert.Equal(t, hostileName, h.Run("logs", "a").Stdout, "a program's own output")
}

func TestAScriptIsExactExceptOnATerminal(t *testing.T) {
	h := st.ParallelHome(t)
	args := []string{"run", "--dry-run", "echo", hostileName}
	assert.Contains(t, h.Run(args...).Stdout, hostileName)

	cmd := h.Command(args...)
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	// On Linux a terminal ends with an error.
	shown, _ := io.ReadAll(terminal)
	require.NoError(t, cmd.Wait())
	assert.Contains(t, string(shown), "odd     name")
	assert.Contains(t, string(shown), "redirect the output")
	assert.False(t, strings.ContainsAny(string(shown), controlCharacters))
}
