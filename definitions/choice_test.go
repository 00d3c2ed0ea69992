package definitions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

func profilersFor(catalog *definitions.Catalog, program string) (names []string) {
	for _, profiler := range catalog.ProfilersFor(program) {
		names = append(names, profiler.Name)
	}
	return names
}

func TestProfilersAreTriedByPreference(t *testing.T) {
	assert.Equal(t, []string{"perf", "tau", "tau-exec", "gprof", "callgrind"}, profilersFor(catalogOver(), "./solver"))
}

func TestPythonHasItsOwnProfiler(t *testing.T) {
	for _, program := range []string{"python", "~/env/bin/python3.12", "torchrun", "./train.py"} {
		assert.Equal(t, []string{"py-spy"}, profilersFor(catalogOver(), program), program)
	}
	assert.NotContains(t, profilersFor(catalogOver(), "python/solver"), "py-spy")
}

func TestASiteChangesWhichProfilersAreTried(t *testing.T) {
	catalog := catalogOver(folderWith(t, map[string]string{
		"perf.toml":       "extends = 'perf'\ntitle = 'Our perf'\n",
		"perf-dwarf.toml": "extends = 'perf'\nattributes.callGraph.default = 'dwarf'\n",
		"tau.toml":        "extends = 'tau'\nchoice.preference = 60\n",
		"callgrind.toml":  "extends = 'callgrind'\nremove = ['choice']\n",
		"julia.toml":      toyProfiler + "choice = {preference = 1, programs = '\\.jl$'}\n",
	}))
	assert.Equal(t, []string{"tau", "perf", "tau-exec", "gprof"}, profilersFor(catalog, "./solver"))
	assert.Equal(t, []string{"julia"}, profilersFor(catalog, "solver.jl"))
}

func TestAChoiceIsChecked(t *testing.T) {
	catalog := catalogOver(folderWith(t, map[string]string{
		"toy.toml": toyProfiler + "choice = {preference = -1, settings = {rate = 1}}\n",
	}))
	_, err := catalog.Load("toy")
	assert.ErrorContains(t, err, "choice.preference: must not be negative")
	assert.ErrorContains(t, err, "choice.settings.rate: ")
}
