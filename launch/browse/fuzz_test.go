package browse

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each module is listed once, as one word that is no option, whatever the line ends.
func FuzzModules(f *testing.F) {
	f.Add("/opt/modulefiles:\ngcc/\ngcc/9\ngcc/12(default) <L>\ngcc/09\nmpi/open@4.1 {a=b}\n\ngcc/9\n")
	f.Fuzz(func(t *testing.T, output string) {
		names := readModules(output)
		seen := map[string]bool{}
		for _, name := range names {
			require.Regexp(t, `^\w[^\s;$'"]*$`, name)
			require.False(t, seen[name], name)
			seen[name] = true
		}
		require.Equal(t, names, readModules(strings.Join(names, "\n")))
		require.Equal(t, names, readModules(strings.ReplaceAll(output, "\n", "\r\n")))
	})
}
