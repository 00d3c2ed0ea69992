package gdb

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// A value is shown as bounded UTF-8, and one without escapes as it is.
func FuzzPrinted(f *testing.F) {
	f.Add(`0x4005d0 "gr\303\274n \\303 \342\202"`, uint16(1))
	f.Add("{a = 1, s = \"é\xff\"}", uint16(2000))
	f.Add("\x80\x80\x80", uint16(9000))
	f.Fuzz(func(t *testing.T, piece string, times uint16) {
		value := strings.Repeat(piece, min(int(times), 2*maxValue/(len(piece)+1)))
		shown := printed(value)
		require.True(t, utf8.ValidString(shown))
		// A byte that is not UTF-8 takes four.
		require.LessOrEqual(t, len(shown), 4*(maxValue+utf8.UTFMax)+len("..."))
		if utf8.ValidString(value) && !strings.Contains(value, `\`) && len(value) <= maxValue {
			require.Equal(t, value, shown)
		}
	})
}

func TestBracketsThatDoNotMatchMakeNoSlice(t *testing.T) {
	for expression, open := range map[string]byte{"u(1:2]": '(', "u[1:2)": '[', "u[f(1]:2)": '['} {
		_, isSlice := parseSlice(expression, open)
		require.False(t, isSlice, expression)
	}
}

// The pieces of a slice are all of its expression.
func FuzzSlice(f *testing.F) {
	f.Add("mesh::cells[0:n:2].mass", false)
	f.Add("p->u[f(1, ']'):a ? 1 : 2]", false)
	f.Add("grid%u(1:size(v, 1), ::2)%x", true)
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, expression string, isFortran bool) {
		brackets := "[]"
		if isFortran {
			brackets = "()"
		}
		s, ok := parseSlice(expression, brackets[0])
		if !ok {
			return
		}
		var subscripts []string
		for _, pieces := range s.subscripts {
			subscripts = append(subscripts, strings.Join(pieces, ":"))
		}
		joined := s.array + brackets[:1] + strings.Join(subscripts, ",") + brackets[1:] + s.suffix
		require.Equal(t, squeeze(expression), squeeze(joined))
	})
}
