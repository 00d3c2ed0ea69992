package shell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// The words of a directive stay the same when they are quoted anew, unless that is refused.
func FuzzSplitDirective(f *testing.F) {
	f.Add(` --job-name="a b" -o 'it"s #1' # why`)
	f.Add("-l select=2:ncpus=4\t-v \"A=\\\"x\" a\\ b ''")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "\x00") {
			t.Skip("a Word keeps NUL for its own marks")
		}
		tokens, _ := shell.SplitDirective(line)
		var texts []string
		for _, token := range tokens {
			require.Contains(t, line, token.Source)
			texts = append(texts, token.Text)
		}
		quoted, err := shell.Directive(shell.Words(texts...))
		if err != nil {
			return
		}
		require.NotContains(t, quoted, "\n")
		again, err := shell.SplitDirective(quoted)
		require.NoError(t, err)
		require.Len(t, again, len(texts))
		for i, token := range again {
			require.Equal(t, texts[i], token.Text)
		}
	})
}
