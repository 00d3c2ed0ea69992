//go:build linux

package cli

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAJobDoesNotQuietlyMissItsInput(t *testing.T) {
	h := st.ParallelHome(t)
	h.Write("input", "1\n2\n")
	// shell runs code in which $0 is Slipway.
	shell := func(code string) string {
		slipway := h.Command()
		cmd := exec.Command("sh", "-c", code+"; echo $?", slipway.Path)
		cmd.Env, cmd.Dir = slipway.Env, slipway.Dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err)
		return string(output)
	}
	assert.Regexp(t, `^slipway: a job cannot read the file .* give --stdin .*\n1\n$`, shell(`"$0" submit cat <input`))
	assert.Empty(t, st.Decode[struct{ Jobs []st.Job }](t, []byte(h.Run("jobs", "--json").Stdout)).Jobs)

	assert.Equal(t, "1\n2\n0\n", shell(`"$0" run --stdin input cat <input`))
	assert.Equal(t, "1\n2\n0\n", shell(`while read -r n; do "$0" run echo $n; done <input`))
	assert.Equal(t, "0\n", shell(`true | "$0" run true`))
	// Once the first line has come, the second is in the pipe too.
	said := shell(`cat input | { read -r _; "$0" run true; cat; }`)
	assert.Regexp(t, `^slipway: warning: the job does not read what is piped .*\n2\n0\n$`, said)
}
