package rankset

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// A set has each number that was written, is read back as it is printed, and loses just the ranks that are taken out.
func FuzzParse(f *testing.F) {
	f.Add("0,5-7", "6")
	f.Add(" 9 - 12 , 3,4 ,0-1073741823", "0-2,4,11-20")
	f.Add("ALL", "1 2")
	f.Add("1,\u00a02", "1\u00a02")
	digits := regexp.MustCompile(`\d+`)
	f.Fuzz(func(t *testing.T, text, cutText string) {
		set, err := Parse(text)
		if err != nil || set == nil {
			return
		}
		again, err := Parse(set.String())
		require.NoError(t, err)
		require.Equal(t, set, again)
		for i := 1; i < len(set); i++ {
			require.Greater(t, set[i].From, set[i-1].To+1)
		}
		for _, written := range digits.FindAllString(text, -1) {
			rank, _ := strconv.Atoi(written)
			require.True(t, set.Covers(rank), "%q is read as %s", text, set)
		}

		cut, _ := Parse(cutText)
		rest := set.Without(cut)
		for _, written := range digits.FindAllString(text+" "+cutText, -1) {
			edge, _ := strconv.Atoi(written)
			for _, rank := range []int{edge - 1, edge, edge + 1} {
				stays := set.Covers(rank) && (cut == nil || !cut.Covers(rank))
				require.Equal(t, stays, rest != nil && rest.Covers(rank), rank)
			}
		}
	})
}
