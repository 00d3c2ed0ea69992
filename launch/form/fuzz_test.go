package form

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// brokenDependency matches a line without an id, or with two colons.
var brokenDependency = regexp.MustCompile(`(?m)^\W*:|:.*:`)

// A field that shows a value gives that value again if it is left alone, and line ends make no difference.
func FuzzField(f *testing.F) {
	f.Add(uint8(oneLine), " solver ")
	f.Add(uint8(number), "-1.50")
	f.Add(uint8(boolean), "true")
	f.Add(uint8(code), "module load gcc\n\n  make\n")
	f.Add(uint8(list), "-n\n\n two words \n")
	f.Add(uint8(pairs), "A=1\n B = x=y\nC\n")
	f.Add(uint8(dependencies), "mesh\nsolve : any\n")
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		field := Field{syntax: syntax(kind) % (dependencies + 1)}
		if field.syntax == dependencies && brokenDependency.MatchString(text) {
			t.Skip("the launch's checks refuse it")
		}
		value := field.parse(text)
		require.Equal(t, value, field.parse(strings.ReplaceAll(text, "\n", "\r\n")))
		want, err := json.Marshal(value)
		require.NoError(t, err)
		got, err := json.Marshal(field.parse(field.format(value)))
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(got))
	})
}
