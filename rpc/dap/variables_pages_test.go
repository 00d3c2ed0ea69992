package dap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPagesReachEveryElementOnce(t *testing.T) {
	for _, length := range []int{1, 1000, 1001, 2500, 100_000, 100_001, 12_345_678} {
		next := 0
		var open func(span)
		open = func(s span) {
			require.Equal(t, next, s.first)
			next += min(s.count, pageSize)
			require.LessOrEqual(t, len(s.rest()), mostRanges)
			for _, inner := range s.rest() {
				open(inner)
			}
		}
		open(span{0, length})
		assert.Equal(t, length, next)
	}
}

func TestAClientCountsWithinARange(t *testing.T) {
	part, some := span{1000, 500}.within(400, 200)
	assert.True(t, some)
	assert.Equal(t, span{1400, 100}, part)
	_, some = span{1000, 500}.within(500, 0)
	assert.False(t, some)
	part, _ = span{2000, toTheEnd}.within(-1, 0)
	assert.Equal(t, []span{{3000, toTheEnd}}, part.rest())
}
