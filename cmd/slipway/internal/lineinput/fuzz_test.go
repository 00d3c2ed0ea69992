package lineinput

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// No keys break the editor. Its lines are UTF-8 on one row, plain text stays as it is, and CRLF is one line break.
func FuzzKeys(f *testing.F) {
	f.Add("print größe\rnext\r")
	f.Add("p \t\t\x01\x1b[C\t\x17\rgr\x12\x12\x1b[A\x1b[1;3D\x0b\x14\r\x04")
	f.Add("\x1b[200~a\tb\r\x1b[201~\xe9\r\x1b" + strings.Repeat("1", 250))
	f.Fuzz(func(t *testing.T, typed string) {
		// The editor draws the whole line anew for some keys, and takes no more than 4096 characters.
		if len(typed) > 1000 {
			return
		}
		typed = strings.ReplaceAll(typed, "\n", "\r") + "\r"
		lines := editLines(t, typed)
		for _, line := range lines {
			require.True(t, utf8.ValidString(line) && !strings.ContainsAny(line, "\r\n"), "%q", line)
		}
		require.Equal(t, lines, editLines(t, strings.ReplaceAll(typed, "\r", "\r\n")))
		isSpecial := func(c rune) bool { return c != '\r' && unicode.IsControl(c) || c == utf8.RuneError }
		if !strings.ContainsFunc(typed, isSpecial) {
			require.Equal(t, typed, strings.Join(lines, "\r")+"\r")
		}
	})
}
