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

// Renaming a launch can be undone, and deleting one keeps the others. Either keeps the comment at the top.
func FuzzRenameAndDelete(f *testing.F) {
	for _, seed := range []string{
		"# top\r\n[launch.a] # mine\r\n  n = 0 # why\r\n\r\n[launch.b]\r\nn=0x2",
		"\ufeff[launch]\na = {n = 1}\nb.n = 2\n", "launch.a.n = 1\nlaunch . 'a' . m = 2\n[x]\nt = 1979-05-27\n",
		"[launch.a]\ns = '''\n[launch.b]\n# kept'''\n[launch.b]\n[[ launch.\"a\".after ]]\nid = 'x'\n",
	} {
		f.Add([]byte(seed), "é \"]")
	}
	launchesOf := func(t *testing.T, data []byte) table {
		file, err := document.Parse("f", data)
		require.NoError(t, err)
		launches, _ := file.Values["launch"].(table)
		return launches
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		if _, err := document.Parse("f", data); err != nil || !utf8.ValidString(name) {
			return
		}
		before := launchesOf(t, data)
		if before["a"] == nil || before[name] != nil {
			return
		}
		isEdited := func(edited []byte, err error) bool {
			require.True(t, err == nil || fault.Is(err, fault.Conflict) || fault.Is(err, fault.Limit), err)
			if first, _, _ := strings.Cut(document.Text(data), "\n"); err == nil && strings.HasPrefix(first, "#") {
				require.True(t, strings.HasPrefix(document.Text(edited), strings.TrimRight(first, "\r")))
			}
			return err == nil
		}
		if renamed, err := document.Rename("f", data, []string{"launch", "a"}, name); isEdited(renamed, err) {
			require.Equal(t, fmt.Sprint(before["a"]), fmt.Sprint(launchesOf(t, renamed)[name]))
			undone, err := document.Rename("f", renamed, []string{"launch", name}, "a")
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint(before), fmt.Sprint(launchesOf(t, undone)))
		}
		if deleted, err := document.Delete("f", data, []string{"launch", "a"}); isEdited(deleted, err) {
			delete(before, "a")
			require.Equal(t, fmt.Sprint(before), fmt.Sprint(launchesOf(t, deleted)))
		}
	})
}
