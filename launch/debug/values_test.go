package debug

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

func answered[R any](answers ...answer[R]) func(context.Context) []answer[R] {
	return func(context.Context) []answer[R] { return answers }
}

func TestStatisticsNameTheRankWithTheFirstNaN(t *testing.T) {
	type a = answer[gdb.Statistics]
	sound := gdb.Statistics{Count: 4, Min: -1, Max: 2.5, Mean: 1, MinAt: "[3]", MaxAt: "[0]"}
	spoilt := gdb.Statistics{
		Count: 4, NaNs: 1, Infinite: 1, Min: 4, Max: 8, Mean: 6, MinAt: "[0]", MaxAt: "[1]", NaNAt: "[2]",
	}
	reply, err := gatherStatistics(t.Context(), answered(
		a{rank: 0, result: sound},
		a{rank: 1, result: sound},
		a{rank: 2, result: spoilt},
		a{rank: 3, result: gdb.Statistics{Count: 2, NaNs: 2, NaNAt: "[0]"}},
		a{rank: 4, err: gdb.ErrRunning},
	))
	require.NoError(t, err)
	assert.Equal(t, `RANKS  COUNT  MIN           MAX          MEAN  INFINITE  NAN
0-1    4      -1 at [3]     2.5 at [0]   1     0         0
2      4      4 at [0]      8 at [1]     6     1         1, first at [2]
3      2      -             -            -     0         2, first at [0]
all    14     -1 at rank 0  8 at rank 2  2     1         3
NaNs are in ranks 2-3. The first is in rank 2 at [2].
4: (running)`, reply.Text)

	_, err = gatherStatistics(t.Context(), answered(a{rank: 0, err: errors.New("no symbol")}))
	assert.ErrorContains(t, err, "0: (no symbol)")
}

func TestLocalsMergeOneByOne(t *testing.T) {
	type a = answer[[]gdb.Variable]
	n, i := gdb.Variable{Name: "n", Value: "8", Argument: true}, gdb.Variable{Name: "i", Value: "1"}
	ask := func(arguments bool) string {
		reply, err := gatherLocals(t.Context(), answered(
			a{rank: 0, result: []gdb.Variable{n, i, {Name: "inner", Value: "2"}}},
			a{rank: 1, result: []gdb.Variable{n, i}},
			a{rank: 2, err: gdb.ErrRunning},
		), arguments)
		require.NoError(t, err)
		return reply.Text
	}
	assert.Equal(t, "i = 1\ninner =\n  0: 2\n2: (running)", ask(false))
	assert.Equal(t, "n = 8\n2: (running)", ask(true))
}

func TestVariablesThatDifferDoNotSplitAStack(t *testing.T) {
	var samples []relay.Sample
	for rank := range 20 {
		samples = append(samples, relay.Sample{Rank: rank, Stacks: []gdb.Stack{{
			Frames:      []gdb.Frame{{Function: "main", File: "a.c", Line: 9, Own: true}},
			VariablesOf: "main",
			Variables:   []gdb.Variable{{Name: "size", Value: "20"}, {Name: "pair", Value: strconv.Itoa(rank / 2)}},
		}}})
	}
	stacks := MergeStacks(samples, func(file string) string { return file }, false)
	require.Len(t, stacks.Groups, 1)
	assert.Len(t, stacks.Groups[0].Variables[1].Values, 10)
	assert.Contains(t, stacks.String(), "  variables of main:\n    size = 20\n    pair =\n      0-1: 0\n")
	assert.Contains(t, stacks.String(), "      14-15: 7\n      and 2 other values\n")
}
