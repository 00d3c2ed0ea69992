package rankset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadsRanksAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct {
		given any
		want  string
	}{
		{"0,5-7", "0,5-7"}, {" 7, 5 - 6 ,0,0", "0,5-7"}, {"0-9,3-4", "0-9"}, {"All", ""}, {"", ""},
		{int64(3), "3"}, {[]any{int64(2), "0-1"}, "0-2"}, {"0-999999999", "0-999999999"},
	} {
		var set Set
		require.NoError(t, set.Decode(test.given), test.given)
		assert.Equal(t, test.want, set.String())
	}
	for _, given := range []any{
		"-1", "3-1", "1,,2", "1 2", "1\u00a02", "1-", "one", "99999999999", 1.5, true, map[string]any{},
	} {
		assert.ErrorContains(t, new(Set).Decode(given), `"0,5-7"`, given)
	}
}

func TestSubtractsAndTellsMembers(t *testing.T) {
	assert.Equal(t, "0,3,7-9", Below(10).Without(Of(1, 2, 4, 5, 6, 12)).String())
	assert.Empty(t, Of(2, 3).Without(Below(4)))
	assert.Equal(t, []int{1, 2, 9}, Of(9, 2, 1, 2).Numbers())
	assert.Equal(t, []bool{true, false, true}, []bool{Of(4).Covers(4), Of(4).Covers(5), Set(nil).Covers(5)})
	assert.Equal(t, []string{"rank 4", "ranks 4-5"}, []string{Of(4).Ranks(), Of(4, 5).Ranks()})
}
