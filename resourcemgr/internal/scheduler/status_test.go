package scheduler

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
	"slipway/definitions/shell"
)

func TestQueriesAreSplitByClusterFolderAndLength(t *testing.T) {
	job := func(nativeID, cluster string, root shell.Word) Job {
		return Job{Root: root, Cluster: cluster, References: []definitions.Reference{{NativeID: nativeID}}}
	}
	long := strings.Repeat("9", maxArguments*2/5)
	mixed := []Job{job("1", "", "/a"), job("2", "north", "/a"), job("3", "", "/b"), job("4", "", "/a")}
	for name, row := range map[string]struct {
		jobs     []Job
		byFolder bool
		sizes    []int
	}{
		"no jobs":    {nil, false, nil},
		"by cluster": {mixed, false, []int{3, 1}},
		"by folder":  {mixed, true, []int{2, 1, 1}},
		"by length":  {slices.Repeat([]Job{job(long, "", "")}, 5), false, []int{2, 2, 1}},
	} {
		var sizes []int
		for _, batch := range batches(row.jobs, row.byFolder) {
			sizes = append(sizes, len(batch.Jobs))
		}
		assert.Equal(t, row.sizes, sizes, name)
	}
}

func TestAQueryNamesOwnersOnlyIfItKnowsThemAll(t *testing.T) {
	job := func(owner string) Job { return Job{Owner: owner, References: []definitions.Reference{{NativeID: "1"}}} }
	assert.Equal(t, []string{"ada", "bob"}, batches([]Job{job("ada"), job("bob"), job("ada")}, false)[0].Owners)
	assert.Empty(t, batches([]Job{job("ada"), job(""), job("bob")}, false)[0].Owners)
}
