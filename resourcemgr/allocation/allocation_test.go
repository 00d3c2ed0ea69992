package allocation

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
)

func resources(t *testing.T, text string) (r definitions.Resources) {
	require.NoError(t, document.DecodeJSON([]byte("{"+text+"}"), &r).Err())
	return r
}

func TestWhatFitsAnAllocation(t *testing.T) {
	const twoByFour = `"nodes": 2, "ranksPerNode": 4`
	for _, c := range []struct {
		asked string
		// cores is nil while the allocation is queued.
		cores []int
		job   string
		// want is the job's ranks, nodes and ranks on a node; or the key that is refused.
		want string
	}{
		{twoByFour, nil, ``, "whole 8 2 4"},
		{twoByFour, nil, `"threads": 2`, "whole 4 2 2"},
		{twoByFour, nil, `"threads": 5`, "ranks"},
		{twoByFour, nil, `"ranks": 1`, "1 0 0"},
		{twoByFour, nil, `"ranksPerNode": 1`, "2 2 1"},
		{twoByFour, nil, `"ranks": 9`, "ranks"},
		{twoByFour, nil, `"nodes": 3`, "nodes"},
		{twoByFour, nil, `"nodes": 1, "ranks": 5`, "ranksPerNode"},
		{twoByFour, nil, `"ranks": 1, "threads": 5`, "ranksPerNode"},
		{twoByFour, nil, `"gpus": 1`, "gpus"},
		{twoByFour, []int{4, 4}, `"ranks": 8`, "8 0 0"},
		{twoByFour, []int{4, 4}, `"ranks": 3, "threads": 3`, "ranks"},
		{twoByFour, []int{4, 4}, `"ranks": 1, "threads": 5`, "threads"},
		{twoByFour, []int{4, 4}, `"nodes": 3`, "nodes"},
		{twoByFour, []int{4, 4}, `"nodes": 1, "ranks": 5`, "ranksPerNode"},
		// A site may give more than was asked for.
		{twoByFour, []int{32, 32}, `"ranks": 64`, "64 0 0"},
		// The manager local puts all nodes on one machine.
		{twoByFour, []int{8}, ``, "whole 8 2 4"},
		{`"nodes": 2`, nil, `"ranks": 64, "gpus": 4`, "64 0 0"},
		{`"nodes": 2`, []int{16, 16}, `"ranks": 64`, "ranks"},
		{`"nodes": 2`, []int{16, 16}, `"threads": 16`, "whole 2 2 1"},
		{`"ranks": 5, "nodes": 2`, []int{3, 2}, ``, "whole 5 2 3"},
		{`"ranks": 6`, []int{5, 1}, `"threads": 2`, "whole 2 0 0"},
		{`"ranks": 6`, []int{5, 1}, `"nodes": 2, "ranksPerNode": 2`, "ranksPerNode"},
		{`"ranks": 2, "threads": 4`, nil, `"ranks": 8`, "8 0 0"},
		{`"gpus": 2, "memory": "8GB"`, nil, `"gpus": 2, "memory": "8192MB"`, "whole 1 0 0"},
		{`"gpus": 2, "memory": "8GB"`, nil, `"memory": "9GB"`, "memory"},
	} {
		holding := Holding{Asked: resources(t, c.asked), Grant: Grant{Cores: c.cores}}
		job := resources(t, c.job)
		share, problems := holding.ShareFor(job)
		got := fmt.Sprintln(job.Or(share.Defaults).Layout())
		if share.Whole {
			got = "whole " + got
		}
		if len(problems) > 0 {
			got = problems[0].Key + "\n"
		}
		assert.Equal(t, c.want+"\n", got, "%+v", c)
	}
}

func TestAGrantIsReadOnlyWhenWhole(t *testing.T) {
	started := time.Unix(1000, 0)
	grant, ok := ReadGrant("n1 4 0 0\nn2 2 1 4000\n", "1600\n", started)
	assert.True(t, ok)
	assert.Equal(t, Grant{Cores: []int{4, 2}, GPUs: 1, Limit: document.Duration(10 * time.Minute)}, grant)

	grant, ok = ReadGrant("n1 4 0 0\n", "", started)
	assert.True(t, ok)
	assert.Zero(t, grant.Limit)

	for _, nodes := range []string{"", "n1 4 0 0\nn2 4", "n1 4 0 0\nn2 4 0 40", "n1 many 0 0\n"} {
		_, ok := ReadGrant(nodes, "", started)
		assert.False(t, ok, nodes)
	}
}

func TestTheSchedulersLimitWinsOverTheLaunchs(t *testing.T) {
	started := time.Unix(1000, 0)
	holding := Holding{Asked: resources(t, `"walltime": "90s"`)}
	assert.Zero(t, holding.Summary(time.Time{}).Ends)
	assert.Equal(t, started.Add(90*time.Second), holding.Summary(started).Ends)

	holding.Grant.Limit = document.Duration(119 * time.Second)
	assert.Equal(t, started.Add(119*time.Second), holding.Summary(started).Ends)

	holding.Asked.Walltime = ""
	assert.Equal(t, document.Duration(2*time.Minute), holding.Summary(started).Walltime)
}
