package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// No part of a line is lost or made up when it is taken apart, and a CR at its end makes no difference.
func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{
		"[0,2-3] p/x u[1]", "  set-up now", "p-1", "-ranks 2", "b solve.c:12 ranks 1-3 if i > 2", "break f if(n)", "c &",
	} {
		f.Add(seed)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, line string) {
		ranks, rest := cutRanks(line)
		word, text := cutWord(rest)
		require.Equal(t, squeeze(line), squeeze(ranks+word+text))
		require.Equal(t, squeeze(word), word)
		wordCR, textCR := cutWord(rest + "\r")
		require.Equal(t, []string{word, text}, []string{wordCR, textCR})

		var b breakpoint
		if place, err := readClauses(&b, invocation{text: text}); err == nil {
			require.True(t, strings.HasPrefix(text, place))
			require.Contains(t, text[len(place):], b.condition)
		}
	})
}
