package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func groupsOf(ranks int, split func(rank int) Split) (groups []RankGroup, labels []string) {
	var splits []RankSplit
	for rank := range ranks {
		splits = append(splits, RankSplit{Rank: rank, Split: split(rank)})
	}
	groups = groupRanks(splits)
	for _, group := range groups {
		labels = append(labels, group.Label)
	}
	return groups, labels
}

func TestAFewRanksHaveARowEach(t *testing.T) {
	_, labels := groupsOf(3, func(int) Split { return Split{Computing: 1} })
	assert.Equal(t, []string{"0", "1", "2"}, labels)
}

func TestOddRanksAmongThousandsHaveRowsOfTheirOwn(t *testing.T) {
	groups, labels := groupsOf(4096, func(rank int) Split {
		noise := float64(rank%7) / 100
		switch rank {
		case 0:
			return Split{Computing: 3, MPI: 4, IO: 1, Unseen: 2}
		case 1234:
			return Split{Computing: 9, MPI: 1}
		}
		return Split{Computing: 4 + noise, MPI: 6 - noise}
	})
	require.Equal(t, []string{"1234", "1-1233,1235-4095 (4094)", "0"}, labels)
	assert.InDelta(t, 4.03, groups[1].Computing, 0.001)
	assert.Equal(t, Split{Computing: 3, MPI: 4, IO: 1, Unseen: 2}, groups[2].Split)
}

func TestEveryRankIsInOneOfAFewRows(t *testing.T) {
	groups, labels := groupsOf(4096, func(rank int) Split { return Split{Computing: float64(rank % 64), MPI: 1} })
	require.Len(t, groups, maxRankGroups)
	assert.Equal(t, "56-63,120-127,184-191,... (512)", labels[0])
	seen := map[int]int{}
	for _, group := range groups {
		for _, rank := range group.Ranks.Numbers() {
			seen[rank]++
		}
		assert.Len(t, group.Ranks.Numbers(), 512)
	}
	assert.Len(t, seen, 4096)

	_, labels = groupsOf(100, func(int) Split { return Split{} })
	assert.Equal(t, []string{"0-99 (100)"}, labels)
}
