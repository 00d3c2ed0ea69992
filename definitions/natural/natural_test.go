package natural_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/definitions/natural"
)

func TestNumbersWithinNamesCountAsNumbers(t *testing.T) {
	ordered := []string{
		"", ".hidden", "7", "n", "n-1", "n0", "n01", "n1", "n1a", "n2", "n09", "n10", "n99999999999999999999999",
		"na", "r1n2", "r1n10", "r2n1", "\xff",
	}
	for i, a := range ordered {
		for j, b := range ordered {
			assert.Equal(t, cmp.Compare(i, j), natural.Compare(a, b), "%q and %q", a, b)
		}
	}
}
