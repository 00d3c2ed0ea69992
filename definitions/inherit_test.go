package definitions_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADefinitionKeepsTheFilesOfItsParent(t *testing.T) {
	catalog := catalogOver(folderWith(t, map[string]string{
		"toy.toml":   "files = ['submit.sh']\n" + toyScheduler,
		"adds.toml":  "extends = 'toy'\nfiles = ['site.sh']\n",
		"drops.toml": "extends = 'toy'\nremove = ['files']\nfiles = ['site.sh']\n",
		"submit.sh":  "sub\n",
		"site.sh":    "true\n",
	}))
	for name, want := range map[string][]string{"adds": {"site.sh", "submit.sh"}, "drops": {"site.sh"}} {
		definition, err := catalog.Load(name)
		require.NoError(t, err)
		require.Equal(t, want, slices.Sorted(maps.Keys(definition.FileContents())), name)
	}
}
