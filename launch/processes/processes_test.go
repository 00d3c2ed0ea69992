package processes

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

type fixed resourcemgr.Found

func (f fixed) Find(context.Context, string, int) (resourcemgr.Found, error) {
	return resourcemgr.Found(f), nil
}

var partial = fixed{
	Processes:  []resourcemgr.Process{{Rank: 0, Program: "solver"}, {Rank: 1, Program: "monitor"}},
	Missing:    []int{2, 3},
	Unsearched: []resourcemgr.Unsearched{{Host: "n2", Reason: "no login"}},
}

func TestAListSaysWhatItLacks(t *testing.T) {
	list, err := All(t.Context(), partial, "j", resourcemgr.NoTask)
	require.NoError(t, err)
	assert.Equal(t, "2-3", list.Missing)
	assert.Equal(t, []int{2, 3}, list.MissingRanks())
	require.Len(t, list.Warnings, 2)
	assert.Contains(t, list.Warnings[0], "ranks 2-3 of 4 cannot be found")
	assert.Equal(t, "the node n2 cannot be searched: no login", list.Warnings[1])
}

func TestChoosing(t *testing.T) {
	choose := func(choice Choice) (List, error) {
		return Choose(t.Context(), partial, "j", resourcemgr.NoTask, choice)
	}

	list, err := choose(Choice{Ranks: rankset.Of(1)})
	require.NoError(t, err)
	assert.Equal(t, List{Processes: partial.Processes[1:]}, list, "the other ranks are no reason to warn")

	list, err = choose(Choice{Program: "./bin/solver"})
	require.NoError(t, err)
	assert.Equal(t, partial.Processes[:1], list.Processes)
	assert.Contains(t, list.Warnings, "rank 1 left out, for running another program than solver")

	_, err = choose(Choice{Ranks: rankset.Of(2)})
	assert.ErrorContains(t, err, "only ranks 0-1 can be found")
	_, err = choose(Choice{Ranks: rankset.Of(9)})
	assert.ErrorContains(t, err, "has no rank 9")
	_, err = Choose(t.Context(), fixed{}, "j", resourcemgr.NoTask, Choice{})
	assert.True(t, fault.Is(err, fault.NotFound), err)
}
