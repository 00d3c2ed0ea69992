//go:build unix

package local

import (
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAToolsCommandGetsItsStdinAndLacksWhatItUnsets(t *testing.T) {
	c := st.Serve(t)
	c.Write("input", "typed\n")
	command := func(name string) string {
		return "[commands." + name + "]\n" +
			`argv = ["sh", "-c", 'echo "$(cat) ${ONE-none} ${MANY_A-none} ${MANY_OWN-none} ${ONE_MORE-none}" >` +
			c.Path(name) + "']\n" +
			`unset = ["ONE", "MANY_*"]` + "\n" + `env.MANY_OWN = "own"` + "\n" + `stdin = "` + c.Path("input") + "\"\n"
	}
	c.Define("meter", "kind = 'profiler'\n"+command("check"))
	c.Submit(M{
		"program": "true", "profile": M{"tool": "meter"},
		"env": M{"ONE": "1", "ONE_MORE": "stays"}, "setup": "export MANY_A='two\nlines'",
	})
	require.Equal(t, "typed none none own stays\n", c.Read("check"))

	c.Define("prober", "kind = 'debugger'\n[processes.own]\nargv = ['true']\n"+command("checkLocal"))
	st.Call[any](c, "launch/resolve", M{"launch": M{"program": "true", "debug": M{"tool": "prober"}}})
	require.Equal(t, "typed none none own none\n", c.Read("checkLocal"))
}
