package document_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

func TestAMistakeAtTheEndHasItsOwnLine(t *testing.T) {
	for _, last := range []string{`b = "C:\`, `b = "x`, "b = [1,", "b =", "[b", "b", "b = 1 2", "a = 2"} {
		for _, end := range []string{"", "\n", "\r\n", "\r", "\r\r\n"} {
			_, err := document.Parse("f", []byte("a = 1\n"+last+end))
			require.Equal(t, 2, fault.ProblemsOf(err)[0].Line, "%q: %v", last+end, err)
		}
	}
}

// Saving into any file either is refused, or changes that one table, and no other value.
func FuzzSet(f *testing.F) {
	for _, seed := range []string{
		"", "# top\r\n[launch.a] # mine\r\n  n = 0 # why\r\n\r\n[launch.b]\r\nn=0x2", "\ufefflaunch = {b = {}}\n",
		"launch.a.n = 1\n[x]\nt = 1979-05-27\nf = nan\n",
		"[launch.a]\ns = '''\n[launch.b]\n# kept'''\nn = \"\"\"\nx\"\"\"\" # c\n[[launch.a.after]]\nid = 'x'\n",
		"\xff\xfe#\x00\n\x00", "[Launch.a.env]\nA = [\n1, # one\n]\n",
	} {
		f.Add([]byte(seed), "a", "é\r\n\"'\\")
	}
	f.Fuzz(func(t *testing.T, data []byte, name, text string) {
		before, err := document.Parse("f", data)
		if err != nil {
			require.True(t, fault.Is(err, fault.Limit) || fault.ProblemsOf(err)[0].Line > 0, err)
			return
		}
		if !utf8.ValidString(name) || !utf8.ValidString(text) {
			t.Skip("requests are UTF-8")
		}
		value := table{"s": text, "env": table{text: name}}
		edited, err := document.Set("f", data, []string{"launch", name}, value)
		if err != nil {
			require.True(t, fault.Is(err, fault.Conflict) || fault.Is(err, fault.Limit), err)
			require.NotEmpty(t, before.Values, "there is no layout to be in the way")
			return
		}
		after, err := document.Parse("f", edited)
		require.NoError(t, err)
		saved := 0
		for key, launches := range after.Values {
			if launches, ok := launches.(table); ok && strings.EqualFold(key,
				"launch") && fmt.Sprint(launches[name]) == fmt.Sprint(value) {
				old, _ := before.Values[key].(table)
				delete(launches, name)
				delete(old, name)
				saved++
				if old == nil {
					delete(after.Values, key)
				}
			}
		}
		require.NotZero(t, saved)
		require.Equal(t, fmt.Sprint(before.Values), fmt.Sprint(after.Values))
		if first, _, _ := strings.Cut(document.Text(data), "\n"); strings.HasPrefix(first, "#") {
			require.True(t, strings.HasPrefix(document.Text(edited), strings.TrimRight(first, "\r")))
		}
		again, err := document.Set("f", edited, []string{"launch", name}, value)
		require.NoError(t, err)
		require.Equal(t, document.Text(edited), document.Text(again))
	})
}
