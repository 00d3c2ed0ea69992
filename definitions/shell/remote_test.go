package shell_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

func TestAnyShellReadsTheSameWords(t *testing.T) {
	for _, text := range []string{"", "plain", `a 'b' "c" $d ~ * é`, "!! \\n 100%s `e` \n\t1\r"} {
		words := append(shell.Words("printf", "<%s>", text), shell.Path("~"))
		for _, name := range []string{"sh", "bash", "zsh", "tcsh"} {
			if _, err := exec.LookPath(name); err != nil {
				continue
			}
			home := t.TempDir()
			for want, line := range map[string]string{"<" + text + ">": shell.AnyShell(words[:3]),
				"<" + text + "><" + home + ">": shell.AnyShell(words)} {
				cmd := exec.Command(name, "-c", line)
				cmd.Env = append(os.Environ(), "HOME="+home)
				output, err := cmd.Output()
				require.NoError(t, err, "%s: %s", name, line)
				require.Equal(t, want, string(output), "%s: %s", name, line)
			}
		}
	}
}
