package definitions_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

// An array has a bounded number of ascending indices, and is read back as it is printed.
func FuzzParseArray(f *testing.F) {
	for _, seed := range []string{"1-100%10", "1,5-9:2", " 0 - 20 : 7 ,3,3", "999999999,0", "0-999999999:99999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		array, err := definitions.ParseArray(text)
		if err != nil {
			return
		}
		require.LessOrEqual(t, len(array.Indices), 100_000)
		require.True(t, slices.IsSorted(array.Indices))
		require.GreaterOrEqual(t, array.Gaps(), 0)
		again, err := definitions.ParseArray(array.String())
		require.NoError(t, err)
		require.Equal(t, array.Limit, again.Limit)
		require.True(t, slices.Equal(array.Indices, again.Indices), array.String())
	})
}
