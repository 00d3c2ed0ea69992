package document_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
)

func TestWaysToWriteAPattern(t *testing.T) {
	for want, written := range map[string]any{
		`a b # c`:              `a b # c`,
		`(?:(?i)^a)|(?:b|c)`:   []any{`(?i)^a`, `b|c`},
		`^(\d+):x`:             "(?x) ^(\\d+) # the [id\n  : x",
		`a\ b[ #]\#[^] ]\\`:    `(?x) a\ b [ #] \# [^] ] \\ `,
		`[[:alpha:] ][\] ]`:    `(?x)[[:alpha:] ] [\] ]`,
		`(?:a b)|(?:(?m)^cd$)`: []any{`a b`, `(?x) (?m) ^c d$`},
	} {
		var pattern document.Pattern
		require.NoError(t, pattern.Decode(written))
		assert.Equal(t, want, pattern.String())
	}
}
