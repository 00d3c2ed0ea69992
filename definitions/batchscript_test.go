package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
)

func TestLooseAndContinuedDirectives(t *testing.T) {
	const text = "#!/bin/sh\n  # BSUB -n 2 \\\n  -W 5\n# BSUBS are fine\necho a \\\n b\n"
	d := loadSite(t, "extends = 'openlava'")
	script, err := d.ReadScript(text)
	require.NoError(t, err)
	assert.Equal(t, []string{"#BSUB -n 2   -W 5"}, script.Directives)
	assert.Empty(t, script.Warnings)
	assert.Equal(t, "#!/bin/sh\n  # BSUB -n 2   -W 5\n# BSUBS are fine\necho a \\\n b\n", d.Script.JoinContinued(text))

	edited, err := d.EditScript(&script, []definitions.Directive{{Line: "#BSUB -q short"}, {Line: "#BSUB -n 1"}},
		definitions.Overrides{Directives: []definitions.Directive{{Line: "#BSUB -W 9"}}})
	require.NoError(t, err)
	assert.Equal(t, "#BSUB -q short\n#BSUB -n 2\n# BSUBS are fine\n", edited.Header)
	assert.Equal(t, []string{"-q short", "-n 2"}, edited.Options)

	_, err = d.ReadScript(text + "#BSUB -J 'open\n")
	assert.Equal(t, 7, fault.ProblemsOf(err)[0].Line)
}

func TestDirectivesGoOnPastAColonUnderPBS(t *testing.T) {
	d := loadSite(t, "extends = 'pbs'")
	script, err := d.ReadScript(": >log\n  #PBS -lncpus=2,walltime=5:00\n./wave\n: later\n#PBS -q none\n")
	require.NoError(t, err)
	overrides := definitions.Overrides{Directives: []definitions.Directive{{Line: "#PBS -l walltime=00:09:00"}}}
	edited, err := d.EditScript(&script, nil, overrides)
	require.NoError(t, err)
	assert.Equal(t, "#PBS -l ncpus=2\n", edited.Header)
	assert.Equal(t, "./wave\n: later\n#PBS -q none\n", edited.Rest)
}
