package dap

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACursorIsCountedInUTF16AndKeptWithinTheText(t *testing.T) {
	const text = "first\n𝛑 + ü + rest"
	for want, cursor := range map[string][2]int{
		"fir":          {0, 3},
		"first":        {0, 99},
		"𝛑 + ü":        {1, 6},
		"𝛑 + ü + rest": {7, 99},
		"":             {-1, -1},
	} {
		assert.Equal(t, want, textBefore(text, cursor[0], cursor[1]))
	}
}
