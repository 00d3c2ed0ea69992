//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAManagersSettingsGetTheTypesOfItsDetectedDefinition(t *testing.T) {
	h := st.ParallelHome(t)
	h.Define("starter", "extends = 'mpiexec'\n[attributes.pinning]\n")
	h.Define("site", `extends = "local"
launcher = "starter"
[attributes]
project = {}
features = {type = "list"}
share = {type = "integer"}
urgent = {type = "boolean"}
[commands.detect]
argv = ["echo", "here"]
parser = "any"
[parsers.any]
format = "regex"
pattern = "(?P<name>here)"
`)
	// No scheduler that this machine has may answer too.
	for _, name := range []string{"slurm", "pbs", "torque", "lsf", "openlava", "gridengine"} {
		h.Define(name, "extends = 'local'")
	}
	add := []string{
		"managers", "add", "cluster", "--json", "-a", "project=1234", "-a", "features=a", "-a", "FEATURES=2",
		"-a", "share=3", "-a", "urgent=true", "-a", "pinning=true",
	}
	// The same again is no change.
	for range 2 {
		outcome := h.Run(add...)
		require.Zero(t, outcome.Code, outcome.Stderr)
		added := st.Decode[struct{ Attributes M }](t, []byte(outcome.Stdout))
		want := M{"project": "1234", "features": []any{"a", "2"}, "share": 3.0, "urgent": true, "pinning": "true"}
		require.Equal(t, want, added.Attributes)
	}
	require.Contains(t, h.Run("managers", "add", "other", "-a", "share=many").Stderr, "a whole number")
	require.Contains(t, h.Run("managers", "add", "other", "-a", "share").Stderr, "write NAME=VALUE")
}
