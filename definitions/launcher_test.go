package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

func TestTheDefaultRankVariablesPutSlurmsLast(t *testing.T) {
	names := definitions.DefaultRankVariables()
	assert.Contains(t, names, "PMI_RANK")
	assert.Equal(t, "SLURM_PROCID", names[len(names)-1], "under Hydra within Slurm, it is not the rank")
}

func TestARankVariableMustBeAName(t *testing.T) {
	folder := folderWith(t, map[string]string{"site.toml": "extends = 'mpiexec'\nrun.rankVariables = ['$RANK']"})
	_, err := catalogOver(folder).Load("site")
	assert.ErrorContains(t, err, `site.toml:2: run.rankVariables: "$RANK" is not the name of a variable`)
}
