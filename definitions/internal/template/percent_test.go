package template

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPercent(t *testing.T) {
	for pattern, want := range map[string]string{
		"%j.%5j.%1j": "42.00042.42",
		"%9x":        "$1%j",
		"100%%j %q%": "100%j %q%",
	} {
		got, err := percent([]any{[]any{"j=42", "x=$1%j"}, pattern})
		require.NoError(t, err)
		assert.Equal(t, want, got, pattern)
	}
}
